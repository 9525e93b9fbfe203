package action

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// maxPlainBytes is far more than one rule takes.
const maxPlainBytes = 2048

// parsePlain reads a rule in plain words. It gives nil unless it understands
// every word, since one that it skipped might narrow the rule.
func parsePlain(text string) []Action {
	if len(text) > maxPlainBytes {
		return nil
	}
	items := splitItems(bareRule(text))
	negated := negation.MatchString(items[0].words)
	var r plainReader
	for i, it := range items {
		words := negation.ReplaceAllString(it.words, "")
		switch {
		case words != it.words && !negated:
			return nil // "edit src/, not tests/"
		case words == it.words && negated && startsInstruction(items[i:]):
			return nil // "do not edit a.pb.go, run `make proto`"
		case !r.read(words):
			return nil
		}
	}
	if r.wantsObject {
		return nil
	}
	return r.actions
}

var boldWords = regexp.MustCompile(`(^| )\*\*([\pL][\pL'’ -]*)\*\*( |$)`)

// bareRule drops what does not change the rule, and puts its verb first.
func bareRule(text string) string {
	text = strings.TrimRight(strings.Join(strings.Fields(text), " "), ".!;, ")
	text = boldWords.ReplaceAllString(text, "$1$2$3")
	if !negation.MatchString(text) {
		text = courtesy.ReplaceAllStringFunc(text, func(lead string) string {
			// The "may" of "you may not" belongs to the negation.
			if strings.HasSuffix(strings.ToLower(lead), "may ") && negation.MatchString("may "+text[len(lead):]) {
				return "may "
			}
			return ""
		})
	}
	text = emphasis.ReplaceAllString(text, "")
	if m := keepAsIs.FindStringSubmatch(text); m != nil {
		return "never edit " + m[1] + m[2]
	}
	return prohibitionLast.ReplaceAllString(text, "$1")
}

// An item is one member of a list such as "a, b or c".
type item struct {
	words   string
	afterOr bool
}

// spanOrJoint also matches code spans, so that a comma or an "or" inside one splits nothing.
var spanOrJoint = regexp.MustCompile("(?i)`[^`]*`|,? (?:and/or|and|n?or|&) |, ")

func splitItems(text string) (items []item) {
	start := 0
	afterOr := false
	for _, at := range spanOrJoint.FindAllStringIndex(text, -1) {
		if joint := strings.ToLower(text[at[0]:at[1]]); joint[0] != '`' {
			items = append(items, item{text[start:at[0]], afterOr})
			start = at[1]
			afterOr = strings.Contains(joint, "or")
		}
	}
	return append(items, item{text[start:], afterOr})
}

// startsInstruction reports whether the first item has a verb and an object of
// its own, with no "or" to tie it to the negation before it.
func startsInstruction(items []item) bool {
	m := verbPhrase.FindStringSubmatch(items[0].words)
	return m != nil && m[2] != "" && !slices.ContainsFunc(items, func(it item) bool { return it.afterOr })
}

// A plainReader carries verbs from item to item: "edit or delete a/ and b/".
type plainReader struct {
	actions     []Action
	verbs       []Kind
	wantsObject bool
}

func (r *plainReader) read(words string) bool {
	// After a verb, quoted words are its object: "run `make` or `deploy`".
	isObject := r.wantsObject || (r.verbs != nil && words != unquote(words))
	if kind := lookUp(verbsWithoutObject, unquote(words)); kind != "" && !isObject {
		r.verbs = nil
		return r.add(Action{Kind: kind})
	}
	if m := verbPhrase.FindStringSubmatch(words); m != nil {
		if !r.wantsObject {
			r.verbs = nil
		}
		r.verbs = append(r.verbs, lookUp(verbs, m[1]))
		words = m[2]
		r.wantsObject = words == ""
		if r.wantsObject {
			return true
		}
	} else if r.wantsObject {
		return false
	}
	return r.add(objectOf(r.verbs, words)...)
}

func (r *plainReader) add(actions ...Action) bool {
	for _, a := range actions {
		if !slices.Contains(r.actions, a) {
			r.actions = append(r.actions, a)
		}
	}
	return len(actions) > 0
}

// objectOf applies the verbs, if there are any, to their object.
func objectOf(verbs []Kind, object string) []Action {
	has := func(k Kind) bool { return slices.Contains(verbs, k) }
	if area := lookUp(areas, object); area != "" {
		if !has(Run) && (verbs == nil || has(Edit) || has(area)) {
			return []Action{{Kind: area}}
		}
		return nil
	}
	command := commandIn(object)
	meansRun := slices.Equal(verbs, []Kind{Run}) || (verbs == nil && commandLine.MatchString(command))
	if command != "" && meansRun {
		if kind := lookUp(verbsWithoutObject, command); kind != "" && strings.HasPrefix(command, "git ") {
			return []Action{{Kind: kind}}
		}
		return []Action{{Run, command}}
	}
	glob := globIn(object, verbs != nil)
	switch {
	case glob == "" || has(Run):
		return nil
	case verbs == nil || has(Edit): // an edit covers adding and deleting too
		return []Action{{Edit, glob}}
	case !has(ChangeDependencies):
		return []Action{{Delete, glob}}
	}
	return nil
}
