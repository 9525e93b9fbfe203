// Package doctor finds what keeps an install from gating a repository, and says how to fix it.
// It only reads: from GitHub, and from this machine.
package doctor

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

// Options say what to examine.
type Options struct {
	Settings config.Settings
	// Needs are the permissions and events of the App's manifest.
	Needs github.Grants
	// Repo has no name when only the server and the App are to be examined.
	Repo github.Repo
}

type checkup struct {
	Options
	out                io.Writer
	failures, warnings int

	app          *github.App
	registration github.Registration
	needsRuleset bool // the gate is not a required check
}

// Run prints each check's result as it comes, and reports whether none failed.
func Run(ctx context.Context, out io.Writer, options Options) bool {
	e := &checkup{Options: options, out: out}
	e.checkSandbox(ctx)
	if e.checkKey(ctx) {
		e.checkGrants()
		e.checkWebhook(ctx)
		e.checkPages()
		if e.Repo.Name == "" {
			e.checkInstallations(ctx)
		} else {
			e.checkRepository(ctx)
		}
	} else {
		e.skip("github", "the other checks need a key that GitHub accepts")
	}
	fmt.Fprintf(out, "\n%s, %s.\n", words.Count(e.failures, "failure"), words.Count(e.warnings, "warning"))
	if e.needsRuleset {
		fmt.Fprintf(out, "\nSave this as handoff-ruleset.json:\n\n%s", ruleset(e.app.ID))
	}
	return e.failures == 0
}

func (e *checkup) pass(check, finding string) { e.print("ok", check, finding, nil) }
func (e *checkup) skip(check, reason string)  { e.print("skip", check, reason, nil) }

func (e *checkup) warn(check, finding string, fix ...string) {
	e.warnings++
	e.print("warn", check, finding, fix)
}

func (e *checkup) fail(check, finding string, fix ...string) {
	e.failures++
	e.print("FAIL", check, finding, fix)
}

// failToRead fails a check that GitHub did not answer, since we cannot tell that it would pass.
func (e *checkup) failToRead(check string, err error) {
	e.fail(check, err.Error(),
		"Fix any failure above, check that this machine reaches "+e.Settings.APIURL()+", and run this again.")
}

func (e *checkup) print(mark, check, finding string, fix []string) {
	fmt.Fprintf(e.out, "%-4s  %-12s  %s\n", mark, check, oneLine(finding))
	label := "fix:"
	for _, line := range fix {
		fmt.Fprintf(e.out, "%18s  %s\n", label, oneLine(line))
		label = ""
	}
}

// oneLine removes line breaks and terminal controls from text that came from GitHub or a policy.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}
