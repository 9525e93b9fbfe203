package brief

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	maxIssues   = 5
	repoPattern = `([\w-]+)/(\.*[\w-][\w.-]*)`
)

var (
	// closes matches one of GitHub's closing keywords, and the word after it or the address of a link.
	closes = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_]*:?[*_]*\s+` +
		`(?:\[[^\]]*\]\(|<)?([^\s,;)>]*[#/]\d+\b)`)
	shortIssue = regexp.MustCompile(`^(?:` + repoPattern + `)?#([1-9]\d{0,8})$`)
	issuePath  = regexp.MustCompile(`^/` + repoPattern + `/issues/([1-9]\d{0,8})$`)
)

// An issueName is an issue on the pull request's GitHub.
type issueName struct {
	repo   github.Repo
	number int
}

func (n issueName) String() string { return fmt.Sprintf("%s#%d", n.repo, n.number) }

// linkedIssues lists the issues that a pull request's description says it closes.
func linkedIssues(pull github.Pull) (names []issueName) {
	seen := map[string]bool{}
	for _, p := range passages(pull.Description.Body) {
		for _, m := range closes.FindAllStringSubmatch(code.ReplaceAllString(p.text, "``"), -1) {
			name, ok := parseIssue(m[1], pull)
			if key := strings.ToLower(name.String()); ok && !seen[key] {
				seen[key] = true
				names = append(names, name)
			}
		}
	}
	return names
}

// parseIssue reads #7, owner/name#7, or a URL on the pull request's host.
func parseIssue(text string, pull github.Pull) (issueName, bool) {
	m := shortIssue.FindStringSubmatch(text)
	if address, err := url.Parse(text); m == nil && err == nil {
		own, err := url.Parse(pull.Description.URL)
		if err == nil && strings.EqualFold(address.Host, own.Host) {
			m = issuePath.FindStringSubmatch(address.Path)
		}
	}
	if m == nil {
		return issueName{}, false
	}
	name := issueName{repo: pull.Repo}
	if m[1] != "" {
		name.repo = github.Repo{Owner: m[1], Name: m[2]}
	}
	name.number, _ = strconv.Atoi(m[3]) // the patterns match only a number
	return name, true
}

func (s *state) readIssues(ctx context.Context) (lines []string) {
	names := linkedIssues(s.pull.Pull)
	for _, name := range names[:min(len(names), maxIssues)] {
		issue, err := s.pull.Client.Issue(ctx, name.repo, name.number)
		if err != nil {
			lines = append(lines, unread(data(name.String()), err))
			continue
		}
		lines = append(lines, issueLines(name, issue)...)
	}
	if rest := len(names) - maxIssues; rest > 0 {
		lines = append(lines, fmt.Sprintf("%d more in the description", rest))
	}
	return lines
}

// issueLines gives an issue's title and its checklist, unticked boxes first. One with no checklist gives its text.
func issueLines(name issueName, issue github.Issue) []string {
	title := data(name.String()) + after(": ", data(issue.Title))
	if issue.Closed {
		title += " (closed)"
	}
	boxes := slices.DeleteFunc(passages(issue.Body), func(p passage) bool { return p.box == noBox })
	if len(boxes) == 0 {
		return []string{title + after("\n  ", excerpt(issue.Body, 2*shortText))}
	}
	slices.SortStableFunc(boxes, func(a, b passage) int { return int(a.box - b.box) })
	return append([]string{title}, firstOf(boxes, maxListed, "in the issue", func(p passage) string {
		if p.box == ticked {
			return "[x] " + excerpt(p.text, shortText)
		}
		return "[ ] " + excerpt(p.text, shortText)
	})...)
}
