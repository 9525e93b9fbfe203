package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/report"
)

// enforcementLife is how long an answer about a branch's rules is reused. We get no event when they change.
const enforcementLife = 5 * time.Minute

type branch struct {
	store.Repository
	name string
}

type enforcement struct {
	required bool
	until    time.Time
}

// unenforced reports whether the base branch lets a pull request merge without this App's gate.
func (r *reconciliation) unenforced(ctx context.Context) bool {
	key := branch{r.record.Repository, r.live.BaseBranch}
	known, ok := r.enforced.Get(key)
	// Whoever has just added the rule expects the next push or handoff to show it.
	askAgain := slices.ContainsFunc(r.notes, func(n store.Note) bool { return !known.required || n.Recheck != "" || n.Press != nil })
	if ok && time.Now().Before(known.until) && !askAgain {
		return !known.required
	}
	apps, err := r.client.PinnedApps(ctx, key.name, gateName)
	if err != nil {
		// It is only advice, so it must not hold back a verdict.
		r.log.Warn("the base branch's rules were not read", "error", err)
		return ok && !known.required
	}
	known = enforcement{required: slices.Contains(apps, r.github.ID), until: time.Now().Add(enforcementLife)}
	r.enforced.Put(key, known, len(key.name))
	return !known.required
}

// warnUnenforced leads a gate's summary with the news that it blocks nothing.
func (r *reconciliation) warnUnenforced(summary string) string {
	warning := report.Line(fmt.Sprintf("⚠️ This check is not required from this App on %s, so it does not block a merge. %s prints a ruleset to import.",
		span(fmt.Sprintf("%.200s", r.live.BaseBranch)), span("handoff doctor "+r.live.Repo.String()))) + "\n\n"
	return warning + report.Clip(summary, len(warning))
}
