// Package other holds the languages and tools whose commands and files Handoff
// recognises, but whose dependencies it does not install. One that gains more moves to a package of its own.
package other

import "github.com/handoff-gate/handoff/internal/ecosystem/lang"

// Language is all of them.
var Language = lang.Language{
	Name: "other",
	Patterns: lang.Patterns{
		lang.RunsTests: {
			`bats|ctest|phpunit|pest|prove`,
			`(mix|swift|dart|flutter|zig build|bazel|php artisan) test`,
			`xcodebuild( .*)? test(-without-building)?`,
		},
		lang.Lints: {
			`shellcheck|shfmt( .*)? -[ld]|hadolint|yamllint|actionlint|phpcs|swiftlint|clang-tidy|pre-commit run`,
			`mix credo|(dart|flutter) analyze`,
		},
		lang.Compiles:    {`swift build`},
		lang.ChecksTypes: {`phpstan`},
		lang.Builds:      {`(docker|bazel|zig) build|cmake --build|ninja|mix compile|gcc|g\+\+|clang`},
		lang.Formats:     {`mix format|terraform fmt`},
		lang.Prepares: {
			`(composer|brew|pod|pre-commit) install|mix (deps\.get|ecto\.\w+)|apt(-get)?|apk`,
			`docker[ -]compose( -f \S+)? (up .*(-d|--detach)|up -d|down)`,
		},
		lang.Serves: {
			`mix phx\.server|(hugo|php artisan) server?|php -S`,
			`docker[ -]compose( -f \S+)? up( --build)?( \w[\w-]*)*$`,
		},
		lang.FormatsByTask: {`terraform|mix`},
		lang.Edits:         {`perl( .*)? (-[a-zA-Z0]*i|--in-?place)|(shfmt (.* )?-w|clang-format (.* )?-i)( |$)`},

		lang.RunsAlone: {`phpunit|phpstan|psalm|pest|ctest|swiftlint|tflint|actionlint|hadolint|prove|bats|ninja`},
		lang.NeedsArguments: {
			`php|composer|swift|xcodebuild|flutter|dart|mix|rebar|stack|cabal|dune|zig|cmake|meson|bazel`,
			`gcc|g\+\+|clang|clang-format|clang-tidy|Rscript|R|julia|perl|lua|luacheck|busted|pwsh|shellcheck|shfmt`,
			`yamllint|pre-commit|docker|docker-compose|kubectl|helm|kustomize|terraform|tofu|ansible-lint`,
			`ansible-playbook|buf|hugo|apt-get|mise|nix|forge|sqlfluff|dbt`,
		},
		lang.TaskRunner:      {`composer`},
		lang.Interpreter:     {`perl|php`},
		lang.DisarmingOption: {`--list-tests`},

		lang.ProjectFile:  {`Package\.swift|mix\.exs|pubspec\.yaml`},
		lang.RunnerConfig: {`phpunit\.xml(\.dist)?`},
		lang.CheckerConfig: {
			`\.(ignore|shellcheckrc|yamllint(\.ya?ml)?|pre-commit-config\.yaml|clang-tidy)|phpstan\.neon`,
		},
		lang.TestFile:   {`.+_test\.(exs|c|cc|cpp)|(.+[._-])?tests?\.(ba)?sh|test[_-].+\.(ba)?sh|.+\.bats`},
		lang.SourceFile: {`.+\.(c|cc|cpp|h|hpp|swift|php|exs?|dart|zig|pl|t|lua|(ba)?sh|bats)`},
		lang.LockFile:   {`(composer|Podfile|pubspec|mix|flake)\.lock|Package\.resolved|\.terraform\.lock\.hcl`},
	},
	Names: lang.Names{
		lang.Manifests: `composer.json composer.lock
			package.swift package.resolved podfile podfile.lock *.podspec cartfile cartfile.resolved
			pubspec.yaml pubspec.lock mix.exs mix.lock rebar.config rebar.lock gleam.toml elm.json
			*.cabal cabal.project cabal.project.freeze stack.yaml stack.yaml.lock *.opam dune-project
			conanfile.txt conanfile.py conan.lock vcpkg.json vcpkg-configuration.json build.zig.zon
			module.bazel module.bazel.lock workspace.bazel flake.nix flake.lock
			renv.lock project.toml manifest.toml cpanfile cpanfile.snapshot *.rockspec shard.yml shard.lock *.nimble
			.terraform.lock.hcl chart.lock`,
		lang.RootVariables: "ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR",
	},
	FindChecks: findChecks,
	Runners: []lang.Runner{{
		Command: `bats|ctest|phpunit|pest|prove|(mix|swift|dart|flutter|php artisan) test`,
		Selects: "--filter -R --only --name --group --testsuite", Valued: "-c -C --test-dir --preset --configuration",
	}},
	CheckActions: map[string]string{"pre-commit/action": "pre-commit run {extra_args=--all-files}"},
}

// testTools gives the tool whose `test` command checks a folder with such a manifest.
var testTools = []struct{ manifest, tool string }{
	{"Package.swift", "swift"}, {"mix.exs", "mix"}, {"pubspec.yaml", "dart"},
}

func findChecks(tree *lang.Tree, dir string) (tasks []lang.Task) {
	for _, row := range testTools {
		if tree.Has(dir, row.manifest) {
			tasks = append(tasks, lang.Task{Tool: row.tool, Name: "test", Run: row.tool + " test"})
		}
	}
	return tasks
}
