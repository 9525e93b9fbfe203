package shell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type status int

const (
	passed status = iota
	failed
	// unknown depends on values that a trace does not follow.
	unknown
)

// maxSteps bounds a trace, since functions may call each other.
const maxSteps = 5000

// A trace simulates a script, supposing that the given commands fail and all others pass.
type trace struct {
	failing   []string
	status    status
	ran       bool            // the failing command was reached
	captured  bool            // its output went to a file, a pipe or a variable
	examiner  string          // the command that then examined that output
	asserts   bool            // the script makes a test of its own, like `[[ … ]]`
	unsure    bool            // the script does something that a trace cannot follow
	hidden    string          // the first construct that dropped the failure
	fallback  Call            // the first command that ran after the failure, behind `||`
	skipped   map[string]bool // commands that would have run had another one ended differently
	functions map[string]*syntax.Stmt
	steps     int
}

// A process is the state of one shell.
type process struct {
	*trace
	errexit, pipefail bool
	tested            bool // in a condition, where errexit does not apply
	exited, returned  bool
	last              status
	background        status // the worst of the commands started with &
	onExit            string
	saved             map[string]status // variables that hold a status
}

func traceOf(file *syntax.File, failing ...string) *trace {
	t := &trace{failing: failing, skipped: map[string]bool{}, functions: map[string]*syntax.Stmt{}}
	p := process{trace: t, errexit: true, pipefail: true, saved: map[string]status{}}
	t.status = p.run(file.Stmts)
	return t
}

func (p *process) fork() *process {
	child := *p
	child.onExit = ""
	child.saved = maps.Clone(p.saved)
	return &child
}

// run follows a shell to its end.
func (p *process) run(stmts []*syntax.Stmt) status {
	result := p.list(stmts)
	if trap, ok := parse(p.onExit); ok && p.onExit != "" {
		p.exited = false
		p.errexit = false
		if after := p.list(trap.Stmts); p.exited {
			p.hide(result, "a trap on EXIT replaces its exit status")
			return after
		}
	}
	return result
}

// hide records why the failing command's status is lost, if s is that failure.
func (p *process) hide(s status, why string) {
	if s == failed && p.ran {
		p.hidden = cmp.Or(p.hidden, why)
	}
}

// capture records that the failing command's output was redirected, if it has run since ranBefore was read.
func (p *process) capture(ranBefore bool) { p.captured = p.captured || (p.ran && !ranBefore) }

func (p *process) stopped() bool { return p.exited || p.returned || p.unsure }

func (p *process) list(stmts []*syntax.Stmt) (result status) {
	for _, stmt := range stmts {
		if p.stopped() {
			break
		}
		result = p.stmt(stmt)
	}
	return result
}

func (p *process) condition(stmts ...*syntax.Stmt) status {
	defer func(was bool) { p.tested = was }(p.tested)
	p.tested = true
	return p.list(stmts)
}

func (p *process) stmt(stmt *syntax.Stmt) (result status) {
	p.steps++
	if p.steps > maxSteps {
		p.unsure = true
		return unknown
	}
	if redirectsOutput(stmt) {
		defer p.capture(p.ran)
	}
	plain := *stmt
	plain.Background = false
	plain.Negated = false
	switch {
	case stmt.Background:
		job := p.fork().run([]*syntax.Stmt{&plain})
		p.background = max(p.background, job)
		p.hide(job, "`&` leaves its exit status behind")
	case stmt.Negated:
		result = p.condition(&plain)
		if !p.stopped() {
			result = [...]status{passed: failed, failed: passed, unknown: unknown}[result]
		}
	default:
		var fatal bool
		result, fatal = p.command(stmt)
		if fatal && p.errexit && !p.tested && result != passed {
			// A test that comes before the failure cannot be about it.
			p.asserts = p.asserts || result == unknown
			p.exited = p.exited || result == failed || p.ran
		}
	}
	p.last = result
	return result
}

