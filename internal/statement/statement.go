// Package statement reads what a sentence says about a change, in a form that git can confirm or contradict.
// It judges nothing, and does no I/O.
//
// A misreading blocks honest work, so a sentence counts only if a rule (rules.go) matches a whole clause of it,
// and every subject in that clause is understood (subject.go).
package statement

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Kind is what a statement says about its subjects.
type Kind int

// The kinds.
const (
	// Unchecked is recognised as a statement, but nothing here can check it, as with "no change in behaviour".
	Unchecked Kind = iota
	// Only says that nothing but the subjects changed, Unchanged that they did not, and Changed that they did.
	Only
	Unchanged
	Changed
	// NoneAdded, NoneRemoved and NoneSkipped leave other changes to the subjects open.
	NoneAdded
	NoneRemoved
	NoneSkipped
	// Added says that there are new tests, and FileCount how many files changed.
	Added
	FileCount
)

// A Statement is one thing that a sentence says about the change.
type Statement struct {
	Kind     Kind
	Subjects []Subject
	// Count is the number of tests or files, or 0.
	Count int
	// Suite is the slower suite that new tests are said to be in, and Names the code that they are said to be for.
	Suite string
	Names []string
	// IsLoose is set if the words may mean something that git does not show, as "no migration is needed" does.
	// Git can then contradict the statement, but not confirm it.
	IsLoose bool
}

// A Clause is a part of a sentence that makes statements.
type Clause struct {
	Text       string
	Statements []Statement
	// IsWeakened is set if the rest of the sentence keeps it from being checked.
	IsWeakened bool
}

// IsAboutWhole reports whether a statement is true or false only of the whole change, as "docs only" is.
func (s Statement) IsAboutWhole() bool { return s.Kind != Added && s.Kind != Changed }

const maxBytes = 1000

var (
	mayState = regexp.MustCompile(`(?i)\b(no|not|only|just|none|nothing|without|zero|` +
		`add\w*|new|wrote|include[sd]|including|` +
		`unchanged|untouched|unmodified|intact|same|updated|modified|edited|changed|touched|created|deleted|removed|` +
		`confined|limited|purely|alone|preserved|retained|left|single|one-file)\b|n't`)
	enclosed = regexp.MustCompile("`[^`]+`|" + `\([^()]*\)`)
	// hardBreak ends a clause for certain, and softBreak may only go on with a list.
	hardBreak = regexp.MustCompile(`[;.!]\s+|\s+[—–-]\s+|—|:\s+|,? (?:so|because|since|as this is) `)
	softBreak = regexp.MustCompile(`(?i),\s+(?:and\s+|or\s+)?|\s+and\s+`)
	// listFollows is a colon that ends no clause.
	listFollows = regexp.MustCompile(`(?i)\bchanged: |: none\W*$`)
	// hasException takes back part of what was said, and isSupposed never said it.
	hasException = regexp.MustCompile(`(?i)\b(except|apart from|aside from|other than|besides|beyond|` +
		`otherwise|other|but|` +
		`outside|further|else|unless|save for|additional)\b`)
	isSupposed = regexp.MustCompile(`(?i)\?\W*$|\b(if|when|whenever|would|should|could|might|must|please|` +
		`where applicable|previously|originally|follow-?up|todo|first commit|last commit|this commit|second commit)\b`)
)

// MayState is a quick test that is false for most sentences that make no statement.
func MayState(sentence string) bool {
	return len(sentence) <= maxBytes && mayState.MatchString(sentence)
}

// Parse returns the clauses of a sentence that say something about the change.
func Parse(sentence string) (clauses []Clause) {
	if !MayState(sentence) {
		return nil
	}
	masked := enclosed.ReplaceAllStringFunc(sentence, func(match string) string { return strings.Repeat("x", len(match)) })
	masked = listFollows.ReplaceAllStringFunc(masked, func(match string) string {
		return strings.Replace(match, ":", " ", 1)
	})
	if isSupposed.MatchString(codeSpan.ReplaceAllString(sentence, "")) {
		return nil
	}
	from := 0
	for _, at := range append(hardBreak.FindAllStringIndex(masked, -1), []int{len(sentence), len(sentence)}) {
		clauses = append(clauses, parseList(sentence[from:at[0]], masked[from:at[0]])...)
		from = at[1]
	}
	for _, aside := range enclosed.FindAllString(sentence, -1) {
		if strings.HasPrefix(aside, "(") {
			clauses = append(clauses, Parse(aside[1:len(aside)-1])...)
		}
	}
	if hasException.MatchString(withoutClauses(sentence, clauses)) {
		for i := range clauses {
			clauses[i].weaken(Statement.IsAboutWhole)
		}
	}
	return clauses
}

// parseList cuts a text at commas and "and". From each cut, it takes the longest stretch that is a statement.
func parseList(text, masked string) (clauses []Clause) {
	const maxCuts = 12
	cuts := append(softBreak.FindAllStringIndex(masked, maxCuts), []int{len(text), len(text)})
	from := 0
	for first := 0; first < len(cuts); first++ {
		for last := len(cuts) - 1; last >= first; last-- {
			clause := strings.TrimSpace(text[from:cuts[last][0]])
			statements := parseClause(clause)
			if statements == nil {
				continue
			}
			// "Only a.go and its callers changed" must not be read as far as "only a.go".
			found := Clause{Text: clause, Statements: statements}
			if last < len(cuts)-1 && !startsClause.MatchString(text[cuts[last][1]:]) {
				found.weaken(func(s Statement) bool { return s.Kind == Only })
			}
			clauses = append(clauses, found)
			first = last
			break
		}
		from = cuts[first][1]
	}
	return clauses
}

var startsClause = regexp.MustCompile(`(?i)^(no|nothing|none|with|all|it|there|I|we|` +
	`(the )?(\w+ )?(tests?|lint|build) \w+)\b`)

// withoutClauses is what a sentence says beside its statements.
func withoutClauses(sentence string, clauses []Clause) string {
	for _, clause := range clauses {
		sentence = strings.Replace(sentence, withoutAsides(clause.Text), "", 1)
	}
	return codeSpan.ReplaceAllString(sentence, "")
}

// weaken keeps the statements that the rest of the sentence may limit from being checked.
func (c *Clause) weaken(isLimited func(Statement) bool) {
	for i, s := range c.Statements {
		if isLimited(s) {
			c.Statements[i] = Statement{}
			c.IsWeakened = true
		}
	}
}

// IsCheckable reports whether a text is all statements, of which git can tell something.
func IsCheckable(text string) bool {
	isOpaque := func(s Statement) bool {
		return s.Kind == Unchecked || slices.ContainsFunc(s.Subjects, func(s Subject) bool { return s.Class == Opaque })
	}
	hasOpaque := func(c Clause) bool { return slices.ContainsFunc(c.Statements, isOpaque) }
	return IsWhole(text) && !slices.ContainsFunc(Parse(text), hasOpaque)
}

// IsWhole reports whether a text makes statements and says nothing else.
func IsWhole(text string) bool {
	clauses := Parse(text)
	for _, clause := range clauses {
		text = strings.Replace(text, clause.Text, "", 1)
	}
	return len(clauses) > 0 && strings.Trim(softBreak.ReplaceAllString(text, ""), " .,;:()—–-") == ""
}
