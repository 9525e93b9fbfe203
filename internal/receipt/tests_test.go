package receipt

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
)

// throughTheGate signs a verdict, and reads the receipt back from the gate's text.
func throughTheGate(t *testing.T, changes *checks.TestChanges) Receipt {
	t.Helper()
	key := NewKey([32]byte{1})
	described := New(checks.Verdict{TestChanges: changes}, checks.Facts{}, config.DefaultPolicy(), "")
	envelope, err := key.Sign(t.Context(), described)
	if err != nil {
		t.Fatal(err)
	}
	read, err := key.Public().Verify(t.Context(), []byte(GateText(envelope, "", "")))
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestAReceiptNamesTheTests(t *testing.T) {
	r := throughTheGate(t, &checks.TestChanges{Added: []string{"a"}, NewlyFailing: []string{"f"}})
	const want = `"test_changes":{"added":["a"],"removed":[],"skipped":[],"changed":[],"newly_failing":["f"]}`
	if got, err := json.Marshal(r); !strings.Contains(string(got), want) {
		t.Errorf("got %s (%v)", got, err)
	}
	var printed strings.Builder
	r.Print(&printed)
	if !strings.Contains(printed.String(), "\nTests     1 added, 1 newly failing\n") {
		t.Errorf("it prints:\n%s", &printed)
	}
}

func TestAReceiptSaysNothingOfTestsThatWereNotCompared(t *testing.T) {
	if got, err := json.Marshal(throughTheGate(t, nil)); err != nil || strings.Contains(string(got), `"test_`) {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestThousandsOfNewTestsFitInTheGate(t *testing.T) {
	added := slices.Repeat([]string{"tests/test_tax.py::test_rounding[1000]"}, 5_000)
	r := throughTheGate(t, &checks.TestChanges{Added: added, Removed: []string{"gone"}})
	if listed := len(r.TestChanges.Added); listed == 0 || listed+r.TestNamesOmitted != len(added) {
		t.Errorf("%d names are listed, and %d omitted", listed, r.TestNamesOmitted)
	}
	if !slices.Equal(r.TestChanges.Removed, []string{"gone"}) || r.TestSummary != "Tests: 5000 added, 1 removed" {
		t.Errorf("%q, with %v removed", r.TestSummary, r.TestChanges.Removed)
	}
}
