package comments

import (
	"cmp"
	"regexp"
	"strings"
)

// A mention is a command in a sentence, with the words that belong to it.
type mention struct {
	command       string
	sure          certainty
	before, after string
	// aside is set inside brackets; joined when only a comma or "and" parts it from the mention before.
	aside, joined bool
	result        Result
}

var (
	// clauseBreak parts one command's result from the next one's introduction.
	clauseBreak = regexp.MustCompile(`(?i)[;,、]\s*((and|but|then|while|plus)\s+)*|\s(and|but|then|while|plus|followed by|as well as|along with|or|nor|und|y|et|e|[&+/·])\s+(then\s+)?|と|和`)
	// explains introduces a command that is only part of another's story.
	explains    = words(`because|since|as|which|runs|calls|invokes|wraps|via|needs?|requires?|missing|without|after|before|instead of|rather than|until|i\.e\.|inside|during|in|by|from|of|use|using`)
	missingTool = regexp.MustCompile(`(?i)^ (is|was|binary|command|not|isn't|wasn't)\b`)
	folderIs    = regexp.MustCompile("(?i)\\b(?:from|in|inside|within) (?:the )?(?:`([\\w.-][\\w./-]*)/`|([\\w][\\w./-]*)/(?:[\\s):,]|$)|`([\\w][\\w./-]*)` (?:dir|folder))")
	onlyMarks   = regexp.MustCompile(`^[^\pL\d\p{So}]*$`)
)

// mentions finds the commands in a sentence, and shares its words out among them.
func mentions(sentence string) []mention {
	var all []mention
	masked, from := maskAsides(sentence), 0
	for _, at := range codeSpan.FindAllStringIndex(sentence, -1) {
		command := strings.TrimPrefix(strings.TrimSpace(strings.Trim(sentence[at[0]:at[1]], "`")), "$ ")
		m := mention{command: command, sure: commandCertainty(command), aside: masked[at[0]] == blank, before: sentence[from:at[0]]}
		if m.sure == noCommand {
			continue
		}
		if len(all) > 0 {
			last := &all[len(all)-1]
			if strings.HasPrefix(last.command, command+" ") && !strings.Contains(command, " ") && missingTool.MatchString(sentence[at[1]:min(len(sentence), at[1]+40)]) {
				continue
			}
			breaks := clauseBreak.FindAllStringIndex(masked[from:at[0]], -1)
			if m.aside && !last.aside || len(breaks) == 0 && !m.aside && explains.MatchString(m.before) {
				continue
			}
			if m.aside && len(breaks) == 0 {
				breaks = clauseBreak.FindAllStringIndex(mask(m.before), -1)
			}
			last.after, m.before = m.before, ""
			if len(breaks) > 0 {
				cut := breaks[len(breaks)-1]
				last.after, m.before = last.after[:cut[0]], last.after[cut[1]:]
			}
			if explains.MatchString(m.before) && !ranWords.MatchString(m.before) && outcome(m.before) == "" {
				continue
			}
			m.joined = onlyMarks.MatchString(m.before) && outcome(last.after) == ""
		}
		all, from = append(all, m), at[1]
	}
	if len(all) > 0 {
		all[len(all)-1].after = sentence[from:]
	}
	return all
}

// settle gives each mention the result that the sentence states for it, if any.
func settle(all []mention) {
	for i := range all {
		m := &all[i]
		before, after := outcome(m.before), outcome(m.after)
		if m.result = cmp.Or(after, before); before == NotRun || after == "" && attempt.MatchString(m.before) {
			m.result = NotRun
		}
	}
	// One verdict can cover a run of commands, from either end.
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

// folder returns the folder that words such as "(run from web/)" name.
func folder(note string) string {
	m := folderIs.FindStringSubmatch(note)
	if m == nil || !runsThere.MatchString(strings.TrimSpace(note[:strings.Index(note, m[0])])) {
		return ""
	}
	if dir := m[1] + m[2] + m[3]; !strings.Contains(dir, "..") {
		return dir
	}
	return ""
}

// runsThere is what may come before the folder: "fails in `pay/`" says where it failed, not where it ran.
var runsThere = regexp.MustCompile(`(?i)(^|[(,]|\b(run|ran|executed))[*_]*$`)
