package claim

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// readModifiers reads the words before a check's name. Each unknown one narrows it.
func (r *Reach) readModifiers(words []word) {
	r.readConditions(words)
	for _, w := range words {
		switch w.class {
		case allWord:
			r.Extent = max(r.Extent, All)
		case wholeWord:
			r.Extent = Whole
		case newWord:
			r.New = true
		case suiteWord:
			r.Suite = suiteOf(w)
		case otherWord, areaWord, languageWord:
			r.Names = append(r.Names, w.text)
		}
	}
	if slices.ContainsFunc(words, func(w word) bool { return w.class == existingWord }) {
		r.Extent = Existing
	}
}

// readComplement reads the words after a check's name. "Tests for X pass" narrows it, and "tests pass for X" may.
func (r *Reach) readComplement(words []word) {
	r.readConditions(words)
	hasVerdict := false
	for _, w := range words {
		switch {
		case w.class == exceptWord:
			return
		case w.class == verdictWord:
			hasVerdict = true
		case w.class == allWord:
			r.Extent = max(r.Extent, All)
		case w.class == suiteWord:
			r.Suite = suiteOf(w)
		case w.class == toolWord && w.kind == lang.Test:
			r.Tools = append(r.Tools, w.text)
		case w.class == commandWord:
			r.Commands = append(r.Commands, w.raw)
		case w.class == areaWord, w.class == otherWord && !hasVerdict && !isProblem(w):
			r.Names = append(r.Names, w.text)
		case w.class == otherWord:
			r.Hints = append(r.Hints, w.text)
		}
	}
}

func isProblem(w word) bool {
	return lang.OneOf(strings.TrimSuffix(w.text, "s"), "error warning failure issue regression violation") ||
		w.text == "type errors"
}

// readConditions reads where and how a check is said to have run.
func (r *Reach) readConditions(words []word) {
	for i, w := range words {
		previous := words[max(0, i-1)]
		switch {
		case w.class == exceptWord:
			r.HasExceptions = true
			return
		case w.saysSkipped() && (isNegation(previous) || previous.text == "0"):
			r.NoneSkipped = true
		case lang.OneOf(w.text, "times runs") && previous.class == numberWord:
			r.Repeated = true
		case w.class == platformWord:
			for _, name := range platformsOf(w) {
				r.Platforms = lang.AppendNew(r.Platforms, name)
			}
		case w.class == conditionWord:
			condition, _, _ := strings.Cut(strings.TrimLeft(w.text, "-"), " ")
			r.Conditions = lang.AppendNew(r.Conditions, condition)
		case w.class == ciWord:
			r.InCI = true
		case w.class == verdictWord && strings.Contains(w.text, "regression"):
			r.Extent = max(r.Extent, Existing)
		}
	}
}
