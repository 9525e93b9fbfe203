package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// An edit replaces a span of a script.
type edit struct {
	from, to uint
	with     string
}

var (
	// checkout matches the places where agents keep their copy of a repository.
	checkout = regexp.MustCompile(`^(~|\$HOME|\$\{HOME\}|` +
		`/(home|Users|root|workspaces?|work|app|repo|src|code|projects?|testbed|mnt|sandbox))(/[\w.@+ -]+)*/?$`)
	// privateProgram matches a program that is installed on its author's machine only.
	privateProgram = regexp.MustCompile(`^(~|\$HOME|\$\{HOME\}|/home|/Users|/root|/(.*/)?` +
		ecosystem.Pattern(lang.PrivateInstall) + `)/(.*/)?(\.?bin|shims)/[\w.+-]+$`)
	displayFilter = regexp.MustCompile(
		`^((head|tail|less|more|cat|nl)( -\S+| \+?\d+[kKM]?)*|cut .*|sed -n ((\d+|\$|/[^/]*/),?|[p; ])+)$`)
	stopsReading = startsWith(`head|[ef]?grep( .*)? (-[a-zA-Z]*[qml]\w*|--quiet|--silent|--max-count\S*)`)
)

// Runnable returns the script as it must run here to mean what it meant to its author.
func Runnable(script string) string { return runnable(script, 0, true) }

func runnable(script string, depth int, logged bool) string {
	file, ok := parse(script)
	if !ok {
		return script
	}
	r := rewriter{script: script, depth: depth, dropped: map[*syntax.Stmt]bool{}, logged: map[*syntax.CallExpr]bool{}}
	if depth == 0 {
		r.enterTree(file)
	}
	if logged {
		for _, stmt := range file.Stmts {
			r.dropFilters(stmt)
		}
	}
	syntax.Walk(file, r.visit)
	return r.apply()
}

// apply returns the script with the edits. Of two that overlap, the first counts.
func (r *rewriter) apply() string {
	slices.SortStableFunc(r.edits, func(a, b edit) int { return int(a.from) - int(b.from) })
	var b strings.Builder
	var done uint
	for _, e := range r.edits {
		if e.from >= done {
			b.WriteString(r.script[done:e.from] + e.with)
			done = e.to
		}
	}
	return b.String() + r.script[done:]
}

type rewriter struct {
	script  string
	depth   int
	edits   []edit
	dropped map[*syntax.Stmt]bool
	logged  map[*syntax.CallExpr]bool // commands whose output goes to the log
}

func (r *rewriter) source(node syntax.Node) string {
	return r.script[node.Pos().Offset():node.End().Offset()]
}

func (r *rewriter) replace(node syntax.Node, with string) {
	r.edits = append(r.edits, edit{node.Pos().Offset(), node.End().Offset(), with})
}

func (r *rewriter) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		if r.dropped[node] {
			return false
		}
		if node.Background {
			r.bareProgram(node.Cmd)
			return false
		}
	case *syntax.BinaryCmd:
		// Whatever the reader leaves is drained, so that the writer does not die of SIGPIPE.
		call := callOf(node.Y.Cmd)
		closesPipe := isPipe(node) && len(call) > 0 && stopsReading.MatchString(call.String())
		if closesPipe && !r.dropped[node.Y] && !endless(node.X) {
			r.replace(node.Y.Cmd, "( "+r.source(node.Y.Cmd)+" && s=0 || s=$?; cat >/dev/null; exit $s )")
		}
	case *syntax.CallExpr:
		call := callOf(node)
		// A server in the foreground was stopped by hand, and would only hang here.
		if len(call) > 0 && call.purpose() == Serves && node.Args[0].Lit() != "timeout" {
			r.replace(node, ":")
			return false
		}
		if len(call) > 0 {
			r.failIfListed(node, call)
		}
		r.bareProgram(node)
		r.nested(node, call)
	}
	return true
}

