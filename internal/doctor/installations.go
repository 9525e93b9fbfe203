package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/github"
)

func (e *checkup) installPage() string { return e.registration.HTMLURL + "/installations/new" }

func (e *checkup) checkInstallations(ctx context.Context) {
	example := ""
	defer func() {
		e.skip("repository", "to check a policy and a gate, run: handoff doctor "+cmp.Or(example, "OWNER/REPO"))
	}()
	all, err := e.app.Installations(ctx)
	if err != nil {
		e.failToRead("installation", err)
		return
	}
	if len(all) == 0 {
		e.fail("installation", "the App is not installed on any account", "Install it at "+e.installPage())
		return
	}
	served := 0
	for _, in := range all {
		if !e.Settings.Serves(in.Account.Login) {
			e.warn("installation", in.Account.Login+" is not in HANDOFF_OWNERS, so nothing runs for it",
				"Add it there and restart the server, if you want to serve that account.")
			continue
		}
		served++
		if e.checkInstallation(in) && example == "" {
			if repos, err := e.app.Repositories(ctx, in.ID); err != nil {
				e.failToRead("installation", err)
			} else if len(repos) > 0 {
				example = repos[0].String()
			}
		}
	}
	if served == 0 {
		e.fail("installation", "no account in HANDOFF_OWNERS has installed the App",
			"Correct HANDOFF_OWNERS, or install it at "+e.installPage())
	}
}

// checkInstallation reports whether the installation can be given tokens.
func (e *checkup) checkInstallation(in github.Installation) bool {
	failuresBefore := e.failures
	owner := in.Account.Login
	if in.SuspendedAt != nil {
		e.fail("installation", "the App is suspended on "+owner,
			"Unsuspend it at "+in.HTMLURL, "If the App's owner suspended it, only they can undo that.")
	}
	if !e.Settings.Serves(owner) {
		e.fail("installation", owner+" is not in HANDOFF_OWNERS, so nothing runs for it",
			"Add it there and restart the server.")
	}
	needs := github.Grants{Permissions: maps.Clone(e.Needs.Permissions), Events: e.Needs.Events}
	if in.Account.Type == "User" {
		delete(needs.Permissions, "members") // only organizations grant it
	}
	missing := func(has github.Grants) []string {
		return append(missingPermissions(needs, has), missingEvents(needs, has)...)
	}
	// What the App does not request was reported by checkGrants, and cannot be approved yet.
	notRequested := missing(e.registration.Grants)
	pending := slices.DeleteFunc(missing(in.Grants), func(g string) bool { return slices.Contains(notRequested, g) })
	if len(pending) > 0 {
		e.fail("installation", fmt.Sprintf("%s has not approved %s", owner, strings.Join(pending, ", ")),
			"An owner must accept the pending request at "+in.HTMLURL)
	}
	if e.failures == failuresBefore {
		e.pass("installation", "active on "+owner)
	}
	return in.SuspendedAt == nil
}
