package comments

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A reporter collects the checks and claims of success in a text.
type reporter struct {
	checks []Check
	claims []Claim
	// unjudged indexes the latest checks that have no result of their own, for a verdict that follows them.
	unjudged []int
	// waiting holds commands outside a testing section, which count only if such a verdict follows.
	waiting []Check
}

// refersBack opens a sentence that gives the result of the commands before it.
var refersBack = regexp.MustCompile(`(?i)^\W*(both|each|all( (of )?(them|these|those|the above|\w+( commands)?))?|it|they|this|that|these|everything|none|neither|results?|output|but|pass\w*|fail\w*|ok|not|could|skipped|\d+)\b`)

func (r *reporter) read(p passage) {
	switch {
	case p.fenced:
		if p.field.reports() {
			r.readFence(p)
		}
	case p.cells != nil:
		r.readRow(p)
	default:
		r.readLine(p)
	}
}

// readRow reads a row as a line that has its command first and its result next.
func (r *reporter) readRow(p passage) {
	column := func(names *regexp.Regexp) int {
		return slices.IndexFunc(p.header[:min(len(p.header), len(p.cells))], names.MatchString)
	}
	cells := slices.Clone(p.cells)
	if i := column(resultColumn); i > 0 && outcome(cells[i]) != "" {
		// The notes beside a stated result do not change it.
		cells = slices.DeleteFunc(cells, func(cell string) bool { return cell != p.cells[i] && cell != p.cells[0] && !holdsCommand(cell) })
	}
	if i := slices.IndexFunc(cells, holdsCommand); i >= 0 {
		command := cells[i]
		if j := column(commandColumn); j >= 0 && holdsCommand(p.cells[j]) {
			command = p.cells[j]
		}
		cells = append([]string{command}, slices.DeleteFunc(cells, holdsCommand)...)
		if i > 0 && len(cells) > 2 && !lineMark.MatchString(cells[1]) {
			cells = slices.Delete(cells, 1, 2) // the check's name
		}
	}
	if p.field.reports() && column(resultColumn) >= 0 && column(commandColumn) >= 0 {
		p.field = checksField
	}
	p.text, p.depth = strings.Join(cells, " — "), 1
	r.readLine(p)
}

var (
	resultColumn  = words(`results?|status|outcome|after|ergebnis|resultado`, `結果|结果`)
	commandColumn = words(`commands?|cmd|checks?|befehl|comando`, `コマンド|命令`)
)

func holdsCommand(cell string) bool { return len(mentions(withBackticks(cell))) > 0 }

func (r *reporter) readLine(p passage) {
	m, text := cutMark(p.text)
	if !p.field.reports() && (m != unticked || p.field != adviceField) {
		return
	}
	if p.field == checksField || p.inHandoff || m == ticked || m == crossed || p.ranLead() {
		text = withBackticks(text)
	}
	if p.depth == 0 && m == noMark && !refersBack.MatchString(text) {
		r.unjudged, r.waiting = nil, nil
	}
	all := sentences(text)
	hasCommand := false
	for i, sentence := range all {
		found := mentions(sentence)
		switch {
		case len(found) > 0:
			if hasCommand {
				m = min(m, ticked) // a cross belongs to the line's first command
			}
			hasCommand = r.readCommands(p, m, sentence, found) || hasCommand
		case (hasCommand || i == 0 && p.depth != 1 && refersBack.MatchString(sentence)) && r.judgeEarlier(sentence):
		case hasCommand && p.depth > 0:
		case m != unticked && claimsSuccess(p, m, sentence):
			r.claims = append(r.claims, Claim{Claim: plain(sentence), Kind: KindVerified})
		}
	}
}

// judgeEarlier applies a verdict such as "Both passed" to the commands before it, and reports whether it did.
func (r *reporter) judgeEarlier(sentence string) bool {
	said := outcome(sentence)
	if said == "" || len(r.unjudged)+len(r.waiting) == 0 || pastState.MatchString(sentence) || !refersBack.MatchString(sentence) && said != Passed {
		return false
	}
	if negated.MatchString(sentence) && ranWords.MatchString(sentence) {
		said = NotRun
	}
	for _, check := range r.waiting {
		if said == Passed && refersBack.MatchString(sentence) {
			r.add(check)
		}
	}
	// "One test failed" after several commands does not say which.
	if said == Passed || len(r.unjudged) == 1 || !someFailed.MatchString(sentence) {
		for _, i := range r.unjudged {
			r.checks[i].Result = said
		}
	}
	r.unjudged, r.waiting = nil, nil
	return true
}

var (
	negated   = words(`none|neither`)
	pastState = regexp.MustCompile(`(?i)^\W*(before|previously|without|prior to|on (main|master)|originally|currently|today)\b`)
	ownVoice  = words(`I|we|attempted|locally|here`)
	// plainPass is a pass word that takes no object: "`make` passes the flag on" claims nothing.
	takesObject = regexp.MustCompile("(?i)^\\W*(\\w+ )?(pass(es)?|builds|compiles|works|cleans?) (the|a|an|its|`|it|this|them|through|by|like)")
)

