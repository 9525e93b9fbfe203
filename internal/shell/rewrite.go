package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// An edit replaces a span of a script.
type edit struct {
	from, to uint
	with     string
}

// Runnable returns the script as it must run here to mean what it meant to its author.
func Runnable(script string) string {
	file, ok := parse(script)
	if !ok {
		return script
	}
	var edits []edit
	syntax.Walk(file, func(node syntax.Node) bool {
		if stmt, ok := node.(*syntax.Stmt); ok && stmt.Background {
			return false
		}
		// A server in the foreground was stopped by hand, and would only hang here.
		if call := callOf(node); len(call) > 0 && call.purpose() == Serves && node.(*syntax.CallExpr).Args[0].Lit() != "timeout" {
			edits = append(edits, edit{node.Pos().Offset(), node.End().Offset(), ":"})
			return false
		}
		return true
	})
	slices.SortFunc(edits, func(a, b edit) int { return int(b.from) - int(a.from) })
	for _, e := range edits {
		script = script[:e.from] + e.with + script[e.to:]
	}
	return script
}
