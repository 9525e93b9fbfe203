package hook

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/transcript"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/words"
)

// filterOptions have a test runner choose tests by name.
var filterOptions = []string{"-k", "-t", "-g", "-run", "--grep", "--filter", "--test-name-pattern", "--testNamePattern"}

// failure pairs a check that ran and failed with the finding that shows it.
type failure struct {
	checks.Check
	finding checks.Finding
}

func failuresIn(v checks.Verdict) (failures []failure) {
	for _, check := range v.Checks {
		i := slices.IndexFunc(v.Findings, func(f checks.Finding) bool {
			isAboutFailure := f.Code == "check_failed" || f.Code == "could_not_verify"
			return isAboutFailure && strings.Contains(f.Message, words.Code(check.Run))
		})
		if check.Observed == checks.ObservedFailed && i >= 0 {
			failures = append(failures, failure{check, v.Findings[i]})
		}
	}
	return failures
}

// standIns are the new failures of the repository's checks that speak for a command which was not run.
func (c call) standIns(r result) (found []checks.Finding) {
	for _, f := range failuresIn(r.verdict) {
		i := slices.IndexFunc(r.notRun, func(claimed comments.Check) bool { return c.mayInclude(claimed, f) })
		if i >= 0 && f.finding.Code == "check_failed" && f.finding.Blocks() {
			f.finding.Message = fmt.Sprintf(
				"Handoff has no sandbox here, so it ran the repository's check in place of %s. %s",
				words.Code(r.notRun[i].Run), f.finding.Message)
			found = append(found, f.finding)
		}
	}
	return found
}

// mayInclude is false for a command of another kind, and for one that chooses other tests than those that failed.
func (c call) mayInclude(claimed comments.Check, f failure) bool {
	kind := shell.KindOf(f.Run)
	if kind == 0 {
		kind = shell.Test // a project's own script most likely tests
	}
	if shell.KindOf(claimed.Run)&kind == 0 {
		return false
	}
	chosen := c.chosenBy(claimed)
	hasFailed := func(name string) bool { return strings.Contains(f.finding.Message+f.finding.Excerpt, name) }
	return len(chosen) == 0 || slices.ContainsFunc(chosen, hasFailed)
}

// chosenBy lists the names by which a command narrows its run: its filters, or else its files and folders.
func (c call) chosenBy(claimed comments.Check) []string {
	var filters, paths []string
	calls, _ := shell.Calls(claimed.Run)
	for _, call := range calls {
		for i, word := range call[1:] {
			option, value, _ := strings.Cut(word, "=")
			file, test, hasTest := strings.Cut(word, "::")
			file = path.Clean(strings.TrimSuffix(file, "..."))
			_, err := os.Stat(filepath.Join(c.repo.Root(), claimed.Dir, file))
			switch {
			case slices.Contains(filterOptions, call[i]):
				filters = append(filters, word)
			case slices.Contains(filterOptions, option) && value != "":
				filters = append(filters, value)
			case hasTest:
				filters = append(filters, test)
			case err == nil && file != ".":
				paths = append(paths, file)
			}
		}
	}
	if len(filters) > 0 {
		return filters
	}
	return paths
}

// unfixedTests are said to pass, and fail as they do on the base. The App cannot tell an unfixed bug from a fault of
// its sandbox. A hook can: the agent's transcript shows whether tests have passed on this machine.
func (c call) unfixedTests(ctx context.Context, v checks.Verdict) (found []checks.Finding) {
	if c.agent == Copilot || c.agent == Cursor { // their transcripts' commands cannot be read
		return nil
	}
	for _, f := range failuresIn(v) {
		kind := shell.KindOf(f.Run)
		mayBeTests := kind == 0 || kind&shell.Test != 0
		if mayBeTests && isSaidToPass(f.Check, v.Claims) && !c.sawPass(ctx, f.Run) {
			found = append(found, checks.Finding{
				Code: f.finding.Code, Excerpt: f.finding.Excerpt,
				Message: words.Code(f.Run) + " fails, as it did before your change. " +
					"Run it yourself, and report what it shows.",
			})
		}
	}
	return found
}

// isSaidToPass leaves out a claim such as "no regressions", which an old failure does not touch.
func isSaidToPass(check checks.Check, claims []checks.Claim) bool {
	return check.Claimed == comments.Passed || slices.ContainsFunc(claims, func(claim checks.Claim) bool {
		text := strings.ToLower(claim.Text)
		saysPass := strings.Contains(text, "pass") || strings.Contains(text, "green")
		failsLikeBase := strings.HasPrefix(claim.Found, words.Code(check.Run)) &&
			strings.HasSuffix(claim.Found, "on the base")
		return claim.Status == checks.ClaimUnverified && saysPass && failsLikeBase
	})
}

// sawPass reports whether the command, or any tests, may have passed for the agent.
func (c call) sawPass(ctx context.Context, run string) bool {
	t, _ := transcript.Read(ctx, c.transcript) // without one, nothing speaks for the claim
	return slices.ContainsFunc(t.Commands, func(command transcript.Command) bool {
		mayHavePassed := command.Outcome == transcript.Passed || command.Outcome == transcript.Unknown
		return mayHavePassed && (shell.KindOf(command.Run)&shell.Test != 0 || shell.RunsAsWritten(command.Run, run))
	})
}
