package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/github"
)

// checkKey reports whether GitHub accepts the App's key.
func (e *checkup) checkKey(ctx context.Context) bool {
	const newKey = "Generate a private key on the App's settings page, and set HANDOFF_PRIVATE_KEY_FILE to its path."
	settings := e.Settings
	keyFile := settings.PrivateKeyFile
	if err := settings.Validate(); err != nil {
		e.fail("settings", err.Error(),
			"Run this with the server's variables and HANDOFF_DATA_DIR, as the server's user.",
			"If there is no App yet, run `handoff serve` and open the address that it prints.")
	}
	if settings.AppID <= 0 || keyFile == "" {
		return false
	}
	key, err := os.ReadFile(keyFile)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		// The path is left out: it may be the key itself, pasted in the wrong place.
		e.fail("key", "read the private key: "+pathErr.Err.Error(),
			"Set HANDOFF_PRIVATE_KEY_FILE to the path of a .pem file that the server's user can read.")
		return false
	}
	if info, err := os.Stat(keyFile); err == nil && info.Mode().Perm()&0o026 != 0 {
		e.warn("key", fmt.Sprintf("%s has mode %04o, so other users have access", keyFile, info.Mode().Perm()),
			"chmod 600 "+keyFile)
	}
	e.app, err = github.NewApp(settings.APIURL(), settings.AppID, key)
	if err != nil {
		e.fail("key", keyFile+": "+err.Error(), newKey)
		return false
	}
	e.registration, err = e.app.Registration(ctx)
	switch status := github.Status(err); {
	case status == http.StatusUnauthorized:
		e.fail("key", fmt.Sprintf("GitHub refuses this key for App %d", settings.AppID),
			"Check HANDOFF_APP_ID and the clock. If both are right, the key was deleted or is for another App.", newKey)
	case status == http.StatusNotFound:
		e.fail("key", fmt.Sprintf("%s has no App with the id %d", settings.APIURL(), settings.AppID),
			"Set HANDOFF_APP_ID to the App ID on the App's settings page, and check HANDOFF_GITHUB_URL.")
	case err != nil:
		e.fail("key", err.Error(), "Check HANDOFF_GITHUB_URL, and that this machine reaches "+settings.APIURL()+".")
	case e.registration.Slug == "":
		e.fail("key", settings.APIURL()+" answers, but not as GitHub's API does", "Check HANDOFF_GITHUB_URL.")
	default:
		e.pass("key", fmt.Sprintf("GitHub accepts it for App %d (%s)", settings.AppID, e.registration.Slug))
		return true
	}
	return false
}

func (e *checkup) webURL(path string) string {
	return strings.TrimRight(e.Settings.GitHubURL, "/") + path
}

// appPage is the address of one of the App's settings pages.
func (e *checkup) appPage(page string) string {
	path := "/settings/apps/" + e.registration.Slug + page
	if owner := e.registration.Owner; owner.Type == "Organization" {
		path = "/organizations/" + owner.Login + path
	}
	return e.webURL(path)
}

func (e *checkup) checkGrants() {
	has := e.registration.Grants
	page := e.appPage("/permissions")
	if lacks := missingPermissions(e.Needs, has); lacks != nil {
		e.fail("permissions", "the App lacks "+strings.Join(lacks, ", "),
			"Add them at "+page+", then approve the change on each installation.")
	} else {
		e.pass("permissions", "the App has all that it needs")
	}
	if spare := missingPermissions(has, e.Needs); spare != nil {
		e.warn("permissions", "the App does not need "+strings.Join(spare, ", "),
			"Lower or remove them at "+page+", so that its key can do less harm.")
	}
	switch lacks := missingEvents(e.Needs, has); {
	case lacks == nil:
		e.pass("events", "the App is subscribed to all that it needs")
	case slices.Equal(lacks, []string{reviewEvent}):
		e.warn("events", "the App is not subscribed to "+reviewEvent+", which a policy with `review_approves` needs",
			e.reviewEventFix())
	default:
		e.fail("events", "the App is not subscribed to "+strings.Join(lacks, ", "),
			"Tick them under \"Subscribe to events\" at "+page)
	}
}

// reviewEvent is newer than the first release. An App without it still serves any policy that does not use reviews.
const reviewEvent = "pull_request_review"

func (e *checkup) reviewEventFix() string {
	return "Tick \"Pull request review\" under \"Subscribe to events\" at " + e.appPage("/permissions")
}

func missingPermissions(needs, has github.Grants) (lacks []string) {
	levels := []string{"read", "write", "admin"}
	for _, name := range slices.Sorted(maps.Keys(needs.Permissions)) {
		level := needs.Permissions[name]
		if slices.Index(levels, has.Permissions[name]) < slices.Index(levels, level) {
			lacks = append(lacks, name+": "+level)
		}
	}
	return lacks
}

func missingEvents(needs, has github.Grants) (lacks []string) {
	for _, event := range needs.Events {
		if !slices.Contains(has.Events, event) {
			lacks = append(lacks, event)
		}
	}
	return lacks
}
