package comments

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/statement"
)

const (
	// A text with more than maxStatements is invalid. To leave some out would let the others hide a false one.
	maxStatements     = 1000
	tooManyStatements = "more than 1,000 statements are made about the change; make fewer"
	// maxSeparatedClaims bounds the work on a long text. Later claims stay claims, and so need evidence.
	maxSeparatedClaims = 200
)

// findStatements collects what the passages say about the change.
func (h *Handoff) findStatements(passages []passage) {
	var named namedFiles
	for _, p := range passages {
		m, text := cutMark(p.text)
		if p.subject {
			break // each message of a squashed series speaks only of its own commit
		}
		if p.fenced || m == unticked || m == crossed || !p.mayState() {
			continue
		}
		isAboutOnePart := p.isAboutOnePart()
		for _, sentence := range sentences(text) {
			if len(h.Statements) > maxStatements {
				return
			}
			if statement.MayState(sentence) {
				h.addStatements(named.complete(sentence), isAboutOnePart)
			}
			named.add(sentence, p.depth > 0)
		}
	}
}

// mayState leaves out rules, plans and history.
func (p passage) mayState() bool {
	return p.field.describesWork() || p.field.in("changed_files", "risks", "omitted")
}

// isAboutOnePart reports whether a passage stands under a file, a commit or a list item, and speaks only of that.
func (p passage) isAboutOnePart() bool {
	isUnderName := codeSpan.MatchString(p.intro()) || namesCommit.MatchString(p.intro())
	return p.depth > 1 || p.cells != nil || isUnderName || opensWithName.MatchString(p.text)
}

var namesCommit = words(`commit`)

var opensWithName = regexp.MustCompile("^\\W*`[^`]+`\\W*( [—–-] |:| \\()")

var remark = regexp.MustCompile(`,? (that|which) .*| \(.*`)

func (h *Handoff) addStatements(sentence string, isAboutOnePart bool) {
	for _, clause := range statement.Parse(plainText(sentence)) {
		isAboutWhole := slices.ContainsFunc(clause.Statements, statement.Statement.IsAboutWhole)
		found := Statement{Statement: clause.Text}
		// Git confirms "added a test", but not "that fails without the fix".
		if len(claim.AboutBase(clause.Text)) > 0 {
			found.Statement = remark.ReplaceAllString(clause.Text, "")
		}
		// An exception elsewhere in the sentence makes the clause say less than it would alone.
		if clause.IsWeakened {
			found.Statement = plainText(sentence)
		}
		if (!isAboutOnePart || !isAboutWhole) && !slices.Contains(h.Statements, found) {
			h.Statements = append(h.Statements, found)
		}
	}
}

// separateStatements moves the statements among the claims, and in a block's summary, to their own field.
func (h *Handoff) separateStatements() {
	var claims []Claim
	for i, c := range h.Claims {
		isRead := c.Kind == KindVerified && i < maxSeparatedClaims
		if isRead {
			h.addStatements(c.Claim, false)
		}
		if !isRead || !statement.IsCheckable(c.Claim) || len(claim.AboutBase(c.Claim))+len(claim.AboutCoverage(c.Claim)) > 0 {
			claims = append(claims, c)
		}
	}
	h.Claims = claims
	if h.Form == FormBlock {
		for _, text := range append([]string{h.Brief}, h.Completed...) {
			for _, sentence := range sentences(text) {
				h.addStatements(sentence, opensWithName.MatchString(sentence))
			}
		}
	}
}
