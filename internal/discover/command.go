package discover

import (
	"path"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/setup"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A command is a script, and what follows from the scripts that it leads to.
type command struct {
	checks.Command
	kind lang.Kind
	// isGuess is set if only a name such as `check` tells its kind.
	isGuess bool
	// deploys is set if it, or a script that it leads to, deploys or publishes.
	deploys bool
	// calls are the files that hold those scripts.
	calls []string
}

// anyKind is what a name such as `make check` may stand for.
const anyKind = lang.Test | lang.Lint | lang.Build | lang.Types

// mainKind is what the command is run for.
func (c command) mainKind() lang.Kind {
	for _, kind := range []lang.Kind{lang.Test, lang.Lint, lang.Build} {
		if c.kind&kind != 0 {
			return kind
		}
	}
	return c.kind
}

// maxFollowed bounds the statements that are followed from one command.
const maxFollowed = 256

// describe follows a script through the package scripts, recipes and shell scripts that it starts.
func (f *finder) describe(script, dir string) command {
	key := [2]string{script, dir}
	if c, found := f.described[key]; found {
		return c
	}
	c := command{Command: checks.Command{Run: script}}
	if dir != "." {
		c.Dir = dir
	}
	f.opened = nil
	var calls []call
	for _, s := range shell.Statements(script, dir) {
		calls = append(calls, call{Statement: s})
	}
	for i := 0; i < min(len(calls), maxFollowed); i++ {
		for _, next := range f.addCall(&c, calls[i]) {
			if !slices.ContainsFunc(calls, func(known call) bool { return known.Statement == next.Statement }) {
				calls = append(calls, next)
			}
		}
	}
	if len(c.Scopes) > 0 {
		c.Hollow = ""
	}
	if c.isGuess = c.isGuess && c.kind == 0; c.isGuess {
		c.kind = anyKind
	}
	c.Shows = c.kind.Names()
	c.calls = append(c.calls, f.opened...)
	if len(c.Projects) == 0 {
		c.Projects = []string{f.nearest(dir)}
	}
	f.described[key] = c
	return c
}

// addCall notes what one statement checks, and returns those that it starts.
func (f *finder) addCall(c *command, s call) []call {
	c.deploys = c.deploys || deploys(s.Text)
	for _, file := range shell.Scripts(s.Text) {
		c.calls = append(c.calls, path.Join(s.Dir, file))
	}
	if why := f.checksNothing(s.Statement); why != "" {
		c.Hollow = why
		return nil
	}
	inner := f.follow(s.Statement)
	// A task's name only counts where what it runs says nothing.
	isUnknown := func(next shell.Statement) bool { return isCheck(next) && shell.KindOf(next.Text) == 0 }
	isKnown := func(next shell.Statement) bool { return shell.KindOf(next.Text) != 0 }
	kind := shell.KindOf(s.Text)
	if kind == anyKind {
		c.isGuess = true
	} else if len(inner) == 0 || slices.ContainsFunc(inner, isUnknown) {
		c.kind |= kind
	}
	if kind != 0 {
		f.addCheck(c, s.Statement, kind)
	}
	if kind != 0 && !slices.ContainsFunc(inner, isKnown) {
		c.Scopes = append(c.Scopes, f.scopeOf(s, kind))
	}
	return s.starts(inner)
}

func isCheck(s shell.Statement) bool {
	return shell.PurposeOf(s.Text) == shell.Verifies && shell.Hollow(s.Text) == ""
}

func (f *finder) follow(s shell.Statement) (next []shell.Statement) {
	// A compiler's generators are part of the code, and stand in any of its files.
	if !isCheck(s) || slices.ContainsFunc(languagesOf(s.Text), testsCompile) {
		return nil
	}
	// Follow also offers the scripts of other projects, which the command may not run.
	folders := f.projectsOf(s)
	if len(shell.Scripts(s.Text)) > 0 {
		folders = append(folders, s.Dir)
	}
	for _, script := range setup.Follow(f.tree, lang.Check{Dir: s.Dir, Script: s.Text}) {
		if slices.Contains(folders, path.Clean(script.Dir)) {
			text := makeVariable.ReplaceAllString(lang.JoinLines(script.Script), "$$$1")
			next = append(next, shell.Statements(text, script.Dir)...)
		}
	}
	return next
}

// makeVariable is what a recipe has left of a variable that its Makefile does not define.
var makeVariable = regexp.MustCompile(`\$\(([A-Z_]+)\)`)

// addCheck notes the tools and the projects of one statement that checks something.
func (f *finder) addCheck(c *command, s shell.Statement, kind lang.Kind) {
	for _, tool := range shell.Tools(s.Text) {
		c.Tools = lang.AppendNew(c.Tools, tool)
	}
	if kind&lang.Test != 0 && slices.ContainsFunc(languagesOf(s.Text), testsCompile) {
		c.kind |= lang.Build | lang.Types
	}
	for _, dir := range f.projectsOf(s) {
		c.Projects = lang.AppendNew(c.Projects, dir)
	}
}

func testsCompile(l lang.Language) bool { return l.TestsCompile }
