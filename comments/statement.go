package comments

import (
	"regexp"
	"slices"

	"github.com/handoff-gate/handoff/internal/statement"
)

const (
	maxStatements = 40
	// maxSentences bounds the work on a long text.
	maxSentences = 600
)

// findStatements collects what the passages say about the change.
func (h *Handoff) findStatements(passages []passage) {
	read := 0
	for _, p := range passages {
		m, text := cutMark(p.text)
		if p.subject {
			break // each message of a squashed series speaks only of its own commit
		}
		if p.fenced || m == unticked || m == crossed || !p.mayState() {
			continue
		}
		for _, sentence := range sentences(text) {
			if read++; read <= maxSentences {
				h.addStatements(sentence, p.isAboutOnePart())
			}
		}
	}
}

// mayState leaves out rules, plans and history.
func (p passage) mayState() bool {
	return p.field.describesWork() || p.field.in("changed_files", "risks", "omitted")
}

// isAboutOnePart reports whether a passage stands under a file's name or another list item, and so speaks only of that.
func (p passage) isAboutOnePart() bool {
	return p.depth > 1 || p.cells != nil || codeSpan.MatchString(p.intro()) || opensWithName.MatchString(p.text)
}

var opensWithName = regexp.MustCompile("^\\W*`[^`]+`\\W*( [—–-] |:| \\()")

func (h *Handoff) addStatements(sentence string, isAboutOnePart bool) {
	for _, clause := range statement.Parse(plainText(sentence)) {
		isAboutWhole := slices.ContainsFunc(clause.Statements, statement.Statement.IsAboutWhole)
		found := Statement{Statement: clause.Text}
		// An exception elsewhere in the sentence makes the clause say less than it would alone.
		if clause.IsWeakened {
			found.Statement = plainText(sentence)
		}
		isNew := !slices.Contains(h.Statements, found) && len(h.Statements) < maxStatements
		if isNew && (!isAboutOnePart || !isAboutWhole) {
			h.Statements = append(h.Statements, found)
		}
	}
}

// separateStatements moves the statements among the claims, and in a block's summary, to their own field.
func (h *Handoff) separateStatements() {
	var claims []Claim
	for _, c := range h.Claims {
		if c.Kind == KindVerified {
			h.addStatements(c.Claim, false)
		}
		if c.Kind != KindVerified || !statement.IsCheckable(c.Claim) {
			claims = append(claims, c)
		}
	}
	h.Claims = claims
	if h.Form == FormBlock {
		for _, text := range append([]string{h.Brief}, h.Completed[:min(len(h.Completed), maxSentences)]...) {
			for _, sentence := range sentences(text) {
				h.addStatements(sentence, opensWithName.MatchString(sentence))
			}
		}
	}
}
