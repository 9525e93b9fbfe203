package comments

import (
	"cmp"
	"slices"
	"strings"
)

// A scope is a heading, a label or an introducing line that applies to the passages after it.
type scope struct {
	// rank orders scopes from the outside in: headings (1 to 6), labels, then introducing lines by list depth.
	// A new scope closes every scope of the same or a higher rank.
	rank  int
	field field
	intro string
	// used is set once a list, table or fence has followed.
	used bool
}

const (
	labelRank = 7
	introRank = 8
)

// contractLabel marks a handoff that has no title.
var contractLabel = words(`handoff id|(sending|receiving) agent`)

// An outliner gives each passage the field that the headings and labels around it name.
type outliner struct {
	open      []scope
	inHandoff bool
	section   int
	// expectsValue is set after a line that is only the name of a field.
	expectsValue bool
	out          []passage
}

// outline overwrites its argument, since no passage gives more than one.
func outline(passages []passage) []passage {
	o := outliner{out: passages[:0]}
	for _, p := range passages {
		if p.subject || p.heading > 0 {
			o.section++
		}
		switch {
		case p.subject:
			o.closeFrom(0)
			o.emit(p, noField)
		case p.rule:
			o.closeFrom(labelRank)
		case p.cells != nil:
			o.row(p)
		case p.fenced:
			o.closeFrom(introRank + 1 + p.depth)
			o.emit(p, noField)
		default:
			o.line(p)
		}
	}
	return o.out
}

func (o *outliner) closeFrom(rank int) {
	o.open = slices.DeleteFunc(o.open, func(s scope) bool { return s.rank >= rank })
}

// current returns the innermost field that is open.
func (o *outliner) current() field {
	current := noField
	for _, s := range o.open {
		if s.field.ignoresLabels() {
			return s.field
		}
		current = cmp.Or(s.field, current)
	}
	return current
}

// line handles a heading, a list item or a line of a paragraph.
func (o *outliner) line(p passage) {
	l := p.label()
	isHeading := p.heading > 0
	// The line after a field's name is its value, even if it looks like a label, such as "Blocked".
	if o.expectsValue && l.name == p.text && !isHeading {
		l = label{}
	}
	if p.depth > 0 && !o.mayRelabel(p, l.field) {
		l.field = noField
	}
	// "Gates: all 40 tests pass" reports on gates, where "Gates: `make test`" sets them.
	if l.field == "gates" && !o.inHandoff && givesVerdict(l.rest, noMark) {
		l.field = checksField
	}
	rank := o.closeScopesBefore(p, l)

	hasField := l.field != noField
	o.expectsValue = hasField && l.rest == "" && l.field != titleField && l.field != "authority"
	startsHandoff := l.field == titleField || (hasField && contractLabel.MatchString(l.name))
	if startsHandoff && o.current() != historyField {
		o.inHandoff = true
	}

	opensScope := isHeading || p.depth > 0
	next := scope{rank: rank, field: l.field, intro: p.text}
	switch {
	case !hasField && !isHeading:
		opensScope = opensScope || l.standsAlone() || endsInColon(p.text)
		o.emit(p, noField)
	case l.rest == "":
		opensScope = true
		// "All tests pass:" is a label and a claim at once.
		isClaim := givesVerdict(p.text, noMark) || byAuthor.MatchString(p.text)
		if l.field == checksField && isClaim && !isHeading {
			o.emit(p, l.field)
		}
	default:
		// Most labels that give a value apply to their own line only.
		opensScope = opensScope || strings.HasSuffix(l.rest, ":") || l.field == checksField || l.field == titleField
		// A label such as "Not run:" or "Do not edit:" changes the meaning of the rest, so it is kept.
		if l.field != checksField && l.field != forbiddenField {
			p.text = l.rest
		}
		o.emit(p, l.field)
	}
	if opensScope {
		o.open = append(o.open, next)
	}
}

// closeScopesBefore closes the scopes that a line ends, and returns the line's own rank.
func (o *outliner) closeScopesBefore(p passage, l label) int {
	// In a testing section, a line such as "Backend:" introduces a part of the section.
	introducesChecks := o.current() == checksField && endsInColon(p.text)
	rank := introRank
	switch {
	case p.heading > 0:
		rank = p.heading
	case p.depth > 0:
		rank = introRank + p.depth
	case l.field != noField, l.standsAlone() && !introducesChecks:
		rank = labelRank
	case o.endsLabelledList(l):
		o.closeFrom(labelRank)
	}
	o.closeFrom(rank)
	return rank
}

// endsLabelledList reports whether a paragraph comes after a label's list, and so is not under that label.
// After a list of checks, only a line with a label and a value of its own does.
func (o *outliner) endsLabelledList(l label) bool {
	i := slices.IndexFunc(o.open, func(s scope) bool { return s.rank == labelRank })
	if i < 0 || !o.open[i].used {
		return false
	}
	return o.open[i].field != checksField || l.rest != ""
}

// mayRelabel reports whether a list item's own label can move it to another field.
// In a list of blockers or prohibitions it mostly cannot: "Owner: choose the quota" names no owner.
func (o *outliner) mayRelabel(p passage, named field) bool {
	parent := noField
	for _, s := range o.open {
		if s.rank < introRank+p.depth {
			parent = cmp.Or(s.field, parent)
		}
	}
	if !parent.in("blockers", "human", forbiddenField) {
		return true
	}
	return named.in("blockers", "human", forbiddenField, "needs_approval", "allowed",
		"risks", "open_questions", "assumptions")
}

// row reads a two-column table of fields as labels, and passes any other row on.
func (o *outliner) row(p passage) {
	o.closeFrom(introRank + 1 + p.depth)
	named := fieldNamed(p.cells[0])
	if len(p.cells) == 2 && !named.in(noField, checksField) && o.current().in(noField, titleField) {
		o.emit(passage{text: p.cells[1], depth: 1}, named)
		return
	}
	o.emit(p, noField)
}

// emit outputs a passage with its field. named is the field of the passage's own label, if it has one.
func (o *outliner) emit(p passage, named field) {
	o.expectsValue = false
	p.field = o.current()
	p.inHandoff = o.inHandoff
	p.section = o.section
	// A list item that mentions tests stays what its list is: a prohibition, a plan or a criterion.
	onlyMentionsTests := named == checksField && p.depth > 0 && !p.field.describesWork()
	if named != noField && !p.field.ignoresLabels() && !onlyMentionsTests {
		p.field = named
	}
	for i := range o.open {
		p.above = o.open[i].intro
		if p.depth > 0 || p.fenced || p.cells != nil {
			o.open[i].used = true
		}
	}
	o.out = append(o.out, p)
}

// intro returns the nearest line that introduces the passage, unless it is too long to be an introduction.
func (p passage) intro() string {
	const maxIntroBytes = 300
	if len(p.above) > maxIntroBytes {
		return ""
	}
	return p.above
}
