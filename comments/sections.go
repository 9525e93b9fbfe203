package comments

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/shell"
)

const maxChecks = 20

var (
	nothing = regexp.MustCompile(`(?i)^[^\pL\d]*((none|nothing|n/?a|nil|tbd|no|keine|ninguno|aucun)( (known|open|yet|so far|identified|found|at (present|this time)|currently|right now|outstanding|blocking|blockers?|issues|risks|needed|required))*([.,;:_*)]|\s+[(—–-]|$)|特?に?なし|无$|$)|` +
		`^(<[^<>]*>|\[[^\[\]]*\]|\{\{.*\}\}|_?(describe|list|fill in) [^_]*_)$`)
	// handsOver is how a paragraph of clauses says that it is a handoff.
	handsOver  = words(`handing (this |it )?(over|off|back)|hand-?off to|handing to|passing (the baton|this (on|over|to))|over to (the|you)`)
	nextClause = regexp.MustCompile(`(?i)^(?:the )?next(?: action| step| up)?(?::| is(?: to)?)\s+(.*)`)
	needsHuman = words(`human|humans|maintainers?|(repo(sitory)?|product|code|project|the|an?) owners?|owner (decision|must|has)|a person|someone|somebody|sign-?off|an? admin\w*|mensch\pL*`, `人間|人工|要人`)
	noHuman    = words(`(no|not|without)( need| needs)?( a| for a)? human|needs?.human:? (no|false)`)
	asksHuman  = words(`blocker|blocked|needs?|requires?|waiting|must|has to|have to`)
)

// A composer builds a handoff from Markdown that has no block.
type composer struct {
	Handoff
	reporter
	// fields counts the passages that gave one of the handoff's own fields.
	fields int
}

// compose reads the sections and report forms. It returns nil if the text reports nothing.
func compose(doc document) (*Handoff, error) {
	passages := outline(doc.passages())
	if unfilled(passages) || byBot.MatchString(passages[len(passages)-1].text) {
		return nil, nil
	}
	c := composer{Handoff: Handoff{Form: FormReport, Status: StatusDone}}
	if slices.ContainsFunc(passages, func(p passage) bool { return p.inHandoff || p.handsOver() }) {
		c.Form = FormSections
	}
	for _, p := range passages {
		c.readPassage(p)
	}
	c.Verification, c.Claims = c.checks, append(c.claims, c.Claims...)
	reports := len(c.Verification)+len(c.claims) > 0
	if !reports && (c.fields == 0 || c.Form == FormReport && (len(c.Authority.Forbidden) == 0 || strings.HasPrefix(passages[0].text, "@"))) {
		return nil, nil
	}
	if len(c.Verification) > maxChecks {
		c.Verification = slices.DeleteFunc(c.Verification, func(check Check) bool { return shell.PurposeOf(check.Run) == shell.Looks })
	}
	switch {
	case len(c.Verification) > maxChecks:
		return nil, &Error{Line: 1, Cause: "more than 20 checks are listed; list fewer, or join some with &&", Form: c.Form}
	case len(c.Authority.Allowed)+len(c.Authority.Forbidden)+len(c.Authority.NeedsApproval)+len(c.Next.Allowed) > maxGlobs:
		return nil, &Error{Line: 1, Cause: "more than 200 actions are listed", Form: c.Form}
	case len(c.Verification) == 0:
		c.Brief = cmp.Or(c.Brief, c.Objective, plain(cmp.Or(passages[0].text, passages[0].rowText())))
	}
	return &c.Handoff, nil
}

// unfilled reports whether the text is a template to which the author added nothing.
func unfilled(passages []passage) bool {
	const fewWords = 3
	return !slices.ContainsFunc(passages, func(p passage) bool {
		if m, _ := cutMark(p.text); m == unticked {
			return !isChecklist.MatchString(p.lead())
		}
		boilerplate := len(strings.Fields(p.text)) < fewWords && !strings.Contains(p.text, "`") || pleads.MatchString(p.text)
		return p.field == checksField || p.inHandoff || p.cells != nil || !boilerplate
	})
}

var (
	pleads = regexp.MustCompile(`(?i)^\W*(please|thanks? (you )?for|describe|provide|before (submitting|opening))\b`)
	// byBot is how status bots sign their comments.
	byBot = regexp.MustCompile(`(?i)\b(posted automatically|automated (comment|message)|this comment (is|was|has been|will be|gets|updates)( \w+)? (updated|refreshed|generated|on|with|automatically)|by github-actions)\b`)
)

