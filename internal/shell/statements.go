package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Statement is one part of a script that can run on its own.
type Statement struct {
	Text string
	// Dir is the folder that it runs in, and Prelude the assignments before it.
	Dir, Prelude string
}

// Statements splits a script that starts in dir at line ends, `;` and `&&`. It folds `cd` and assignments
// into the statements that follow them, and leaves out what runs in the background.
func Statements(script, dir string) []Statement {
	file, ok := parse(script)
	if !ok {
		return nil
	}
	var all []Statement
	next := Statement{Dir: path.Clean(dir)}
	var add func(stmt *syntax.Stmt)
	add = func(stmt *syntax.Stmt) {
		list, isList := stmt.Cmd.(*syntax.BinaryCmd)
		call := callOf(stmt.Cmd)
		switch {
		case stmt.Background:
		case isList && list.Op == syntax.AndStmt:
			add(list.X)
			add(list.Y)
		case len(call) == 2 && call[0] == "cd":
			next.Dir = afterCd(next.Dir, call[1])
		case assigns(stmt.Cmd):
			next.Prelude += printed(stmt) + "; "
		default:
			next.Text = printed(stmt)
			all = append(all, next)
		}
	}
	for _, stmt := range file.Stmts {
		add(stmt)
	}
	return all
}

func assigns(command syntax.Command) bool {
	switch command := command.(type) {
	case *syntax.DeclClause:
		return true
	case *syntax.CallExpr:
		return len(command.Args) == 0
	}
	return false
}

func printed(stmt *syntax.Stmt) string {
	var b strings.Builder
	_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&b, stmt) // a Builder takes any write
	return strings.TrimSpace(b.String())
}

var (
	// displayOption changes what a command prints or records, and not what it checks.
	displayOption = regexp.MustCompile(`^(-v+|-q|-B|-ntp|2>&1|--(verbose|quiet|batch-mode|no-transfer-progress)|` +
		`--?(colou?r|cov|cover(age|profile|mode|pkg)?|cov-report|junit-?xml|tb|durations)(=\S*)?)$`)
	otherSpellings = strings.NewReplacer("python3 ", "python ", "pnpm run ", "pnpm ", "npm run test", "npm test",
		"yarn run ", "yarn ")
)

// Signature is equal for two scripts that run the same commands in the same folders, whatever they print.
func Signature(script, dir string) string {
	var signature string
	for _, s := range Statements(script, dir) {
		words := slices.DeleteFunc(strings.Fields(s.Text), displayOption.MatchString)
		text := strings.TrimPrefix(otherSpellings.Replace(strings.Join(words, " ")), "python -m ")
		signature += s.Dir + "\n" + s.Prelude + text + "\n"
	}
	return signature
}

// Tools names the known tools that a script's checks run, such as "pytest" or "cargo clippy".
// A project's own task or script is none.
func Tools(script string) (names []string) {
	all, _ := Calls(script)
	for _, call := range all {
		if call.kind() == 0 {
			continue
		}
		text := launcher.ReplaceAllString(call.String(), "")
		known := slices.IndexFunc(tools, func(t tool) bool { return t.pattern.MatchString(text) })
		switch {
		case known >= 0 && tools[known].kind == Lint:
			// One program can have several linters, as Cargo has.
			names = append(names, programAndSubcommand.FindString(tools[known].pattern.FindString(text)))
		case known >= 0 && !taskRunner.MatchString(call.Program()):
			names = append(names, strings.Fields(text)[0])
		}
	}
	return names
}

var programAndSubcommand = regexp.MustCompile(`^\S+( [a-z]+\b)?`)
