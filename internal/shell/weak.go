package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// Some commands pass without saying much about the code, or pass although they have found something.

// ListedFiles is printed when a formatter that only lists files has listed one.
const ListedFiles = "handoff: the files above are not formatted"

var (
	checksDiff = regexp.MustCompile(`^git (--no-pager |-c \S+ )*(diff|show|log)( .*)? --check( |$)`)
	testsPath  = startsWith(`(test|\[) -[efdsrx]|ls|stat`)
	installing = regexp.MustCompile(`^yarn( --[\w-]+)*$| (install|i|ci|sync|download|fetch|restore)( |$)`)
	// listsOnly is a formatter's option to name the files that it would change, or to show how.
	listsOnly = regexp.MustCompile(` -s?[ld]( |$)`)
	rewrites  = regexp.MustCompile(` -w( |$)`)
)

// onlyRuns reports whether a script has such a command, and checks nothing else.
func onlyRuns(script string, command *regexp.Regexp) bool {
	all, _ := Calls(script)
	matches := func(call Call) bool { return command.MatchString(call.String()) }
	checksMore := func(call Call) bool {
		return !matches(call) && call.purpose() == Verifies && !inert.MatchString(call.String())
	}
	return slices.ContainsFunc(all, matches) && !slices.ContainsFunc(all, checksMore)
}

// OnlyChecksDiff reports whether a script only looks for stray white space and conflict markers.
func OnlyChecksDiff(script string) bool {
	return strings.Contains(script, "--check") && onlyRuns(script, checksDiff)
}

// OnlyTestsPaths reports whether a script only asks whether files exist.
func OnlyTestsPaths(script string) bool { return onlyRuns(script, testsPath) }

// Installs reports whether a script installs dependencies, and checks nothing.
func Installs(script string) bool {
	all, _ := Calls(script)
	return PurposeOf(script) == Prepares && slices.ContainsFunc(all, func(call Call) bool {
		return call.purpose() == Prepares && call.Program() != "git" && installing.MatchString(call.String())
	})
}

// AgainstBase makes `git diff --check` compare with a commit. In a clean checkout it would compare nothing.
func AgainstBase(script, base string) string {
	file, ok := parse(script)
	if !ok || !strings.Contains(script, "--check") {
		return script
	}
	r := rewriter{script: script}
	syntax.Walk(file, func(node syntax.Node) bool {
		call := callOf(node)
		if len(call) == 0 || !checksDiff.MatchString(call.String()) || !slices.Contains(call, "diff") {
			return true
		}
		words := node.(*syntax.CallExpr).Args
		words = words[len(words)-len(call):]
		start := slices.Index(call, "diff")
		end := slices.Index(append(slices.Clone(call), "--"), "--")
		isRevision := func(word string) bool {
			return word != "HEAD" && !strings.HasPrefix(word, "-") && revision.MatchString(word)
		}
		if slices.ContainsFunc(call[start+1:end], isRevision) {
			return true
		}
		for i := start + 1; i < end; i++ {
			if call[i] == "HEAD" || call[i] == "--cached" || call[i] == "--staged" {
				r.replace(words[i], "")
			}
		}
		check := words[slices.Index(call, "--check")]
		r.replace(check, "--check "+base)
		return true
	})
	return r.apply()
}

// revision tells a commit or a range from a path.
var revision = regexp.MustCompile(`\.\.|[~^$]|^(origin|upstream)/|^(main|master|develop|trunk|[0-9a-f]{7,})$`)

// failIfListed wraps a formatter that exits with 0 whatever it lists.
func (r *rewriter) failIfListed(node *syntax.CallExpr, call Call) {
	text := call.String()
	if r.logged[node] && listsFiles.MatchString(text) && listsOnly.MatchString(text) && !rewrites.MatchString(text) {
		r.replace(node, `( listed=$(`+r.source(node)+`) || exit; [ -z "$listed" ] || `+
			`{ printf '%s\n' "$listed" '`+ListedFiles+`'; exit 1; } )`)
	}
}
