package comments

import (
	"regexp"
	"strings"
)

var (
	branchIs = regexp.MustCompile("(?i)(?:^|[,;(] ?|\\bon |\\bon the )branch:? (?:`([^`\\s]+)`|([\\w.]+[/-][\\w./-]*\\w))")
	commitIs = regexp.MustCompile("(?i)(?:\\bhead(?: commit| is| at)?:?|[`\\w] (?:@|at)|^commit:?|, commit) `?([0-9a-f]{7,40})\\b")
	baseIs   = regexp.MustCompile("(?i)\\bbase(?: commit| branch)?:? (?:`([^`\\s]+)`|([0-9a-f]{7,40})\\b)")
	repoIs   = regexp.MustCompile("^`?(?:https://[^/\\s]+/)?([\\w.-]+/[\\w.-]+)`?(?:[,;]|$| \\(| on )")
	firstIs  = regexp.MustCompile("^`?([\\w][\\w./-]*\\w)`?(?:$|[,;]| [(@→—–-]| at | on | off | from )")
	hexOnly  = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
)

// locate reads where the work is. A misreading would block the pull request, so it takes only what is spelled out.
func (c *composer) locate(p passage) (found bool) {
	text := plain(p.text)
	take := func(into *string, pattern *regexp.Regexp) {
		if m := pattern.FindStringSubmatch(text); m != nil && *into == "" {
			*into, found = strings.Join(m[1:], ""), true
		}
	}
	switch p.field {
	case "branch":
		take(&c.Branch, firstIs)
	case "base":
		take(&c.Base, firstIs)
		return found
	case "commit":
		if m := firstIs.FindStringSubmatch(text); m != nil && hexOnly.MatchString(m[1]) {
			c.Commit = m[1]
		}
	case "repository":
		take(&c.Repository, repoIs)
	case noField, "artifacts":
	default:
		return false
	}
	take(&c.Branch, branchIs)
	take(&c.Base, baseIs)
	if p.field != "artifacts" || branchIs.MatchString(text) {
		text = baseIs.ReplaceAllString(text, "")
		take(&c.Commit, commitIs)
	}
	c.Commit = strings.ToLower(c.Commit)
	return found
}
