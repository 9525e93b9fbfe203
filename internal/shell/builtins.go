package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// examining commands judge output or files, and so may notice a failure whose status was dropped.
var examining = commands(lang.ExaminesOutput, `[ef]?grep|rg|diff|cmp|jq|awk|\S+\.sh|sh|bash`)

// simple follows a simple command.
func (p *process) simple(expr *syntax.CallExpr, stmt *syntax.Stmt) status {
	substituted := p.substitute(stmt)
	call := callOf(expr)
	if len(call) == 0 {
		p.assign(expr.Assigns)
		return substituted
	}
	p.hide(substituted, "`$(…)` in an argument hides its exit status")
	if body := p.functions[call[0]]; body != nil {
		result := p.stmt(body)
		p.returned = false
		return result
	}
	if inner, nested := call.script(); nested {
		return p.nested(call, inner)
	}
	result := p.call(call)
	if expr.Args[0].Lit() == "exec" && len(expr.Args) > 1 {
		p.exited = true
	}
	return result
}

func (p *process) call(call Call) status {
	switch call[0] {
	case "false":
		p.ran = p.ran || slices.Contains(p.failing, "false")
		return failed
	case "exit", "return":
		p.exited = call[0] == "exit"
		p.returned = call[0] == "return"
		if len(call) == 1 {
			return p.last
		}
		return p.value(call[1])
	case "set":
		p.setOptions(call[1:])
	case "trap":
		if trapsExit(call) {
			p.onExit = call[1]
		} else if slices.Contains(call, "ERR") {
			p.unsure = true
		}
	case "wait":
		// A bare `wait` always succeeds.
		if len(call) > 1 {
			return p.background
		}
	case "break", "continue":
		p.unsure = true
	case "test", "[":
		if strings.Contains(call.String(), "$") {
			return unknown
		}
	}
	text := call.String()
	if slices.Contains(p.failing, text) {
		p.ran = true
		return failed
	}
	if strings.Contains(call[0], "$") {
		p.unsure = p.unsure || p.ran
	}
	if p.captured && examining.MatchString(text) {
		p.examiner = text
	}
	return passed
}

// trapsExit reports whether a `trap` command decides the shell's exit status.
func trapsExit(trap Call) bool {
	if len(trap) < 3 {
		return false
	}
	passesOnError := trap[1] == "exit 0" && trap[2] == "ERR"
	return passesOnError || trap[2] == "0" || slices.Contains(trap[2:], "EXIT")
}

func (p *process) nested(call Call, script string) status {
	file, ok := parse(script)
	if !ok {
		p.unsure = true
		return unknown
	}
	if call[0] == "eval" {
		return p.list(file.Stmts)
	}
	child := &process{trace: p.trace, saved: map[string]status{}}
	child.setOptions(call[1 : slices.Index(call[1:], script)+1])
	return child.run(file.Stmts)
}

func (p *process) setOptions(words []string) {
	on := true
	for _, word := range words {
		switch {
		case word == "--":
			return
		case word == "errexit":
			p.errexit = on
		case word == "pipefail":
			p.pipefail = on
		case strings.HasPrefix(word, "--"):
		case strings.HasPrefix(word, "-"), strings.HasPrefix(word, "+"):
			on = word[0] == '-'
			if strings.Contains(word, "e") {
				p.errexit = on
			}
		}
	}
}

// substitute follows the `$(…)` and `<(…)` in a node, and returns the status of the last `$(…)`.
func (p *process) substitute(root syntax.Node) (result status) {
	defer p.capture(p.ran)
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			child := p.fork()
			child.errexit = false
			result = child.run(node.Stmts)
		case *syntax.ProcSubst:
			p.fork().run(node.Stmts)
		default:
			return true
		}
		return false
	})
	return result
}

func (p *process) assign(assigns []*syntax.Assign) {
	for _, assign := range assigns {
		if assign.Name != nil && assign.Value != nil {
			p.saved[assign.Name.Value] = p.value(unquoted(assign.Value.Parts, false))
		}
	}
}

var (
	variable = regexp.MustCompile(`^\$\{?(\w+)\}?$`)
	positive = regexp.MustCompile(`^[1-9]\d*$`)
)

// value reads a word as an exit status.
func (p *process) value(word string) status {
	switch {
	case word == "0":
		return passed
	case word == "$?":
		return p.last
	case positive.MatchString(word):
		return failed
	}
	if found := variable.FindStringSubmatch(word); found != nil {
		if saved, ok := p.saved[found[1]]; ok {
			return saved
		}
	}
	return unknown
}
