package comments

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/shell"
)

// testCountIn reads how many tests a note on a command says passed, as in "(42 passed)".
// It is nil if the note has none.
func testCountIn(command, note string) *int {
	if kind := shell.KindOf(command); kind != 0 && kind&shell.Test == 0 {
		return nil
	}
	count := claim.CountIn(note)
	if count == 0 {
		return nil
	}
	return &count
}

// noteReach keeps a sentence about the latest check, if it says more than that the command passed.
func (f *checkFinder) noteReach(sentence string) {
	if len(f.checks) == 0 {
		return
	}
	sentence = plainText(sentence)
	last := &f.checks[len(f.checks)-1]
	if last.Result == Passed && last.Note == "" && len(claim.BeyondCommand(sentence)) > 0 {
		last.Note = sentence
	}
}

// addClaimsAboutTests finds "the new test fails without the fix", "that failure is already on main" and
// "this is covered by new tests". Such a sentence reports no success, but it can be checked.
// The claims from first on are the line's own.
func (f *checkFinder) addClaimsAboutTests(p passage, m mark, text string, first int) {
	if m == unticked || p.field == "context" || !claim.MayBeAboutTests(text) {
		return
	}
	isClaimed := map[string]bool{}
	for _, c := range f.claims[min(first, len(f.claims)):] {
		isClaimed[c.Claim] = true
	}
	for _, sentence := range sentences(text) {
		sentence = plainText(sentence)
		if isClaimed[sentence] || strings.HasSuffix(sentence, "?") {
			continue
		}
		parts := append(claim.AboutBase(sentence), claim.AboutCoverage(sentence)...)
		if len(parts) == 0 {
			continue
		}
		found := Claim{Claim: sentence, Kind: KindVerified}
		// The rest of the sentence is a command's result, or no claim.
		if len(claim.Parse(sentence)) > len(parts) {
			found.Claim = parts[0]
		}
		if f.lastCheck != nil {
			found.By = f.checks[len(f.checks)-1].Run
		}
		f.claims = append(f.claims, found)
		isClaimed[found.Claim] = true
	}
}
