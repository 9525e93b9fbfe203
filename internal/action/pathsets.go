package action

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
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

var documentationPaths = pathSet{names: strings.Fields(`
	*.{md,mdx,markdown,mdown,rst,adoc,asciidoc,org,textile,rdoc} *.{png,jpg,jpeg,gif,svg,webp,avif,ico,bmp}
	{readme,license,licence,copying,notice,authors,contributors,contributing,changelog,changes,history,news}{,.txt}`)}

// IsDocumentation reports whether a file is prose or an image, going by its name.
func IsDocumentation(file string) bool { return documentationPaths.has(file) }

var dependencyPaths = pathSet{
	names: ecosystem.Names(lang.Manifests, ".gitmodules"),
	paths: ecosystem.Names(lang.ManifestPaths, ""),
}

// IsManifest reports whether a file says which dependencies are installed. A lock file is one.
func IsManifest(file string) bool { return dependencyPaths.has(file) }

var lockFile = ecosystem.Exactly(lang.LockFile)

// IsLockFile reports whether a file is one that a package manager derives from a manifest.
func IsLockFile(file string) bool { return lockFile.MatchString(path.Base(file)) }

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
