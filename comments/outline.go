package comments

import (
	"slices"
	"strings"
)

// A scope is the reach of a heading, a label or a line that introduces a list.
type scope struct {
	// rank is a heading's level; labels come below headings, and list items below labels.
	rank  int
	field field
	lead  string
	// used is set once a list, table or fence has followed.
	used bool
}

const (
	labelRank = 7
	leadRank  = 8
)

// contractLabel marks a handoff that has no title.
var contractLabel = words(`handoff id|(sending|receiving) agent`)

// An outliner gives each passage the field that the headings and labels around it name.
type outliner struct {
	open        []scope
	inHandoff   bool
	awaitsValue bool
	out         []passage
}

func outline(passages []passage) []passage {
	var o outliner
	for _, p := range passages {
		switch {
		case p.rule:
			o.closeFrom(labelRank)
		case p.cells != nil:
			o.row(p)
		case p.fenced:
			o.closeFrom(leadRank + 1 + p.depth)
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

func (o *outliner) current() field {
	current := noField
	for _, s := range o.open {
		// Whatever stands under these is not about this work, however it is labelled.
		if s.field == historyField || s.field == adviceField {
			return s.field
		}
		if s.field != noField {
			current = s.field
		}
	}
	return current
}

func (o *outliner) line(p passage) {
	label, rest, labelled := p.label()
	// What directly follows a field's name is its value, even if it is one word such as "Blocked".
	if labelled && o.awaitsValue && label == p.text && p.heading == 0 {
		labelled = false
	}
	named := noField
	if labelled {
		named = fieldNamed(label)
	}
	if p.depth > 0 && !o.admits(p, named) {
		named = noField
	}
	rank := leadRank + p.depth
	switch {
	case p.heading > 0:
		rank = p.heading
	case p.depth > 0:
	case named != noField || labelled && rest == "" && o.endsLabel(p):
		rank = labelRank
	case len(o.open) > 0:
		// A paragraph after a label's list is no longer part of it.
		if i := slices.IndexFunc(o.open, func(s scope) bool { return s.rank == labelRank }); i >= 0 && o.open[i].used && (o.open[i].field != checksField || labelled && rest != "") {
			o.closeFrom(labelRank)
		}
	}
	o.closeFrom(rank)
	o.awaitsValue = named != noField && named != titleField && named != "authority" && rest == ""
	o.inHandoff = o.inHandoff || (named == titleField || named != noField && contractLabel.MatchString(label)) && o.current() != historyField
	lead := p.text
	switch {
	case named == noField && p.heading == 0:
		o.emit(p, noField)
	case rest != "":
		// The words of a label such as "Not run:" or "Tests passed:" bear on the rest.
		if named != checksField && named != forbiddenField {
			p.text = rest
		}
		o.emit(p, named)
		if p.heading == 0 && p.depth == 0 && !strings.HasSuffix(rest, ":") && named != checksField && named != titleField {
			return
		}
	}
	if p.heading > 0 || p.depth > 0 || named != noField || labelled && rest == "" || strings.HasSuffix(plain(lead), ":") {
		o.open = append(o.open, scope{rank: rank, field: named, lead: lead})
	}
}

// admits keeps an item of a list of blockers or prohibitions in that list: "Owner: choose the quota" names no owner.
func (o *outliner) admits(p passage, named field) bool {
	parent := noField
	for _, s := range o.open {
		if s.rank < leadRank+p.depth && s.field != noField {
			parent = s.field
		}
	}
	related := []field{"blockers", "human", forbiddenField, "needs_approval", "allowed", "risks", "open_questions", "assumptions"}
	return !slices.Contains(related[:3], parent) || slices.Contains(related, named)
}

// endsLabel reports whether an unknown label takes the place of the one before, rather than introducing a part of it.
func (o *outliner) endsLabel(p passage) bool {
	return o.current() != checksField || !strings.HasSuffix(plain(p.text), ":")
}

// row reads a two-column table of fields as labels, and passes any other row on.
func (o *outliner) row(p passage) {
	o.closeFrom(leadRank + 1 + p.depth)
	if named := fieldNamed(p.cells[0]); len(p.cells) == 2 && named != noField && (o.current() == titleField || o.current() == noField) && named != checksField {
		o.emit(passage{text: p.cells[1], depth: 1}, named)
		return
	}
	o.emit(p, noField)
}

func (o *outliner) emit(p passage, named field) {
	p.field, p.inHandoff, o.awaitsValue = o.current(), o.inHandoff, false
	// A list item that mentions tests stays what its list is: a prohibition, a plan or a criterion.
	keeps := p.field == historyField || p.field == adviceField || named == checksField && p.depth > 0 && !p.field.reports()
	if named != noField && !keeps {
		p.field = named
	}
	for i := range o.open {
		p.leads = append(p.leads, o.open[i].lead)
		o.open[i].used = o.open[i].used || p.depth > 0 || p.fenced || p.cells != nil
	}
	o.out = append(o.out, p)
}

// reports says whether text in this field can tell of work that was done.
func (f field) reports() bool {
	return slices.Contains([]field{noField, titleField, checksField, "brief", "completed", "status", "claims", "repository", "context"}, f)
}
