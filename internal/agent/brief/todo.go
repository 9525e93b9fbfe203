package brief

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// toDoName is what authors call the work that they have left.
const toDoName = `(?:what(?:'s|’s| is) )?(?:(?:still|left|yet) (?:to[ -]?do|to be done|missing|open|needed)|` +
	`to[ -]?dos?(?: list)?|(?:remaining|outstanding|unfinished|pending)(?: (?:work|tasks?|items?|steps?))?|` +
	`(?:work|tasks?) (?:left|remaining)|what(?:'s|’s| is) (?:left|missing|not done|remaining)|what remains|` +
	`open (?:tasks|items|work)|still (?:outstanding|pending|remaining|needs? (?:doing|work|to be done))|` +
	`not (?:yet )?(?:done|implemented|finished)(?: yet)?)` +
	`(?: ?(?:/|&|and) ?[\pL -]{1,30})?` +
	`(?: (?:before|for|in|on) [\pL ]{1,30}| ?\([^()]*\))?`

var (
	// toDoLabel matches that name alone, or before a colon and the first item.
	toDoLabel = regexp.MustCompile(`(?i)^[^\pL]*` + toDoName + `[*_ ]*(?:$|:[*_ ]*(.*))`)
	// toDoSentence matches it later in a paragraph.
	toDoSentence = regexp.MustCompile(`(?i)[.;!] [*_]*` + toDoName + `[*_]*:[*_ ]*(.*)`)
	noWork       = regexp.MustCompile(`(?i)^(\W*(none|nothing( left| else)?|n/?a)\W*([.;,—–] .*)?|~~.*~~\W*|)$`)
	// choice is a template's heading over boxes of which only one is meant to be ticked.
	choice = regexp.MustCompile(`(?i)^\W*((pr |change )?types?|(types?|kinds?) of .*|what (type|kind) of .*)\W*$`)
)

// A task is something that a text says is not done.
type task struct {
	text string
	// under is the heading of an unticked box that stands outside a list of things to do.
	under string
}

// A toDoList is the part of a text that follows a label such as "Still to do".
type toDoList struct {
	label   passage
	started bool
}

// holds reports whether a later passage still belongs to the list.
func (l *toDoList) holds(p passage) bool {
	switch {
	case p.heading > 0:
		return l.label.heading > 0 && p.heading > l.label.heading
	case l.label.depth > 0:
		return p.depth > l.label.depth
	case p.depth > 0 || !l.started:
		return true
	}
	return l.label.heading > 0 && introduces(p)
}

func introduces(p passage) bool {
	return p.heading > 0 || strings.HasSuffix(strings.TrimRight(p.text, "*_"), ":")
}

// tasks lists what stands under a label such as "Still to do", and then the other unticked boxes.
func tasks(markdown string) []task {
	var listed, boxes []task
	var open *toDoList
	heading := ""
	for _, p := range passages(markdown) {
		if open != nil && !open.holds(p) {
			open = nil
		}
		if p.heading > 0 || (p.depth == 0 && introduces(p)) {
			heading = strings.Trim(p.text, "*_: ")
		}
		first, isLabel := cutToDoLabel(p)
		switch {
		case p.box == ticked:
		case open != nil && !isLabel:
			if p.depth > 0 || !introduces(p) {
				listed = append(listed, task{text: p.text})
			}
		case isLabel:
			listed = append(listed, task{text: first})
			if open == nil {
				open = &toDoList{label: p, started: first != ""}
			}
			continue
		case p.box == unticked && !choice.MatchString(heading):
			boxes = append(boxes, task{text: p.text, under: heading})
		}
		if open != nil {
			open.started = p.heading == 0
		}
	}
	return slices.DeleteFunc(append(listed, boxes...), func(t task) bool { return noWork.MatchString(t.text) })
}

// cutToDoLabel reports whether a passage names the work that is left, and returns what follows that name.
func cutToDoLabel(p passage) (rest string, found bool) {
	m := toDoLabel.FindStringSubmatch(p.text)
	if m == nil {
		m = toDoSentence.FindStringSubmatch(p.text)
	}
	if m == nil {
		return "", false
	}
	return m[1], true
}

// stillToDo reads the tasks of a text, which where names for the reader.
func stillToDo(where, markdown string) part {
	all := tasks(markdown)
	lines := firstOf(all, maxListed, where, func(t task) string {
		return excerpt(t.text, shortText) + " (" + where + after(", unticked under ", excerpt(t.under, shortText)) + ")"
	})
	return part{lines: lines, open: counted(len(all), "item", " to do "+where)}
}
