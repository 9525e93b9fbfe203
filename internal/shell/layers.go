package shell

import "mvdan.cc/sh/v3/syntax"

// CallsAndWrappers is like Calls, but lists a wrapper too, before the command that it runs:
// `uv run pytest` gives that and `pytest`. A script that does not parse gives nothing.
func CallsAndWrappers(script string) []Call { return callsAndWrappers(script, 0) }

func callsAndWrappers(script string, depth int) (all []Call) {
	file, ok := parse(script)
	if !ok {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		expr, ok := node.(*syntax.CallExpr)
		if !ok || len(expr.Args) == 0 {
			return true
		}
		var words Call
		for _, word := range expr.Args {
			words = append(words, unquoted(word.Parts, false))
		}
		inner := words.unwrapped()
		for i := range len(words) - len(inner) {
			if wrapper.MatchString(words[i:].Program()) || wrapper.MatchString(words[i:].Program()+" "+words[i+1]) {
				all = append(all, words[i:])
			}
		}
		if nested, ok := inner.script(); ok && depth < maxNesting {
			all = append(all, callsAndWrappers(nested, depth+1)...)
		} else {
			all = append(all, inner)
		}
		return true
	})
	return all
}
