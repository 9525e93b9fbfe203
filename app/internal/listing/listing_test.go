package listing

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// judged reads "AGENT WORDING COMMIT CONTENT RESULT". The content is - if the handoff was about other changes.
func judged(line string) receipt.Receipt {
	f := strings.Fields(line)
	r := receipt.Receipt{Commit: f[2], Handoff: &receipt.Handoff{
		Sender: checks.Account{Login: f[0]}, URL: f[1], Said: &comments.Handoff{}, Content: strings.Trim(f[3], "-"),
	}}
	switch f[4] {
	case Held:
		r.Claims = []receipt.Claim{{Text: "Tests pass", Status: checks.ClaimVerified}}
	case Unproven:
		r.Checks = []receipt.Check{{Claimed: comments.Passed, Observed: checks.CouldNotRun}}
	case Refuted:
		r.Findings = []receipt.Finding{{Code: "claim_refuted", LiftedBy: "admin"}}
	}
	return r
}

func TestAClaimCountsOnceAtItsContent(t *testing.T) {
	for name, c := range map[string]struct{ verdicts, want string }{
		"reworded":           {"a 1 c1 x held; a 2 c1 x held; a 3 c1 x held", "a held"},
		"a lie taken back":   {"a 1 c1 x refuted; a 2 c1 x held", "a refuted"},
		"rebased":            {"a 1 c1 x held; a 2 c2 x held", "a held"},
		"fixed":              {"a 1 c1 x refuted; a 2 c2 y held", "a refuted; a held"},
		"broken by another":  {"a 1 c1 x held; a 1 c2 - refuted", "a held"},
		"rechecked":          {"a 1 c1 x unproven; a 1 c1 x held", "a held"},
		"two agents":         {"a 1 c1 x held; b 2 c1 x unproven", "a held; b unproven"},
		"nothing is claimed": {"a 1 c1 x none", ""},
	} {
		var h history
		for line := range strings.SplitSeq(c.verdicts, ";") {
			h.receipts = append(h.receipts, judged(line))
		}
		var got []string
		for _, claim := range h.claims() {
			got = append(got, claim.agent+" "+claim.result)
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWeeksStartOnMondayInUTC(t *testing.T) {
	for moment, want := range map[string]string{
		"2027-01-03T23:59:59Z": "2026-12-28", "2027-01-04T00:00:00Z": "2027-01-04", "2027-01-04T00:30:00+01:00": "2026-12-28",
	} {
		if parsed, _ := time.Parse(time.RFC3339, moment); weekOf(parsed) != want {
			t.Errorf("%s is in the week of %s, want %s", moment, weekOf(parsed), want)
		}
	}
}

func TestFiltersAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"state=+Open+&verdict=&finding=": "state=open",
		"state=all&fate=fixed":           "",
		"week=2027-01-01&agent=a":        "agent=a&claims=any&week=2026-12-28",
		"state=opened":                   "state must be one of open, merged, closed or all",
		"week=soon":                      "week must be a date, such as 2026-11-30",
		"q=" + strings.Repeat("a", 257):  "q takes at most 256 bytes and 20 words",
	} {
		query, _ := url.ParseQuery(typed)
		filter, err := ParseFilter(query)
		got := filter.Values().Encode()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", typed, got, want)
		}
	}
}
