package checks

import (
	"testing"

	"github.com/handoff-gate/handoff/comments"
)

func TestOnlyAClaimThatIsWhollyByHandIsManual(t *testing.T) {
	for text, want := range map[string]bool{
		"Checked in the browser":                             true,
		"Manually tested the login form; it shows the error": true,
		"Verified in Safari that `/cart` loads":              true,
		"Manual test: the dialog closes on Escape":           true,
		"Tested manually on a local build":                   true,
		"Manual testing passed":                              true,
		"Confirmed on staging, with no console errors":       true,

		"All tests pass":                               false,
		"The cache is never stale":                     false,
		"All tests pass (checked manually)":            false,
		"All manual tests pass":                        false,
		"Checked by hand with the build passing":       false,
		"Manually ran the tests":                       false,
		"Unit and manual testing passed":               false,
		"Checked in the browser, and lint is clean":    false,
		"Manually verified that CI is green":           false,
		"The e2e run is fine in the browser":           false,
		"Confirmed by hand that TestTotal is now fine": false,
		"Ran `go vet ./...` by hand":                   false,
		"Ran pytest manually with no errors":           false,
		"Everything passes in Chrome":                  false,
	} {
		if got := isManual(comments.Claim{Claim: text}); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
	if isManual(comments.Claim{Claim: "Checked in the browser", By: "e2e"}) {
		t.Error("a claim that cites a check is manual")
	}
}
