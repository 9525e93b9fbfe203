package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// FoundMatch is printed when a search that must find nothing finds something.
const FoundMatch = "handoff: the search found a match"

var (
	// searching programs exit with 0 for a match, with 1 for none, and with more for an error.
	searching = startsWith(`[ef]?grep|rg|ag|ack|git (-C \S+ |--no-pager )?grep`)
	// listsMatches is a search whose output is meant to be read.
	listsMatches = startsWith(`rg|ag|ack|git .*grep|[ef]?grep( .*)? -[a-zA-Z]*[nrRl][a-zA-Z]*`)
	isQuiet      = startsWith(`.* (-[a-zA-Z]*q[a-zA-Z]*|--quiet|--silent)`)
)

// EndsInSearch reports whether a script's exit status tells if a search found something.
func EndsInSearch(script string) bool { return len(finalSearches(script)) > 0 }

// OnlyListsMatches reports whether a script prints what a search finds, and checks nothing else.
func OnlyListsMatches(script string) bool {
	all, _ := Calls(script)
	all = slices.DeleteFunc(all, func(call Call) bool { return call.purpose() == Looks })
	doesMore := func(call Call) bool {
		return !searching.MatchString(call.String()) || isQuiet.MatchString(call.String())
	}
	return EndsInSearch(script) && !slices.ContainsFunc(all, doesMore) && listsMatches.MatchString(all[0].String())
}

// ExpectNoMatch returns a script that passes if the search at its end finds nothing, and fails if it finds something.
// The search's own errors still fail it, and so does any other command.
func ExpectNoMatch(script string) string {
	searches := finalSearches(script)
	for i, search := range slices.Backward(searches) {
		onMatch := ""
		if i == len(searches)-1 {
			onMatch = "echo '" + FoundMatch + "' >&2; exit 1"
		}
		from := search.Pos().Offset()
		to := search.End().Offset()
		script = script[:from] + "( s=0; " + script[from:to] + " || s=$?; " +
			"case $s in 0) " + onMatch + ";; 1) ;; *) exit $s;; esac )" + script[to:]
	}
	return script
}

// finalSearches returns the searches in a script's last pipeline. It returns none
// if the script deals with their status itself, as `! grep` and `grep … || true` do.
func finalSearches(script string) []syntax.Command {
	file, ok := parse(script)
	if !ok || len(file.Stmts) == 0 {
		return nil
	}
	return searchesIn(file.Stmts[len(file.Stmts)-1])
}

func searchesIn(stmt *syntax.Stmt) []syntax.Command {
	if stmt.Negated || stmt.Background {
		return nil
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			return append(searchesIn(cmd.X), searchesIn(cmd.Y)...)
		}
		if cmd.Op == syntax.AndStmt {
			return searchesIn(cmd.Y)
		}
	case *syntax.Subshell:
		if len(cmd.Stmts) > 0 {
			return searchesIn(cmd.Stmts[len(cmd.Stmts)-1])
		}
	case *syntax.CallExpr:
		if call := callOf(cmd); len(call) > 0 && searching.MatchString(call.String()) {
			return []syntax.Command{cmd}
		}
	}
	return nil
}
