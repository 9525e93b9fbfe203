// Package ruby holds what Handoff knows about Ruby.
package ruby

import "github.com/handoff-gate/handoff/internal/ecosystem/lang"

// Language is Ruby.
var Language = lang.Language{
	Name:         "Ruby",
	PrintVersion: "ruby --version",
	Patterns: lang.Patterns{
		lang.RunsTests:   {`rspec|rails test`},
		lang.Lints:       {`rubocop|standardrb`},
		lang.ChecksTypes: {`srb tc`},
		lang.AddsPackage: {`bundle (add|remove)`},
		lang.Publishes:   {`gem push`},
		lang.Prepares:    {`(bundle|gem) install|(rails|rake) db:\w+`},
		lang.Serves:      {`rails (s|server)|jekyll server?|ruby (\S*/)?server(\.\w+)?$`},
		lang.Wrapper:     {`bundle exec`},
		lang.Evaluates:   {`ruby -e`},
		lang.Disarmed:    {`rspec(?: .*)? (--list|--dry-run)`},
		lang.Edits:       {`ruby( .*)? (-[a-zA-Z0]*i|--in-?place)`},

		lang.OwnProgram:        {`bundler?|rspec|rubocop|standardrb`},
		lang.RunsAlone:         {`rspec|rubocop|standardrb|rake|brakeman`},
		lang.NamedLinter:       {`rubocop`},
		lang.NamedRunner:       {`rspec`},
		lang.NamedLanguage:     {`ruby|rails`},
		lang.NamedLayer:        {`back-?end`},
		lang.NeedsArguments:    {`ruby|bundle|rails`},
		lang.TaskRunner:        {`rake`},
		lang.TargetRunner:      {`rake`},
		lang.Interpreter:       {`ruby`},
		lang.InlineInterpreter: {`ruby`},
		lang.PrintFunction:     {`puts`},
		lang.WritesFile:        {`\bFile\.write\(`},

		lang.ProjectFile:   {`Gemfile`},
		lang.RunnerConfig:  {`Rakefile|\.rspec(-local)?`},
		lang.CheckerConfig: {`\.(rubocop(_todo)?|standard)\.yml`},
		lang.TestFile:      {`(.+_test|test_.+|.+_spec)\.rb`},
		lang.TestPath:      {`(^|/)spec/.*\.rb$`},
		lang.SourceFile:    {`.+\.rb`},
		lang.LockFile:      {`Gemfile\.lock`},

		lang.NotDownloaded: {`Could not find .* in (?:locally installed gems|any of the sources)|Bundler::GemNotFound`},
		lang.NoNetwork:     {`Could not (?:reach host|fetch specs from)`},
		lang.ImportFailed:  {`cannot load such file`},
	},
	Names: lang.Names{
		lang.Manifests:        "gemfile gemfile.lock gems.rb gems.locked *.gemspec",
		lang.TestHooks:        "before around after configure",
		lang.RootVariables:    "RBENV_ROOT",
		lang.VersionVariables: "RBENV_VERSION",
	},
	MissingTools: []lang.MissingTool{{
		Pattern: `Your Ruby version is \S+ but your Gemfile specified (.+)`,
		Cause:   "Ruby %s is not installed",
		Certain: true,
	}},
	Install:    install,
	Recorder:   recorder,
	Readers:    []lang.Reader{{Read: readRSpec}},
	FindChecks: findChecks,

	Runners: []lang.Runner{{
		Command: `rspec|rails test`, Selects: "-e --example -t --tag -n --name -P --pattern",
		Excludes: "--exclude-pattern",
		Narrows:  "--only-failures", Valued: "-f --format -r --require -I -o --out --order",
	}},
	Scan:         scanner.Scan,
	FindTests:    tests.Find,
	Dependencies: dependencies,
}
