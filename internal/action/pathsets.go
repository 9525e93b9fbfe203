package action

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A pathSet is a built-in list of paths, in lower case: a checkout on macOS or
// Windows reads agents.md as AGENTS.md.
type pathSet struct {
	names []string // globs for a file's name, in any folder
	paths []string // globs from the root
}

func (s pathSet) has(file string) bool {
	file = strings.ToLower(file)
	return matchesAny(s.names, path.Base(file)) || matchesAny(s.paths, file)
}

func matchesAny(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) })
}

var policyPaths = pathSet{paths: strings.Fields(`.github/handoff.{yml,yaml}`)}

var ownerPaths = pathSet{paths: strings.Fields(`codeowners {.github,.gitlab,.gitea,docs}/codeowners`)}

var ciPaths = pathSet{
	names: strings.Fields(`
		action.{yml,yaml} *.gitlab-ci.{yml,yaml} jenkinsfile jenkinsfile.* *.jenkinsfile
		azure-pipelines*.{yml,yaml} cloudbuild*.{yml,yaml,json} buildspec*.{yml,yaml}`),
	paths: strings.Fields(`
		{.github,.gitea,.forgejo}/{workflows,actions}/** .gitlab/ci/** .ci/**
		.circleci/** .buildkite/** buildkite.{yml,yaml,json} .travis.{yml,yaml} .travis/**
		.azure-pipelines/** .azure-pipelines.{yml,yaml} .azuredevops/pipelines/** .pipelines/** .vsts-ci.yml
		bitbucket-pipelines.{yml,yaml} appveyor.{yml,yaml} .appveyor.{yml,yaml}
		.drone.{yml,yaml,star,jsonnet} .woodpecker/** .woodpecker.{yml,yaml} .cirrus.{yml,yaml,star}
		.semaphore/** .teamcity/** .tekton/** .harness/** .jenkins/** .builds/** .build.yml
		.zuul.yaml zuul.yaml .zuul.d/** zuul.d/** .prow.yaml .prow/** .taskcluster.yml
		bitrise.{yml,yaml} codemagic.{yml,yaml} codefresh.{yml,yaml} bamboo-specs/** .eas/workflows/**`),
}

var dependencyPaths = pathSet{
	names: strings.Fields(`
		go.mod go.sum go.work go.work.sum gopkg.toml gopkg.lock
		package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml
		.npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs bun.lock bun.lockb deno.json deno.jsonc deno.lock jsr.json bower.json
		requirements*.{txt,in} *[-_.]requirements.{txt,in} constraints*.txt pyproject.toml setup.py setup.cfg
		pipfile pipfile.lock poetry.lock uv.lock pdm.lock pylock.toml pylock.*.toml
		environment.{yml,yaml} conda-lock.{yml,yaml} pixi.toml pixi.lock
		cargo.toml cargo.lock gemfile gemfile.lock gems.rb gems.locked *.gemspec composer.json composer.lock
		pom.xml {build,settings}.gradle {build,settings}.gradle.kts gradle.lockfile *.versions.toml
		gradle-wrapper.properties ivy.xml build.sbt plugins.sbt deps.edn project.clj
		*.{csproj,fsproj,vbproj,nuspec} packages.config packages.lock.json directory.packages.props nuget.config
		paket.dependencies paket.lock
		package.swift package.resolved podfile podfile.lock *.podspec cartfile cartfile.resolved
		pubspec.yaml pubspec.lock mix.exs mix.lock rebar.config rebar.lock gleam.toml elm.json
		*.cabal cabal.project cabal.project.freeze stack.yaml stack.yaml.lock *.opam dune-project
		conanfile.txt conanfile.py conan.lock vcpkg.json vcpkg-configuration.json build.zig.zon
		module.bazel module.bazel.lock workspace.bazel flake.nix flake.lock
		renv.lock project.toml manifest.toml cpanfile cpanfile.snapshot *.rockspec shard.yml shard.lock *.nimble
		.terraform.lock.hcl chart.lock .gitmodules`),
	paths: strings.Fields(`**/requirements/*.{txt,in} **/vendor/modules.txt`),
}

var instructionPaths = pathSet{
	names: strings.Fields(`
		agents.md agents.override.md agent.md claude.md claude.local.md gemini.md qwen.md
		copilot-instructions.md .cursorrules .windsurfrules .roorules .roomodes .goosehints
		.mcp.json .aider.conf.yml opencode.json opencode.jsonc`),
	paths: strings.Fields(`
		**/{.claude,.cursor,.codex,.gemini,.agents,.windsurf,.clinerules,.roo,.kilocode,.continue}/**
		**/{.junie,.amazonq,.augment,.openhands,.opencode,.devin}/** **/.kiro/{steering,settings,hooks}/**
		.github/{instructions,prompts,agents,chatmodes,skills,hooks}/** .vscode/mcp.json .rules`),
}
