package comments

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	branchPattern = regexp.MustCompile("(?i)(?:^|[,;(] ?|\\bon |\\bon the )branch:? (?:`([^`\\s]+)`|" +
		"([\\w.]+[/-][\\w./-]*\\w))")
	commitPattern = regexp.MustCompile("(?i)(?:\\bhead(?: commit| is| at)?:?|[`\\w] (?:@|at)|^commit:?|" +
		", commit) `?([0-9a-f]{7,40})\\b")
	basePattern = regexp.MustCompile("(?i)\\bbase(?: commit| branch)?:? (?:`([^`\\s]+)`|([0-9a-f]{7,40})\\b)")
	repoPattern = regexp.MustCompile("^`?(?:https://[^/\\s]+/)?([\\w.-]+/[\\w.-]+)`?(?:[,;]|$| \\(| on )")
	leadingName = regexp.MustCompile("^`?([\\w][\\w./-]*\\w)`?(?:$|[,;]| [(@→—–-]| at | on | off | from )")
	hexOnly     = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
)

// readLocation reads the repository, branch, base and commit.
// A wrong value would block the pull request, so it takes only values that are stated clearly.
func (b *builder) readLocation(p passage) (found bool) {
	if !p.field.in(noField, "artifacts", "branch", "base", "commit", "repository") {
		return false
	}
	text := plainText(p.text)
	take := func(into *string, pattern *regexp.Regexp) {
		if m := pattern.FindStringSubmatch(text); m != nil && *into == "" {
			*into = strings.Join(m[1:], "")
			found = true
		}
	}
	switch p.field {
	case "branch":
		take(&b.Branch, leadingName)
	case "base":
		take(&b.Base, leadingName)
		return found
	case "commit":
		if m := leadingName.FindStringSubmatch(text); m != nil && hexOnly.MatchString(m[1]) {
			b.Commit = m[1]
		}
	case "repository":
		take(&b.Repository, repoPattern)
	}
	take(&b.Branch, branchPattern)
	take(&b.Base, basePattern)
	if p.field != "artifacts" || branchPattern.MatchString(text) {
		text = basePattern.ReplaceAllString(text, "")
		take(&b.Commit, commitPattern)
	}
	b.Commit = strings.ToLower(b.Commit)
	return found
}
