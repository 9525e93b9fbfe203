package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Kind is a set of things that a check can show.
type Kind = lang.Kind

// The kinds.
const (
	Test  = lang.Test
	Lint  = lang.Lint
	Build = lang.Build
	Types = lang.Types
)

type tool struct {
	kind    Kind
	pattern *regexp.Regexp
}

// tools are matched against the start of a call. The first match decides.
var tools = []tool{
	{0, startsWith(ecosystem.Pattern(lang.HasInit) + ` (cache|init|--init|--clearCache)`)},
	{Build | Types, commands(lang.CompilesTests)},
	{Test, commands(lang.RunsTests)},
	{Lint, commands(lang.Lints,
		ecosystem.Pattern(lang.Formats)+`( .*)? (--?check\S*|-c|--list-different|--verify-no-changes)`)},
	{Build | Types, commands(lang.Compiles)},
	{Types, commands(lang.ChecksTypes)},
	{Build, commands(lang.Builds)},
}

var (
	launcher     = regexp.MustCompile(`^` + ecosystem.Pattern(lang.Launcher) + ` `)
	taskRunner   = ecosystem.Exactly(lang.TaskRunner)
	targetRunner = ecosystem.Exactly(lang.TargetRunner)
	interpreter  = ecosystem.Exactly(lang.Interpreter, `(ba|da|z)?sh`)
	// valuedTaskOptions take the next word as their value.
	valuedTaskOptions = strings.Fields("-C -f --prefix --filter -F --cwd --dir --workspace workspace -pl -p -x")
)

// KindOf tells what a script checks, or 0 if that is unknown.
func KindOf(script string) Kind {
	all, _ := Calls(script)
	var kind Kind
	for _, call := range all {
		kind |= call.kind()
	}
	return kind
}

func (c Call) kind() Kind {
	if c.purpose() != Verifies {
		return 0
	}
	text := launcher.ReplaceAllString(c.String(), "")
	for _, tool := range tools {
		if tool.pattern.MatchString(text) {
			return tool.kind
		}
	}
	for _, l := range ecosystem.All {
		if l.KindOf == nil {
			continue
		}
		if kind, ok := l.KindOf(lang.Invocation{Program: c.Program(), Operands: c.operands(), Line: c.String()}); ok {
			return kind
		}
	}
	if taskRunner.MatchString(c.Program()) {
		return c.taskKind()
	}
	file := c.file()
	kind := lang.KindOfName(path.Base(file))
	if kind == 0 && lang.OneOf(path.Dir(file), "test tests spec") && !lang.IsSupportTask(file) {
		return Test
	}
	return kind
}

// operands are the words before `--` that are neither options nor their values.
func (c Call) operands() (words []string) {
	for i := 1; i < len(c) && c[i] != "--"; i++ {
		if slices.Contains(valuedTaskOptions, c[i]) {
			i++
		} else if !strings.HasPrefix(c[i], "-") && !strings.Contains(c[i], "=") {
			words = append(words, c[i])
		}
	}
	return words
}

func (c Call) taskKind() (kind Kind) {
	words := c.operands()
	if len(words) > 1 && slices.Contains([]string{"run", "run-script", "task"}, words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return 0
	}
	if targetRunner.MatchString(c.Program()) {
		for _, target := range words {
			kind |= lang.KindOfName(target)
		}
		return kind
	}
	if words[0] == "t" {
		return Test
	}
	// `yarn eslint .` runs a program where no script has that name.
	kind = lang.KindOfName(words[0])
	if kind == 0 && !taskRunner.MatchString(words[0]) {
		kind = c[1+slices.Index(c[1:], words[0]):].kind()
	}
	return kind
}

// TaskArguments splits a command that starts a task or a script into its own words and those that it passes on.
func TaskArguments(script string) (task string, arguments []string) {
	all, _ := Calls(script)
	if len(all) == 0 {
		return "", nil
	}
	c := all[0]
	end := len(c)
	operands := c.operands()
	switch {
	case slices.Contains(c, "--"):
		return strings.Join(c[:slices.Index(c, "--")], " "), c[slices.Index(c, "--")+1:]
	case targetRunner.MatchString(c.Program()):
		for _, word := range c[1:] {
			if name, value, isVariable := strings.Cut(word, "="); isVariable && choosesTests.MatchString(name) {
				arguments = append(arguments, strings.Fields(value)...)
			}
		}
		return c.String(), arguments
	case c.file() != "":
		end = slices.Index(c, c.file()) + 1
	case taskRunner.MatchString(c.Program()) && len(operands) > 0:
		name := operands[0]
		if len(operands) > 1 && lang.OneOf(name, "run run-script task") {
			name = operands[1]
		}
		end = slices.Index(c, name) + 1
		// The options of a task runner that follow the task are still its own.
		for end+1 < len(c) && slices.Contains(valuedTaskOptions, c[end]) {
			end += 2
		}
	}
	return strings.Join(c[:end], " "), c[end:]
}

var choosesTests = regexp.MustCompile(`(?i)test|args|pkg|package|run|file|filter|spec`)

// file is the script that the call executes, as written, or "".
func (c Call) file() string {
	if !interpreter.MatchString(c.Program()) {
		if strings.Contains(c[0], "/") && !path.IsAbs(c[0]) {
			return c[0]
		}
		return ""
	}
	isShell := strings.HasSuffix(c.Program(), "sh")
	for i := 1; i < len(c); i++ {
		word := c[i]
		isCode := lang.OneOf(word, "- -c -m --test --eval") || (!isShell && lang.OneOf(word, "-e -p"))
		isSetOption := isShell && strings.HasPrefix(word, "-") && strings.HasSuffix(word, "o") // as in -eo pipefail
		switch {
		case isCode:
			return ""
		case isSetOption, lang.OneOf(word, "-W -X -I -r --require --import --loader"):
			i++
		case !strings.HasPrefix(word, "-"):
			return word
		}
	}
	return ""
}

// installed matches paths that are not the repository's own, or that the shell would expand.
var installed = regexp.MustCompile(`^(\.\.(/|$)|[/~])|[$*]|(^|/)` + ecosystem.Pattern(lang.Installed, `vendor`) + `/`)

// Scripts lists the repository's own scripts that a script executes directly, relative to its root.
func Scripts(script string) (paths []string) {
	all, _ := Calls(script)
	folder := "."
	for _, call := range all {
		if call[0] == "cd" && len(call) == 2 {
			folder = afterCd(folder, call[1])
		} else if file := call.file(); file != "" && !path.IsAbs(file) {
			file = path.Join(folder, file)
			if !installed.MatchString(file) {
				paths = lang.AppendNew(paths, file)
			}
		}
	}
	return paths
}

// afterCd is the working folder after `cd target`. The author's own checkout counts as the root.
func afterCd(folder, target string) string {
	switch {
	case checkout.MatchString(target):
		return "."
	case path.IsAbs(target):
		return target
	}
	return path.Join(folder, target)
}
