package doctor

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/words"
)

// finish prints the totals, and reports whether no check failed.
func (e *checkup) finish() bool {
	fmt.Fprintf(e.out, "\n%s, %s.", words.Count(e.failures, "failure"), words.Count(e.warnings, "warning"))
	if e.skips > 0 {
		fmt.Fprintf(e.out, " %s skipped.", words.Count(e.skips, "check"))
	}
	fmt.Fprintln(e.out)
	if e.needsRuleset {
		fmt.Fprintf(e.out, "\n%s\nSave this as handoff-ruleset.json:\n\n%s", rulesetEffects, ruleset(e.app.ID))
	}
	return e.failures == 0
}

func (e *checkup) pass(check, finding string) { e.print("ok", check, finding, nil) }

// skip is for what could not be tested, and so may still be broken.
func (e *checkup) skip(check, reason string, fix ...string) {
	e.skips++
	e.print("skip", check, reason, fix)
}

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
	fmt.Fprintf(e.out, "%-4s  %-14s  %s\n", mark, check, oneLine(e.withoutSecrets(finding)))
	label := "fix:"
	for _, line := range fix {
		fmt.Fprintf(e.out, "%20s  %s\n", label, oneLine(e.withoutSecrets(line)))
		label = ""
	}
}

// withoutSecrets is needed because a proxy's error may repeat the request.
func (e *checkup) withoutSecrets(text string) string {
	for _, value := range []string{e.Settings.WebhookSecret, e.Settings.ClientSecret} {
		text = secret.Without(text, value)
	}
	if e.live != nil {
		text = secret.Without(text, e.live.Token)
	}
	return secret.ConcealCommand(text)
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

// untilDone drops what is written after an interruption, since every check would then seem to fail.
type untilDone struct {
	ctx context.Context
	out io.Writer
}

func (u untilDone) Write(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.out.Write(p)
}