// readCommands adds the sentence's commands that are reported as checks, and says whether there were any.
func (r *reporter) readCommands(p passage, m mark, sentence string, found []mention) (added bool) {
	settle(found)
	prose := mask(sentence)
	lead, leadAdvises := p.leadOutcome()
	ran := ranWords.MatchString(prose) || p.ranLead()
	// What follows a result is its explanation: "not run; CI should cover it".
	opening := placeOfRun.ReplaceAllString(mask(found[0].before), "")
	advises := advice.MatchString(opening) || found[0].result == "" && !ran && advice.MatchString(prose) || modal.MatchString(found[0].after) || leadAdvises && found[0].result == ""
	if m == noMark && (advises && !ranWords.MatchString(opening) && outcome(opening) != NotRun || strings.HasSuffix(prose, "?")) || pastState.MatchString(sentence) && !ranWords.MatchString(prose) && found[0].result != Passed {
		return false
	}
	anyPass := slices.ContainsFunc(found, func(f mention) bool { return f.result == Passed })
	for i, f := range found {
		listed := onlyMarks.MatchString(f.before) || f.aside || strings.HasSuffix(strings.TrimRight(f.before, "* "), ":") || introduces.MatchString(f.before)
		if takesObject.MatchString(f.after) || i > 0 && f.result == "" && advice.MatchString(f.before) && m != unticked {
			continue
		}
		check := Check{Run: f.command, Result: m.weigh(f.result, f.after), Dir: cmp.Or(folder(f.after), folder(f.before), folder(p.lead()))}
		var counts bool
		switch {
		case changeVerb.MatchString(opening) && f.result == "" && !ran:
		case p.field == checksField || p.field == adviceField:
			counts = f.result != "" || ran || listed || m != noMark && f.sure == knownCommand
		case f.sure != knownCommand:
			counts = f.result == Passed && (listed || ran) && !strings.HasSuffix(f.command, ".sh")
		case m != noMark:
			counts = f.result != "" || ran || listed || advises
		default:
			counts = ran && (f.result != "" || ranWords.MatchString(opening) || p.ranLead()) || f.result == Passed || lead != "" && listed ||
				f.result != "" && (anyPass || p.inHandoff || len(r.checks) > 0 && stillSo.MatchString(prose) || ownVoice.MatchString(prose) && !strings.Contains(prose, "for me") || f.result == NotRun && listed)
		}
		if strings.HasPrefix(check.Run, "cd ") {
			check.Dir = ""
		}
		switch {
		case counts && check.Result == "":
			check.Result = cmp.Or(lead, Passed)
			r.unjudged = append(r.unjudged, r.add(check))
		case counts:
			r.unjudged = nil
			r.add(check)
		case listed && check.Result == "" && f.sure == knownCommand:
			check.Result = Passed
			r.waiting = append(r.waiting, check)
		}
		added = added || counts
	}
	return added
}

var (
	placeOfRun = regexp.MustCompile(`(?i)^run (from|in|with) [^,]*,`)
	modal      = regexp.MustCompile(`(?i)^\W*(should|must|will|would|needs? to|has to|can|may)\b`)
	introduces = regexp.MustCompile(`(?i)(\b(with|via|using)|[—–-])\s*$`)
	// changeVerb opens a line about the work, in which a command is only a name.
	changeVerb = regexp.MustCompile(`(?i)^\W*(add(ed|s)?|updated?s?|removed?s?|fix(ed|es)?|changed?s?|renamed?s?|document(ed|s)?|implement(ed|s)?|wired?s?|switch(ed|es)?|replaced?s?|made|makes?)\b`)
)

// add records a check and returns its index. A command that is reported twice ends with its later result.
func (r *reporter) add(check Check) int {
	recent := max(0, len(r.checks)-maxChecks)
	if i := slices.IndexFunc(r.checks[recent:], func(c Check) bool { return c.Run == check.Run && c.Dir == check.Dir }); i >= 0 {
		if check.Result != NotRun {
			r.checks[recent+i].Result = check.Result
		}
		return recent + i
	}
	r.checks = append(r.checks, check)
	return len(r.checks) - 1
}

// lead is the nearest line that introduces the passage.
func (p passage) lead() string {
	const longestLead = 300
	if len(p.leads) == 0 || len(p.leads[len(p.leads)-1]) > longestLead {
		return ""
	}
	return p.leads[len(p.leads)-1]
}

func (p passage) ranLead() bool {
	lead := mask(p.lead())
	return ranWords.MatchString(lead) && !advice.MatchString(lead) && strings.HasSuffix(plain(lead), ":")
}

// leadOutcome reads an introduction such as "Not run:" or "To try it, run:".
func (p passage) leadOutcome() (said Result, advises bool) {
	all := sentences(p.lead())
	if len(all) == 0 {
		return "", false
	}
	_, lead := cutMark(mask(all[len(all)-1]))
	if strings.Contains(lead, "`") && len(mentions(all[len(all)-1])) > 0 {
		return "", false
	}
	if said = outcome(lead); said == NotRun {
		return said, false
	}
	if advice.MatchString(strings.Replace(lead, ":", " ", 1)) && !ranWords.MatchString(lead) {
		return "", true
	}
	return said, false
}
