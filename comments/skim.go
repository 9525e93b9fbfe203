package comments

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/statement"
)

// A text of up to maxWholeBytes is read word by word. A longer one is skimmed first, which bounds the work.
const (
	maxWholeBytes = 64 << 10
	// maxEssentialBytes is for the sentences that may give a result or set a rule. With more, the text is invalid.
	maxEssentialBytes = 16 << 10
	// maxOtherBytes is for those that may describe the change. The later ones are left out.
	maxOtherBytes = 16 << 10
	// leastBytes is what even the shortest sentence costs, and a fence too.
	leastBytes = 32
)

// essentialWords has a word of each sentence that gives a result or sets a rule.
var essentialWords = regexp.MustCompile("(?:" + strings.Join([]string{
	passWords.String(), failWords.String(), notRunWords.String(), ranWords.String(), handoffPhrase.String(),
	mayReportChecking.String(),
	words(`errors?|warnings|issues|problems|alerts|findings|regressions|cover\w*|builds|do not|don't|never|must not|` +
		`may not|avoid|force[- ]push|blockers?`).String(),
}, ")|(?:") + ")")

// bindingFields hold what a pull request is held to, whatever the words.
var bindingFields = []field{
	forbiddenField, "constraints", "needs_approval", "allowed", "next_allowed", "owners", "performed", "gates",
	"blockers", "human", "resolved", "status", "repository", "branch", "base", "commit", "changed_files",
}

// A skimmer picks the sentences of a long text that are worth reading.
type skimmer struct {
	// copies counts each sentence in the text, and seen those so far. Only the first and the last are read.
	copies, seen               map[placedSentence]int
	essentialBytes, otherBytes int
}

type placedSentence struct {
	text  string
	field field
}

// outlined returns the passages with their fields. It reports false if a long text holds too much to read.
func (d document) outlined() (passages []passage, isWhole bool) {
	passages = outline(d.passages())
	if len(d.source) <= maxWholeBytes {
		return passages, true
	}
	s := skimmer{copies: map[placedSentence]int{}, seen: map[placedSentence]int{}}
	parts := make([][]string, len(passages))
	for i, p := range passages {
		parts[i] = p.skimmedParts()
		for _, part := range parts[i] {
			s.copies[placedSentence{part, p.field}]++
		}
	}
	kept := passages[:0]
	for i, p := range passages {
		chosen := slices.DeleteFunc(parts[i], func(part string) bool { return !s.takes(p, part) })
		if len(chosen) == 0 && !p.subject {
			continue
		}
		if p.cells == nil {
			p.text = strings.Join(chosen, " ")
		}
		kept = append(kept, p)
	}
	return kept, s.essentialBytes <= maxEssentialBytes
}

// skimmedParts are the parts that are kept or left out as a whole.
func (p passage) skimmedParts() []string {
	switch {
	case p.fenced:
		return []string{p.text}
	case p.cells != nil:
		return []string{strings.Join(p.cells, " | ")}
	}
	return sentences(p.text)
}

func (s *skimmer) takes(p passage, part string) bool {
	key := placedSentence{part, p.field}
	s.seen[key]++
	if s.seen[key] > 1 && s.seen[key] < s.copies[key] {
		return false
	}
	cost := max(len(part), leastBytes)
	if p.fenced {
		cost = leastBytes // maxConsoleEntries bounds the work on what it holds
	}
	if s.essentialBytes <= maxEssentialBytes && p.isEssential(part) {
		s.essentialBytes += cost
		return s.essentialBytes <= maxEssentialBytes
	}
	if s.otherBytes+cost > maxOtherBytes {
		return false
	}
	// The opening tells a request, such as "@agent, do not ...", from a handoff.
	isOpening := len(s.seen) == 1
	mayMatter := isOpening || p.field != noField || strings.Contains(part, "`") || statement.MayState(part)
	if mayMatter {
		s.otherBytes += cost
	}
	return mayMatter
}

func (p passage) isEssential(part string) bool {
	isListed := p.depth > 0 || p.cells != nil
	switch {
	case p.field.ignoresLabels():
		return false
	case p.fenced, p.field.in(bindingFields...):
		return true
	case wantsHuman(part) && asksHuman.MatchString(part):
		return true
	case isListed && (p.field == checksField || essentialWords.MatchString(p.intro())):
		return true
	}
	return essentialWords.MatchString(part) || checkbox.MatchString(p.text) || lineMark.MatchString(p.text)
}
