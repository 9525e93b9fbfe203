package comments

import (
	"cmp"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A mention is a command in a sentence, with the words that belong to it.
type mention struct {
	command       string
	certainty     certainty
	before, after string
	// aside is set for a command in parentheses.
	aside bool
	// joined is set when only a comma or "and" separates it from the previous mention.
	joined bool
	result Result
}

var (
	// clauseBreak separates one command's result from the next one's introduction.
	clauseBreak = regexp.MustCompile(`(?i)[;,、]\s*((and|but|then|while|plus)\s+)*|` +
		`\s(and|but|then|while|plus|followed by|as well as|along with|or|nor|und|y|et|e|[&+/·])\s+(then\s+)?|と|和`)
	// explains comes before a command that is named only to explain another one.
	explains = words(`because|since|as|which|runs|calls|invokes|wraps|via|needs?|requires?|missing|without|` +
		`after|before|instead of|rather than|until|i\.e\.|inside|during|in|by|from|of|use|using`)
	missingTool = regexp.MustCompile(`(?i)^ (is|was|binary|command|not|isn't|wasn't)\b`)
	onlyMarks   = regexp.MustCompile(`^[^\pL\d\p{So}]*$`)
)

// maxMentions is for one sentence. With so many commands, the text is invalid.
const maxMentions = 200

// mentions finds the commands in a sentence, and gives each the words before and after it.
func mentions(sentence string) []mention {
	if !strings.Contains(sentence, "`") {
		return nil
	}
	var all []mention
	masked := maskAsides(sentence)
	from := 0
	for _, span := range codeSpan.FindAllStringIndex(sentence, -1) {
		start := span[0]
		end := span[1]
		command := strings.TrimPrefix(strings.TrimSpace(strings.Trim(sentence[start:end], "`")), "$ ")
		m := mention{
			command:   command,
			certainty: commandCertainty(command),
			aside:     masked[start] == blank,
			before:    sentence[from:start],
		}
		if m.certainty == noCommand {
			continue
		}
		if len(all) > 0 {
			previous := &all[len(all)-1]
			if m.isMissingTool(*previous, sentence[end:]) || !m.separateFrom(previous, masked[from:start]) {
				continue
			}
		}
		all = append(all, m)
		from = end
		if len(all) == maxMentions {
			break
		}
	}
	if len(all) > 0 {
		all[len(all)-1].after = sentence[from:]
	}
	return all
}

// isMissingTool recognises the second span in "`pytest -q` was not run: `pytest` is not installed".
func (m mention) isMissingTool(previous mention, after string) bool {
	const nearby = 40
	isProgram := strings.HasPrefix(previous.command, m.command+" ") && !strings.Contains(m.command, " ")
	return isProgram && missingTool.MatchString(after[:min(len(after), nearby)])
}

// separateFrom divides the text between two commands at its last clause break.
// It reports false if the second command only explains the first.
func (m *mention) separateFrom(previous *mention, maskedGap string) bool {
	gap := m.before
	breaks := clauseBreak.FindAllStringIndex(maskedGap, -1)
	switch {
	case m.aside && !previous.aside && !strings.Contains(maskedGap, " and "):
		return false
	case len(breaks) == 0 && m.aside:
		breaks = clauseBreak.FindAllStringIndex(mask(gap), -1)
	case len(breaks) == 0 && explains.MatchString(gap):
		return false
	}
	cut := []int{len(gap), len(gap)}
	if len(breaks) > 0 {
		cut = breaks[len(breaks)-1]
	}
	previous.after = gap[:cut[0]]
	m.before = gap[cut[1]:]
	m.joined = onlyMarks.MatchString(m.before) && outcome(previous.after) == ""
	return !explains.MatchString(m.before) || ranWords.MatchString(m.before) || outcome(m.before) != ""
}

// assignResults gives each mention the result that the sentence states for it, if any.
func assignResults(all []mention) {
	for i := range all {
		m := &all[i]
		before := outcome(m.before)
		after := outcome(m.after)
		m.result = cmp.Or(after, before)
		onlyAttempted := after == "" && attempt.MatchString(m.before)
		if before == NotRun || onlyAttempted {
			m.result = NotRun
		}
	}
	// One result can cover a list of commands. It may stand after the list or before it.
	for i := len(all) - 2; i >= 0; i-- {
		next := all[i+1]
		shared := next.joined && !strings.HasPrefix(strings.TrimLeft(next.after, " *_"), "(")
		if all[i].result == "" && shared {
			all[i].result = next.result
		}
	}
	for i := 1; i < len(all); i++ {
		if all[i].result == "" && all[i].joined {
			all[i].result = all[i-1].result
		}
	}
}