func (r *rewriter) bareProgram(cmd syntax.Command) {
	if call := callOf(cmd); len(call) > 0 && privateProgram.MatchString(call[0]) {
		args := cmd.(*syntax.CallExpr).Args
		r.replace(args[len(args)-len(call)], call.Program())
	}
}

// nested rewrites the script of `bash -c`, unless the outer shell expands something in it.
func (r *rewriter) nested(node *syntax.CallExpr, call Call) {
	inner, ok := call.script()
	if !ok || call[0] == "eval" || r.depth >= maxNesting {
		return
	}
	for _, word := range node.Args {
		singleQuoted := r.source(word) == "'"+inner+"'"
		doubleQuoted := r.source(word) == `"`+inner+`"` && !strings.ContainsAny(inner, "$`")
		if !singleQuoted && !doubleQuoted {
			continue
		}
		if changed := runnable(inner, r.depth+1, r.logged[node]); changed != inner {
			r.replace(word, lang.Quote(changed))
		}
	}
}

// enterTree turns a leading `cd` to the author's checkout into one to the same place in ours.
func (r *rewriter) enterTree(file *syntax.File) {
	found := false
	syntax.Walk(file, func(node syntax.Node) bool {
		call := callOf(node)
		if found || len(call) == 0 || call[0] == "set" {
			return !found
		}
		found = true
		if len(call) == 2 && call[0] == "cd" && checkout.MatchString(call[1]) && !strings.Contains(call[1], "..") {
			var tries []string
			for folders := strings.Split(path.Clean(call[1]), "/")[1:]; len(folders) > 0; folders = folders[1:] {
				tries = append(tries, "cd "+lang.Quote("./"+path.Join(folders...))+" 2>/dev/null")
			}
			r.replace(node, "{ "+strings.Join(append(tries, ":"), " || ")+"; }")
		}
		return false
	})
}

// dropFilters removes trailing display filters from the pipelines whose output goes to the log.
func (r *rewriter) dropFilters(root *syntax.Stmt) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			r.logged[node] = true
			return false
		case *syntax.Word, *syntax.FuncDecl:
			return false
		case *syntax.Stmt:
			return !redirectsOutput(node)
		case *syntax.BinaryCmd:
			if !isPipe(node) {
				return true
			}
			for pipe := node; endsInFilter(pipe); pipe, _ = pipe.X.Cmd.(*syntax.BinaryCmd) {
				r.dropped[pipe.Y] = true
				r.edits = append(r.edits, edit{pipe.X.End().Offset(), pipe.Y.End().Offset(), ""})
			}
			return false
		}
		return true
	})
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

// endsInFilter reports whether a command is a pipe into a display filter that can be left out.
func endsInFilter(cmd *syntax.BinaryCmd) bool {
	if cmd == nil || !isPipe(cmd) || len(cmd.Y.Redirs) > 0 {
		return false
	}
	call := callOf(cmd.Y.Cmd)
	return len(call) > 0 && displayFilter.MatchString(call.String()) && !endless(cmd.X) && !hasHeredoc(cmd.X)
}

func redirectsOutput(stmt *syntax.Stmt) bool {
	return slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool {
		return r.Op != syntax.DplOut && (r.N == nil || r.N.Value == "1")
	})
}

// hasHeredoc spots a statement whose text goes on after the rest of its line.
func hasHeredoc(stmt *syntax.Stmt) bool {
	return contains(stmt, func(node syntax.Node) bool {
		redirect, ok := node.(*syntax.Redirect)
		return ok && (redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc)
	})
}

// endless spots a writer that only its reader's exit would stop.
func endless(stmt *syntax.Stmt) bool {
	return contains(stmt, func(node syntax.Node) bool {
		call := callOf(node)
		readsDevice := slices.Contains(call, "/dev/urandom") || slices.Contains(call, "/dev/zero")
		return readsDevice || (len(call) > 0 && call[0] == "yes")
	})
}

func contains(root syntax.Node, match func(syntax.Node) bool) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		found = found || match(node)
		return !found
	})
	return found
}
