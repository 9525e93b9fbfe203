package workflow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
)

// A Pull is what decides whether a workflow runs for a pull request.
type Pull struct {
	Branch, BaseBranch string
	// FromFork is set if a push to the branch starts none of this repository's workflows.
	FromFork bool
	Paths    []string
}

// ChecksCode reports whether the workflow runs for pull requests or for pushes to a branch.
// The others release, deploy or tidy up.
func (w Workflow) ChecksCode() bool { return w.eventName() != "" }

func (w Workflow) eventName() string {
	switch {
	case slices.ContainsFunc(w.events, onNewCommits):
		return "pull_request"
	case slices.ContainsFunc(w.events, onBranchPush):
		return "push"
	}
	return ""
}

func onNewCommits(event *actionlint.WebhookEvent) bool {
	isForCommits := func(kind *actionlint.String) bool { return kind.Value == "synchronize" || kind.Value == "opened" }
	return event.EventName() == "pull_request" && (len(event.Types) == 0 || slices.ContainsFunc(event.Types, isForCommits))
}

func onBranchPush(event *actionlint.WebhookEvent) bool {
	namesTags := !event.Tags.IsEmpty() || !event.TagsIgnore.IsEmpty()
	namesBranches := !event.Branches.IsEmpty() || !event.BranchesIgnore.IsEmpty()
	return event.EventName() == "push" && (namesBranches || !namesTags)
}

// RunsFor reports whether GitHub starts the workflow on the head of a pull request.
func (w Workflow) RunsFor(pull Pull) bool {
	return slices.ContainsFunc(w.events, func(event *actionlint.WebhookEvent) bool {
		branch := pull.BaseBranch
		if onBranchPush(event) && !pull.FromFork {
			branch = pull.Branch
		} else if !onNewCommits(event) {
			return false
		}
		return anyPasses([]string{branch}, event.Branches, event.BranchesIgnore) &&
			anyPasses(pull.Paths, event.Paths, event.PathsIgnore)
	})
}

func anyPasses(names []string, only, ignored *actionlint.WebhookEventFilter) bool {
	switch {
	case !only.IsEmpty():
		return slices.ContainsFunc(names, matcher(only))
	case !ignored.IsEmpty():
		isIgnored := matcher(ignored)
		return slices.ContainsFunc(names, func(name string) bool { return !isIgnored(name) })
	}
	return true
}

// filterSyntax turns a quoted pattern into a regular expression.
// In GitHub's filters, ?, + and [] mean what they do there.
var filterSyntax = strings.NewReplacer(
	`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `?`, `\+`, `+`, `\[`, `[`, `\]`, `]`)

// matcher lets the last pattern that matches decide. One that starts with ! excludes.
func matcher(filter *actionlint.WebhookEventFilter) func(name string) bool {
	type rule struct {
		pattern  *regexp.Regexp
		excludes bool
	}
	var rules []rule
	for _, written := range filter.Values {
		glob, excludes := strings.CutPrefix(written.Value, "!")
		if pattern, err := regexp.Compile("^" + filterSyntax.Replace(regexp.QuoteMeta(glob)) + "$"); err == nil {
			rules = append(rules, rule{pattern, excludes})
		}
	}
	return func(name string) bool {
		for _, r := range slices.Backward(rules) {
			if r.pattern.MatchString(name) {
				return !r.excludes
			}
		}
		return false
	}
}
