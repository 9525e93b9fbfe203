// Package rust holds what Handoff knows about Rust and Cargo.
package rust

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// Language is Rust.
var Language = lang.Language{
	Name:         "Rust",
	PrintVersion: "rustc --version",
	Patterns: lang.Patterns{
		lang.CompilesTests: {`cargo test( .*)? --no-run`},
		lang.RunsTests:     {`cargo( \+\S+)? (test|nextest)`},
		lang.Lints:         {`cargo( \+\S+)? clippy`},
		lang.Compiles:      {`cargo( \+\S+)? (build|check)`},
		lang.Builds:        {`rustc`},
		lang.Formats:       {`rustfmt|cargo fmt`},
		lang.AddsPackage:   {`cargo (add|remove)`},
		lang.Publishes:     {`cargo publish`},
		lang.Prepares:      {`cargo (fetch|install)|rustup`},
		lang.Serves:        {`cargo watch`},
		lang.Disarmed:      {`cargo test(?: .*)? (--list|--dry-run)`},
		lang.FormatsByTask: {`cargo`},
		lang.Edits:         {`rustfmt( |$)|cargo (add|remove)`},

		lang.OwnProgram:     {`cargo`},
		lang.NamedLinter:    {`clippy|rustfmt`},
		lang.NamedLanguage:  {`rust|cargo`},
		lang.NamedLayer:     {`back-?end`},
		lang.NeedsArguments: {`cargo|rustc|rustfmt`},

		lang.ProjectFile:   {`Cargo\.toml`},
		lang.RunnerConfig:  {`\.cargo/config(\.toml)?|\.config/nextest\.toml`},
		lang.CheckerConfig: {`\.?(clippy|rustfmt)\.toml`},
		lang.TestFile:      {`(.+_)?tests?\.rs`},
		lang.Installed:     {`target`},
		lang.SourceFile:    {`.+\.rs`},
		lang.InlineTests:   {`.+\.rs`},
		lang.LockFile:      {`Cargo\.lock`},

		lang.SetsTestsApart: {`#!\[cfg\(feature`},

		lang.CannotStart:        {`error: no test target named|error: could not find .Cargo\.toml`},
		lang.ErrorLine:          {`test result:`},
		lang.MaybeNotDownloaded: {`you're using offline mode|but --offline was specified`},
		lang.StaleLock:          {`lock file \S+ needs to be updated but --(?:locked|frozen)`},
		lang.ImportFailed:       {`can't find crate|unresolved import`},
	},
	Names: lang.Names{
		lang.Manifests:            "cargo.toml cargo.lock",
		lang.PackageFiles:         "mod",
		lang.HomeCaches:           ".cargo .rustup",
		lang.PrivateHomeFolders:   ".cargo",
		lang.CredentialFiles:      "credentials.toml",
		lang.InstallationMarks:    "lib/rustlib",
		lang.VersionFiles:         "settings.toml update-hashes",
		lang.RootVariables:        "RUSTUP_HOME",
		lang.VersionVariables:     "RUSTUP_TOOLCHAIN",
		lang.ImageCacheVariables:  "CARGO_HOME",
		lang.CertificateVariables: "CARGO_HTTP_CAINFO",
	},
	Env: lang.Env{
		lang.Online:  {"CARGO_NET_RETRY": "1"}, // by default it waits some ten seconds for a registry
		lang.Offline: {"CARGO_NET_OFFLINE": "true", "RUSTUP_AUTO_INSTALL": "0"},
	},
	MissingTools: []lang.MissingTool{{
		Pattern: `(?m)^error: toolchain '(\S+)' is not installed`,
		Cause:   "the Rust toolchain %s is not installed",
		Certain: true,
	}, {
		Pattern: `(?m)^error: no such command: .(\w[\w-]*)`,
		Cause:   "Cargo's %s is not installed",
	}},
	UserInstalls: []lang.UserInstall{
		{Folder: ".cargo", Show: "../.rustup", Variable: "RUSTUP_HOME", Value: "../.rustup"},
	},
	Mirror: lang.Mirror{Configure: configureMirror},

	FindChecks:   findChecks,
	CheckActions: map[string]string{"actions-rs/cargo": "cargo {command} {args}"},
	RunsMembers:  runsMembers,
	TestsCompile: true,
	Install:      install,
	Recorder:     recorder,
	Readers:      []lang.Reader{{Read: readCargo}},

	Runners: []lang.Runner{{
		Command: `cargo( \+\S+)? (test|nextest run)`, Selects: "--test --bin --example -E",
		Excludes: "--skip --exclude",
		Narrows:  "--ignored", Targets: "--lib --doc --bins", AllTargets: "--tests --all-targets",
		Valued: "-p --package -F --features --target --profile --manifest-path --color --message-format",
	}},
	Scan:         scanner.Scan,
	WithTestSide: withTestSide,
	Examples:     &examples,
	FindTests:    tests.Find,
	Dependencies: dependencies,
}

func configureMirror(host lang.Host, _ map[string]string) {
	host.Set(host.Trust(host.Getenv("RUSTUP_DIST_SERVER")), "RUSTUP_DIST_SERVER")
	host.Certificates(1, host.Getenv("CARGO_HTTP_CAINFO"))
}

// runsMembers knows that Cargo checks only the root's own package, if it has one, unless told otherwise.
func runsMembers(tree *lang.Tree, dir, script string) bool {
	manifest := tree.Text(dir, "Cargo.toml")
	has := func(options string) bool {
		return slices.ContainsFunc(strings.Fields(script), func(word string) bool { return lang.OneOf(word, options) })
	}
	byDefault := !strings.Contains(manifest, "[package]") && !has("-p --package")
	return strings.Contains(manifest, "[workspace") && (byDefault || has("--workspace --all"))
}

func findChecks(tree *lang.Tree, dir string) []lang.Task {
	if !tree.Has(dir, "Cargo.toml") {
		return nil
	}
	members := ""
	if strings.Contains(tree.Text(dir, "Cargo.toml"), "[workspace]") {
		members = " --workspace"
	}
	return []lang.Task{
		{Tool: "cargo", Name: "test", Run: "cargo test" + members},
		{Tool: "cargo", Name: "clippy", Run: "cargo clippy" + members + " -- -D warnings", OnDemand: true},
		{Tool: "cargo", Name: "fmt", Run: "cargo fmt --all --check", OnDemand: true},
	}
}