// looseClauses returns the clauses of a paragraph that has several and stands under no field of its own.
func (p passage) looseClauses() []string {
	if p.fenced || p.depth > 0 || p.field != noField && p.field != titleField && p.field != checksField && p.field != "branch" {
		return nil
	}
	if all := clauses(p.text); len(all) >= 3 {
		return all
	}
	return nil
}

// handsOver reports whether the passage is a whole handoff in one paragraph.
func (p passage) handsOver() bool {
	all := p.looseClauses()
	return all != nil && (p.field == titleField || handsOver.MatchString(all[0]) ||
		slices.ContainsFunc(all, nextClause.MatchString) && (branchIs.MatchString(p.text) || p.field == "branch" || strings.Count(p.text, "; ") >= 3))
}

// isClauses also takes a paragraph that reports a pass and lays down a rule, though that alone does not make it a handoff.
func (p passage) isClauses() bool {
	all := p.looseClauses()
	return p.handsOver() || slices.ContainsFunc(all, prohibition.MatchString) && slices.ContainsFunc(all, func(clause string) bool {
		return saysPassed.MatchString(clause) && !advice.MatchString(mask(clause))
	})
}

func (c *composer) readPassage(p passage) {
	if p.isClauses() {
		c.readClauses(p)
		return
	}
	c.read(p)
	switch {
	case p.fenced:
		return
	case p.cells != nil:
		p.text = p.rowText()
	}
	if c.Form != FormSections || p.field == historyField || p.field == noField {
		c.set(p)
		return
	}
	// A line may go on with another field: "Blockers: none. Risk: …".
	var said []string
	for i, sentence := range sentences(p.text) {
		if label, rest, ok := (passage{text: sentence, depth: 1}).label(); i > 0 && ok && rest != "" && fieldNamed(label) != noField {
			p.text = strings.Join(said, " ")
			c.set(p)
			p, said, sentence = passage{field: fieldNamed(label)}, nil, rest
		}
		said = append(said, sentence)
	}
	p.text = strings.Join(said, " ")
	c.set(p)
}

// readClauses gives each clause the field that it names or that its wording shows.
func (c *composer) readClauses(p passage) {
	for i, clause := range clauses(p.text) {
		part := passage{text: clause, inHandoff: true}
		label, rest, labelled := passage{text: clause, depth: 1}.label()
		switch next := nextClause.FindStringSubmatch(clause); {
		case i == 0 && p.field == "branch":
			part.field = p.field
		case next != nil:
			part.field, part.text = "next", next[1]
		case labelled && rest != "" && fieldNamed(label) != noField && fieldNamed(label) != checksField:
			part.field, part.text = fieldNamed(label), rest
		case prohibition.MatchString(clause) || keeps.MatchString(clause):
			part.field = "constraints"
		case blockedOn.MatchString(clause) || needsHuman.MatchString(clause) && asksHuman.MatchString(clause):
			part.field = "blockers"
		}
		checks, claims := len(c.checks), len(c.claims)
		located := c.locate(part)
		if len(mentions(withBackticks(clause))) > 0 || part.field != noField {
			c.read(part)
		} else {
			for _, piece := range splitAt(clause, maskAsides(clause), comma) {
				if c.read(passage{text: piece, inHandoff: true}); outcome(piece) == NotRun {
					c.Omitted = append(c.Omitted, plain(piece))
				}
			}
		}
		if part.field == noField && !located && checks == len(c.checks) && claims == len(c.claims) && outcome(clause) != NotRun && !handsOver.MatchString(clause) {
			part.field = "completed"
		}
		c.set(part)
	}
}

var blockedOn = regexp.MustCompile(`(?i)^(\w+ )?(blocked|blockers?)\b`)

// rowText reads a row of a table that is not of checks as a line.
func (p passage) rowText() string {
	if p.field != "performed" {
		return strings.Join(slices.DeleteFunc(slices.Clone(p.cells), func(cell string) bool { return cell == "" }), " — ")
	}
	if len(p.cells) == 2 && !yesOrNo.MatchString(p.cells[0]) {
		return p.cells[0] + ": " + p.cells[1]
	}
	var pairs []string
	for i, cell := range p.cells[:min(len(p.cells), len(p.header))] {
		pairs = append(pairs, p.header[i]+": "+cell)
	}
	return strings.Join(pairs, "; ")
}