// command returns a command's status, and whether errexit applies to it.
func (p *process) command(stmt *syntax.Stmt) (result status, fatal bool) {
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return p.simple(cmd, stmt), true
	case *syntax.DeclClause:
		p.hide(p.substitute(cmd), "`"+cmd.Variant.Value+"` hides the exit status of `$(…)`")
		p.assign(cmd.Args)
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			return p.pipe(cmd), true
		}
		return p.andOr(cmd), false
	case *syntax.Subshell:
		return p.fork().run(cmd.Stmts), true
	case *syntax.Block:
		return p.list(cmd.Stmts), false
	case *syntax.IfClause:
		return p.branch(cmd), false
	case *syntax.ForClause:
		p.substitute(cmd.Loop)
		return p.list(cmd.Do), false
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			p.functions[cmd.Name.Value] = cmd.Body
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return p.stmt(cmd.Stmt), false
		}
	case *syntax.TestClause, *syntax.ArithmCmd:
		p.substitute(cmd)
		return unknown, true
	default:
		p.unsure = true
	}
	return passed, false
}

func (p *process) pipe(cmd *syntax.BinaryCmd) status {
	ranBefore := p.ran
	left := p.fork().run([]*syntax.Stmt{cmd.X})
	p.capture(ranBefore)
	right := p.fork().run([]*syntax.Stmt{cmd.Y})
	if p.pipefail {
		return max(left, right)
	}
	p.hide(left, "a pipe without `pipefail` hides its exit status")
	return right
}

func (p *process) andOr(cmd *syntax.BinaryCmd) status {
	left := p.condition(cmd.X)
	switch {
	case p.stopped():
		return left
	case left == unknown:
		return p.either(cmd.Op == syntax.AndStmt, []*syntax.Stmt{cmd.Y})
	case (left == passed) == (cmd.Op == syntax.AndStmt):
		call := callOf(cmd.Y.Cmd)
		isFirstFallback := cmd.Op == syntax.OrStmt && p.ran && p.fallback == nil
		if isFirstFallback && len(call) > 0 && !slices.Contains(p.failing, call.String()) {
			p.fallback = call
		}
		right := p.stmt(cmd.Y)
		if right == passed {
			p.hide(left, "`|| "+brief(cmd.Y)+"` hides its exit status")
		}
		return right
	case left == passed && !isConstant(cmd.X):
		p.skip(cmd.Y)
	}
	return left
}

// either follows statements that may or may not run. The trace stays sure only if they change nothing.
func (p *process) either(mayFail bool, stmts []*syntax.Stmt) status {
	child := p.fork()
	result := child.list(stmts)
	changesState := child.stopped() || !maps.Equal(child.saved, p.saved)
	if mayFail || result != passed || changesState {
		p.unsure = true
	}
	return passed
}

func (p *process) branch(clause *syntax.IfClause) status {
	if clause == nil {
		return passed
	}
	if len(clause.Cond) == 0 {
		return p.list(clause.Then)
	}
	result := p.condition(clause.Cond...)
	switch {
	case p.stopped():
		return result
	case result == unknown:
		p.either(clause.Else != nil, clause.Then)
		return passed
	case result == passed:
		if clause.Else != nil && !isConstant(clause.Cond[0]) {
			p.skip(clause.Else)
		}
		return p.list(clause.Then)
	}
	p.hide(result, "`if` uses its exit status, and no branch fails")
	if !isConstant(clause.Cond[0]) {
		p.skip(&syntax.Block{Stmts: clause.Then})
	}
	return p.branch(clause.Else)
}

// skip notes the commands that would have run had another one ended differently.
func (p *process) skip(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if call := callOf(node); len(call) > 0 {
			p.skipped[call.String()] = true
		}
		return true
	})
}

func isConstant(stmt *syntax.Stmt) bool {
	call := callOf(stmt.Cmd)
	return len(call) > 0 && slices.Contains([]string{"true", "false", ":", "echo", "printf"}, call[0])
}

// brief names a statement without repeating its author's text.
func brief(stmt *syntax.Stmt) string {
	call := callOf(stmt.Cmd)
	switch {
	case len(call) == 0 || !inert.MatchString(call.String()) || strings.Contains(call[0], "/"):
		return "…"
	case len(call) == 1 || call.String() == "exit 0":
		return call.String()
	}
	return call[0] + " …"
}
