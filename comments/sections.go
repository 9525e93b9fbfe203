package comments

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/statement"
)

const maxChecks = 20

var (
	saysNothing = regexp.MustCompile(`(?i)^[^\pL\d]*((none|nothing|n/?a|nil|tbd|no|keine|ninguno|` +
		`aucun)( (known|open|yet|so far|identified|found|at (present|this time)|currently|right now|outstanding|` +
		`blocking|blockers?|issues|risks|needed|required))*([.,;:_*)]|\s+[(—–-]|$)|特?に?なし|无$|$)|` +
		`^(<[^<>]*>|\[[^\[\]]*\]|\{\{.*\}\}|_?(describe|list|fill in) [^_]*_)$`)
	// handoffPhrase is how a paragraph of clauses says that it is a handoff.
	handoffPhrase = words(`handing (this |it )?(over|off|back)|hand-?off to|handing to|` +
		`passing (the baton|this (on|over|to))|over to (the|you)`)
	// mayHandOff has a part of each match of handoffPhrase and of nextClause.
	mayHandOff = regexp.MustCompile(`(?i)handing|hand-?off|passing|over to|next`)
	nextClause = regexp.MustCompile(`(?i)^(?:the )?next(?: action| step| up)?(?::| is(?: to)?)\s+(.*)`)
	needsHuman = words(`human|humans|maintainers?|(repo(sitory)?|product|code|project|the|an?) owners?|`+
		`owner (decision|must|has)|a person|someone|somebody|sign-?off|an? admin\w*|mensch\pL*`, `人間|人工|要人`)
	noHuman   = words(`(no|not|without)( need| needs)?( a| for a)? human|needs?.human:? (no|false)`)
	asksHuman = words(`blocker|blocked|needs?|requires?|waiting|must|has to|have to`)
)

// A builder builds a handoff from Markdown that has no block.
type builder struct {
	Handoff
	checkFinder
	// hasFields is set once a passage has given a field other than a check or a claim of success.
	hasFields bool
}

// readProse reads a text that has no block. It returns nil if the text is not a handoff.
func readProse(doc document) (*Handoff, error) {
	if doc.isFlattened {
		// The part that was not parsed may hold a handoff. A report would not count on a person's pull request.
		const cause = "the text has too many lists, list items and quotes: the limit is 40,000"
		return nil, &Error{Line: 1, Cause: cause, Form: FormSections}
	}
	passages := outline(doc.passages())
	if isEmptyTemplate(passages) || passages[len(passages)-1].isBotSignature() {
		return nil, nil
	}
	b := builder{Handoff: Handoff{Form: FormReport, Status: StatusDone}}
	if slices.ContainsFunc(passages, func(p passage) bool { return p.inHandoff || p.isWholeHandoff() }) {
		b.Form = FormSections
	}
	for _, p := range passages {
		b.readPassage(p)
		if b.isPastLimit() {
			return nil, b.limitError()
		}
	}
	b.findStatements(passages)
	if !b.foundHandoff(passages[0]) {
		return nil, nil
	}
	b.Verification = b.checks
	b.Claims = append(b.claims, b.Claims...)
	b.separateStatements()
	if len(b.Verification) > maxChecks {
		b.Verification = slices.DeleteFunc(b.Verification, Check.onlyShows)
	}
	if err := b.limitError(); err != nil {
		return nil, err
	}
	if len(b.Verification) == 0 {
		b.Brief = cmp.Or(b.Brief, b.Objective, plainText(cmp.Or(passages[0].text, passages[0].rowText())))
	}
	return &b.Handoff, nil
}

// limitError is nil if the handoff is within its limits.
func (b *builder) limitError() error {
	var cause string
	switch {
	case b.hasTooManyChecks():
		cause = "more than 20 checks are listed; list fewer, or join some with &&"
	case b.hasTooManyActions():
		cause = "more than 200 actions are listed"
	case len(b.Statements) > maxStatements:
		cause = tooManyStatements
	default:
		return nil
	}
	return &Error{Line: 1, Cause: cause, Form: b.Form}
}

func (b *builder) hasTooManyActions() bool {
	rules := &b.Authority.Rules
	return len(rules.Allowed)+len(rules.Forbidden)+len(rules.NeedsApproval)+len(b.Next.Allowed) > maxGlobs
}

// isPastLimit reports whether the text is an invalid handoff, whatever the rest of it says.
func (b *builder) isPastLimit() bool {
	return b.hasTooManyChecks() || (b.Form == FormSections && b.hasTooManyActions())
}

// foundHandoff reports whether the text said enough to count as a handoff.
func (b *builder) foundHandoff(first passage) bool {
	switch {
	case len(b.checks) > 0, len(b.claims) > 0:
		return true
	case len(b.Statements) > 0 && !strings.HasPrefix(first.text, "@"):
		return true
	case b.Form == FormSections:
		return b.hasFields
	}
	// A report with no result counts only if it forbids something, and is not a request such as "@agent, do not ...".
	return b.hasFields && len(b.Authority.Forbidden) > 0 && !strings.HasPrefix(first.text, "@")
}

// isEmptyTemplate reports whether the text is a template to which the author added nothing.
func isEmptyTemplate(passages []passage) bool {
	const fewWords = 2
	return !slices.ContainsFunc(passages, func(p passage) bool {
		if m, _ := cutMark(p.text); m == unticked {
			return !checklistWords.MatchString(p.intro())
		}
		isShort := hasAtMostWords(p.text, fewWords) && !strings.Contains(p.text, "`")
		saysSomething := isShort && (givesVerdict(p.text, noMark) || statement.IsWhole(p.text))
		boilerplate := (isShort && !saysSomething) || templateRequest.MatchString(p.text)
		return p.field == checksField || p.inHandoff || p.cells != nil || !boilerplate
	})
}

