package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/words"
)

const maxTitleBytes = 230

// Title is the verdict in one line.
func Title(v checks.Verdict) string {
	blocked := v.Outcome == checks.Fail || v.Outcome == checks.NeedsReview
	switch {
	case blocked && v.Merged:
		return "After the merge: " + title(v)
	case blocked && v.ReportOnly:
		return "Would block: " + title(v)
	case blocked && v.Group:
		return "In the merge queue: " + title(v)
	}
	return title(v)
}

func title(v checks.Verdict) string {
	waitingForCI := slices.IndexFunc(v.Checks, func(c checks.Check) bool { return c.CI != "" && c.Observed == "" })
	blocking := 0
	for _, finding := range v.Findings {
		if finding.Blocks() {
			blocking++
		}
	}
	switch {
	case v.Exempt:
		return "Not an agent's pull request"
	case v.WaitsFor == checks.WaitForChange:
		return "Waiting for the first change"
	case v.WaitsFor == checks.WaitForReport:
		return "Waiting for this draft to report its checks, or to be marked ready"
	case v.Outcome == checks.Running && len(v.Pending) == 0 && waitingForCI >= 0:
		return "Waiting for `" + short(v.Checks[waitingForCI].CI, 100) + "` in CI"
	case v.Outcome == checks.Running && len(v.Pending) == 0 && v.AwaitedCI != "":
		return "Waiting for `" + short(v.AwaitedCI, 100) + "` in CI"
	case v.Outcome == checks.Running && len(v.Pending) == 0 && v.Group:
		return "Waiting for the gates of the pull requests in this group"
	case v.Outcome == checks.Running:
		return "Rerunning " + words.Count(len(v.Checks), "check")
	case blocking == 1:
		return short(v.Findings[0].Title, maxTitleBytes)
	case blocking > 1:
		return fmt.Sprintf("%s (and %d more)", short(v.Findings[0].Title, maxTitleBytes-20), blocking-1)
	case v.Outcome != checks.Pass:
		return "Not verified"
	}
	return passTitle(v)
}

func passTitle(v checks.Verdict) string {
	passed := 0
	for _, check := range v.Checks {
		if check.Observed == checks.ObservedPassed {
			passed++
		}
	}
	title := "Verified: " + words.Count(passed, "check") + " passed"
	switch {
	case len(v.Checks) == 0:
		title = "Nothing blocks; no checks were run"
	case passed < len(v.Checks):
		title = fmt.Sprintf("Nothing blocks: %d of %s passed", passed, words.Count(len(v.Checks), "check"))
	}
	notices := 0
	approved := ""
	for _, f := range v.Findings {
		switch {
		case f.Lifted == nil:
			notices++
		case f.Lifted.Override != "":
			return "Overridden by " + f.Lifted.By + ": " + short(f.Title, maxTitleBytes-50)
		default:
			approved = "; approved by " + f.Lifted.By
		}
	}
	if notices > 0 {
		title += ", with " + words.Count(notices, "notice")
	}
	return title + approved
}

// claimed says what the handoff claims for a check or, if nothing, why the check is there.
func claimed(check checks.Check) string {
	switch {
	case check.Claimed == comments.NotRun:
		return "not run"
	case check.Claimed != "":
		return string(check.Claimed)
	case check.Required:
		return "required"
	case check.FromRepository():
		return "repository's own"
	}
	return "earlier"
}

func observed(check checks.Check) string {
	switch {
	case check.Observed == checks.CouldNotRun:
		return "could not run"
	case check.CI != "":
		return cmp.Or(string(check.Observed), "awaited") + " in CI"
	case check.Observed == "":
		return "running"
	}
	return string(check.Observed)
}

func took(check checks.Check) string {
	if check.Result == nil {
		return ""
	}
	return duration(check.Result.Seconds)
}
