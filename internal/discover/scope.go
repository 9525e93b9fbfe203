package discover

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A call is a statement, and what the tasks and scripts that lead to it pass on.
type call struct {
	shell.Statement
	// via holds their names, and arguments what they were given for it.
	via       string
	arguments []string
}

func (c call) starts(inner []shell.Statement) (calls []call) {
	task, arguments := shell.TaskArguments(c.Text)
	for _, s := range inner {
		calls = append(calls, call{Statement: s, via: c.via + task + " ", arguments: slices.Concat(c.arguments, arguments)})
	}
	return calls
}

func (f *finder) checksNothing(s shell.Statement) string {
	calls, _ := shell.Calls(s.Text)
	for _, l := range languagesOf(s.Text) {
		if l.ChecksNothing != nil && len(calls) == 1 {
			return l.ChecksNothing(f.tree, lang.Call{Dir: s.Dir, Words: calls[0]})
		}
	}
	return ""
}

// scopeOf reads which files and tests a call's arguments choose.
func (f *finder) scopeOf(c call, kind lang.Kind) checks.Scope {
	r := scopeReader{files: f.files, dir: c.Dir, onlyPaths: kind&lang.Test == 0}
	r.Scope = checks.Scope{Shows: kind.Names(), Projects: f.projectsOf(c.Statement)}
	languages := languagesOf(c.Text)
	runner, arguments, isRunner := findRunner(c.Text, languages)
	switch scripts := shell.Scripts(c.Text); {
	case isRunner:
		r.Language = languages[0].Name
		r.runner = runner
		if languages[0].TestsCompile {
			r.Shows = (kind | lang.Build | lang.Types).Names()
		}
	case len(scripts) > 0 && ecosystem.IsTestFile(scripts[0]):
		r.Globs = []string{path.Join(c.Dir, scripts[0])}
	case r.onlyPaths:
		arguments = lang.Check{Script: c.Text}.Words()[1:]
	default:
		_, arguments = shell.TaskArguments(c.Text)
	}
	if len(shell.Tools(c.Text)) > 0 && len(languages) > 0 {
		r.Language = languages[0].Name
	}
	r.readArguments(slices.Concat(arguments, c.arguments))
	r.readVariables(c.Prelude + c.Text)
	if runner.ByPackage && len(r.Globs) == 0 && r.Filter == "" {
		r.Globs = []string{path.Join(c.Dir, "*")}
	}
	r.Words = lang.OneLine(c.via + c.Prelude + c.Text + " " + strings.Join(c.arguments, " "))
	for _, excluded := range r.excluded {
		r.Words = strings.ReplaceAll(r.Words, excluded, "")
	}
	r.Excludes = strings.Join(r.excluded, " ")
	return r.Scope
}

var runnerCommands = func() map[string]*regexp.Regexp {
	patterns := map[string]*regexp.Regexp{}
	for _, runner := range ecosystem.List(func(l lang.Language) []lang.Runner { return l.Runners }) {
		patterns[runner.Command] = regexp.MustCompile(`(?:^| )(?:` + runner.Command + `)(?: |$)`)
	}
	return patterns
}()

// findRunner returns the words after the runner's own.
func findRunner(text string, languages []lang.Language) (runner lang.Runner, arguments []string, found bool) {
	calls, _ := shell.Calls(text)
	if len(languages) == 0 || len(calls) == 0 {
		return lang.Runner{}, nil, false
	}
	words := calls[0]
	for _, runner := range languages[0].Runners {
		// A launcher such as `python -m` or `yarn` may come first.
		at := runnerCommands[runner.Command].FindStringIndex(words.String())
		if at != nil {
			return runner, words[min(len(words), len(strings.Fields(words.String()[:at[1]]))):], true
		}
	}
	return lang.Runner{}, nil, false
}

type scopeReader struct {
	checks.Scope
	files  []string
	dir    string
	runner lang.Runner
	// onlyPaths is set for a tool that runs no tests, whose other operands are subcommands.
	onlyPaths bool
	excluded  []string
}

var (
	// isNoName is a figure, a setting, or a variable that is usually empty.
	isNoName = regexp.MustCompile(`^([\d.]+\w?%?|true|false|auto|\$[@*]|\$\{?\w+\}?|\{posargs.*|)$`)
	// onlyExcludes is an expression such as "not slow and not network".
	onlyExcludes = regexp.MustCompile(`^not \S+( and not \S+)*$|^not \(.*\)$`)
	selectsAll   = regexp.MustCompile(`^\^?(\.[*+]?|Test)$`)
)

func (r *scopeReader) readArguments(words []string) {
	runner := r.runner
	valued := strings.Join([]string{runner.Selects, runner.Excludes, runner.Valued, runner.Folders}, " ")
	hasAllTargets := slices.ContainsFunc(words, func(word string) bool { return lang.OneOf(word, runner.AllTargets) })
	for _, arg := range lang.ParseArguments(words, valued) {
		switch {
		case lang.OneOf(arg.Option, runner.Excludes), onlyExcludes.MatchString(arg.Value):
			r.excluded = append(r.excluded, arg.Value)
		case lang.OneOf(arg.Option, runner.Selects) && !selectsAll.MatchString(arg.Value):
			r.addFilter(arg.Value)
		case lang.OneOf(arg.Option, runner.Narrows), lang.OneOf(arg.Option, runner.Targets) && !hasAllTargets:
			r.addFilter(arg.Option)
		case lang.OneOf(arg.Option, runner.Folders), arg.Option == "" && !runner.IgnoresOperands:
			r.readOperand(arg.Value)
		}
	}
}

// readVariables finds a filter in a variable such as a runner's default options.
func (r *scopeReader) readVariables(text string) {
	for _, m := range optionsVariable.FindAllStringSubmatch(text, -1) {
		r.readArguments(strings.Fields(strings.Trim(m[1], `"'`)))
	}
}

var optionsVariable = regexp.MustCompile(`\b\w+(?:OPTS|FLAGS|OPTIONS)=("[^"]*"|'[^']*'|\S+)`)

func (r *scopeReader) addFilter(filter string) { r.Filter = strings.TrimSpace(r.Filter + " " + filter) }

func (r *scopeReader) readOperand(operand string) {
	if isNoName.MatchString(operand) && !lang.OneOf(operand, ". ... ./...") {
		return
	}
	name, test, _ := strings.Cut(operand, "::")
	if test != "" {
		r.addFilter(test)
	}
	name, isRecursive := strings.CutSuffix(name, "...")
	// A module may be named with dots, as in tests.test_cart.
	module := path.Join(r.dir, strings.ReplaceAll(name, ".", "/"))
	name = path.Join(r.dir, name)
	isBelow := func(folder string) bool {
		return slices.ContainsFunc(r.files, func(file string) bool { return lang.Within(file, folder) })
	}
	isModule := func(file string) bool { return strings.TrimSuffix(file, path.Ext(file)) == module }
	switch {
	case strings.Contains(name, "*"), slices.Contains(r.files, name):
		r.Globs = append(r.Globs, name)
	case isBelow(name) && r.runner.ByPackage && !isRecursive:
		r.Globs = append(r.Globs, path.Join(name, "*"))
	case isBelow(name):
		r.Globs = append(r.Globs, path.Join(name, "**"))
	case r.onlyPaths:
	case slices.ContainsFunc(r.files, isModule):
		r.Globs = append(r.Globs, module+".*")
	case isBelow(module):
		r.Globs = append(r.Globs, path.Join(module, "**"))
	default:
		r.addFilter(operand)
	}
}