var (
	templateRequest = regexp.MustCompile(`(?i)^\W*(please|thanks? (you )?for|describe|provide|` +
		`before (submitting|opening))\b`)
	// botSignature is how status bots sign their comments.
	botSignature = regexp.MustCompile(`(?i)\b(posted automatically|automated (comment|message)|` +
		`this comment (is|was|has been|will be|gets|updates)( \w+)? (updated|refreshed|generated|on|with|` +
		`automatically)|by github-actions)\b`)
)

// isBotSignature is for the last passage. A long one, such as a log, may only happen to hold the words.
func (p passage) isBotSignature() bool {
	const maxSignatureBytes = 1000
	return len(p.text) <= maxSignatureBytes && botSignature.MatchString(p.text)
}

// unlabelledClauses returns the clauses of a paragraph that has several and stands under no field of its own.
func (p passage) unlabelledClauses() []string {
	if p.fenced || p.depth > 0 || !p.field.in(noField, titleField, checksField, "branch") {
		return nil
	}
	if all := clauses(p.text); len(all) >= 3 {
		return all
	}
	return nil
}

// isWholeHandoff reports whether the passage is a whole handoff in one paragraph.
func (p passage) isWholeHandoff() bool {
	if p.fenced || (p.field != titleField && !mayHandOff.MatchString(p.text)) {
		return false
	}
	all := p.unlabelledClauses()
	if all == nil {
		return false
	}
	if p.field == titleField || handoffPhrase.MatchString(all[0]) {
		return true
	}
	namesBranch := p.field == "branch" || branchPattern.MatchString(p.text)
	isTerse := strings.Count(p.text, "; ") >= 3
	return (namesBranch || isTerse) && slices.ContainsFunc(all, nextClause.MatchString)
}

// hasPassAndProhibition reports whether one paragraph both reports a pass and forbids something.
func (p passage) hasPassAndProhibition() bool {
	if p.fenced || !mayProhibit.MatchString(p.text) {
		return false
	}
	reportsPass := func(clause string) bool {
		return outcome(clause) == Passed && verdict.MatchString(clause) && !advice.MatchString(mask(clause))
	}
	all := p.unlabelledClauses()
	return slices.ContainsFunc(all, prohibition.MatchString) && slices.ContainsFunc(all, reportsPass)
}

func (b *builder) readPassage(p passage) {
	if (b.Form == FormSections && p.isWholeHandoff()) || p.hasPassAndProhibition() {
		for i, clause := range clauses(p.text) {
			if b.isPastLimit() {
				return
			}
			part := clauseAsPassage(clause)
			if i == 0 && p.field == "branch" {
				part = passage{text: clause, field: "branch", inHandoff: true}
			}
			b.readClause(part)
		}
		return
	}
	b.findChecks(p)
	if p.fenced {
		return
	}
	if p.cells != nil {
		p.text = p.rowText()
	}
	if b.Form != FormSections || p.field.in(historyField, noField) {
		b.set(p)
		return
	}
	// One line may hold several fields: "Blockers: none. Risk: …".
	var value []string
	for i, sentence := range sentences(p.text) {
		if l := markedLabel(sentence); i > 0 && l.givesValue() {
			p.text = strings.Join(value, " ")
			b.set(p)
			p = passage{field: l.field}
			value = append(value[:0], l.rest)
		} else {
			value = append(value, sentence)
		}
	}
	p.text = strings.Join(value, " ")
	b.set(p)
}

// clauseAsPassage gives a clause the field that its label names or that its wording shows.
func clauseAsPassage(clause string) passage {
	p := passage{text: clause, inHandoff: true}
	l := markedLabel(clause)
	switch next := nextClause.FindStringSubmatch(clause); {
	case next != nil:
		p.field = "next"
		p.text = next[1]
	case l.givesValue() && l.field != checksField:
		p.field = l.field
		p.text = l.rest
	case prohibition.MatchString(clause), keepRule.MatchString(clause):
		p.field = "constraints"
	case blockedOn.MatchString(clause), needsHuman.MatchString(clause) && asksHuman.MatchString(clause):
		p.field = "blockers"
	}
	return p
}

// readClause reads one clause of a paragraph. A clause that gives nothing else is completed work.
func (b *builder) readClause(p passage) {
	resultsBefore := len(b.checks) + len(b.claims)
	gaveLocation := b.readLocation(p)
	if p.field != noField || holdsCommand(p.text) {
		b.findChecks(p)
	} else {
		for _, piece := range split(p.text, comma) {
			b.findChecks(passage{text: piece, inHandoff: true})
			if outcome(piece) == NotRun {
				b.Omitted = append(b.Omitted, plainText(piece))
			}
		}
	}
	gaveResult := len(b.checks)+len(b.claims) > resultsBefore || outcome(p.text) == NotRun
	if p.field == noField && !gaveLocation && !gaveResult && !handoffPhrase.MatchString(p.text) {
		p.field = "completed"
	}
	b.set(p)
}

var blockedOn = regexp.MustCompile(`(?i)^(\w+ )?(blocked|blockers?)\b`)

// rowText reads a row of a table that is not of checks as a line.
func (p passage) rowText() string {
	if p.field != "performed" {
		return joinNonEmpty(p.cells, " — ")
	}
	if len(p.cells) == 2 && !yesOrNo.MatchString(p.cells[0]) {
		return p.cells[0] + ": " + p.cells[1]
	}
	var pairs []string
	for i, name := range p.columnNames() {
		pairs = append(pairs, name+": "+p.cells[i])
	}
	return strings.Join(pairs, "; ")
}
