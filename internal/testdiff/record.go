package testdiff

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/syntax"
)

const maxShownLines = 8

// record notes an edit. One side may be empty: the line that the other was put in, or taken from, is then shown.
func (d *differ) record(kind checks.EditKind, old, current syntax.Item, at place) {
	if d.resolving != nil && kind != checks.EditRefactors {
		kind = checks.EditSetting
		if at.resolves || d.resolving[keyOf(old)] || d.resolving[keyOf(current)] {
			kind = checks.EditRefactors
		}
	}
	if at.inLog && kind != checks.EditRefactors {
		kind = checks.EditAdds
	}
	edit := newEdit(kind, d.old.file, d.new.file, old, current)
	edit.Test = d.old.test.Name
	edit.IsRename = at.isRename
	if len(current) == 0 {
		edit.Line = max(at.new.Line, 1)
	}
	switch {
	case at.oldStatement != nil:
		edit.Old = shown(d.old.file.linesOf(at.oldStatement))
		edit.New = shown(d.new.file.linesOf(at.newStatement))
	case len(old) == 0 && !d.new.file.hasOwnLines(current):
		edit.Old = shown(d.old.file.lines(at.old.Line, at.old.Line))
	case len(current) == 0 && !d.old.file.hasOwnLines(old):
		edit.New = shown(d.new.file.lines(at.new.Line, at.new.Line))
	}
	d.add(edit)
}

// isShort reports whether a statement is shown whole, whichever part of it has changed.
func isShort(statement syntax.Item) bool {
	return statement.Last().EndLine-firstLine(statement) < maxShownLines
}

func (f *file) linesOf(item syntax.Item) []string {
	if len(item) == 0 {
		return nil
	}
	return f.lines(firstLine(item), item.Last().EndLine)
}

func newEdit(kind checks.EditKind, from, to *file, old, current syntax.Item) checks.TestEdit {
	edit := checks.TestEdit{Kind: kind, OldPath: from.path, Path: to.path, Line: 1}
	edit.Digest = digest.Of(old.String(), current.String())
	before := from.linesOf(old)
	after := to.linesOf(current)
	// Of a long text, the lines from the first difference on are shown.
	same := 0
	isLong := max(len(before), len(after)) > maxShownLines
	for isLong && same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	edit.Old = shown(before[same:])
	edit.New = shown(after[same:])
	if len(current) > 0 {
		edit.Line = min(firstLine(current)+same, current.Last().EndLine)
	}
	return edit
}

func firstLine(item syntax.Item) int {
	if isDecorated(item) && len(item[0].Items) > 0 {
		return item[0].Items[0][0].Line
	}
	return item[0].Line
}

// add joins an edit to an earlier one that shows the same lines.
func (c *comparer) add(edit checks.TestEdit) {
	for i, earlier := range slices.Backward(c.Edits) {
		if earlier.Path != edit.Path || earlier.Test != edit.Test || edit.Line-earlier.Line > strings.Count(edit.New, "\n") {
			break
		}
		if earlier.Old == edit.Old && earlier.New == edit.New && earlier.Bends() == edit.Bends() {
			c.Edits[i].Digest = digest.Of(earlier.Digest, edit.Digest)
			if edit.Kind == checks.EditRefactors {
				c.Edits[i].IsRename = edit.IsRename && (earlier.IsRename || earlier.Kind != checks.EditRefactors)
			}
			if edit.Kind == checks.EditRefactors || edit.Kind == checks.EditExpectation {
				c.Edits[i].Kind = edit.Kind
			}
			return
		}
	}
	c.Edits = append(c.Edits, edit)
}

// hasOwnLines reports whether an item starts its line, and nothing but a comma follows it on its last.
func (f *file) hasOwnLines(item syntax.Item) bool {
	if len(item) == 0 {
		return false
	}
	before := f.content[:item[0].Start]
	after, _, _ := bytes.Cut(f.content[min(item.Last().End, len(f.content)):], []byte("\n"))
	rest := bytes.Trim(after, ",; \t\r")
	endsLine := len(rest) == 0 || rest[0] == '#' || rest[0] == '/'
	return endsLine && len(bytes.TrimSpace(before[bytes.LastIndexByte(before, '\n')+1:])) == 0
}

// lines counts from 1.
func (f *file) lines(from, to int) []string {
	if f.allLines == nil {
		f.allLines = strings.Split(string(f.content), "\n")
	}
	to = min(to, len(f.allLines))
	return f.allLines[min(max(from, 1)-1, to):to]
}

// shown shortens some lines, and takes away the indentation that they share.
func shown(lines []string) string {
	kept := slices.Clone(lines[:min(len(lines), maxShownLines)])
	indent := math.MaxInt
	for _, line := range kept {
		if text := strings.TrimLeft(line, " \t"); strings.TrimSpace(text) != "" {
			indent = min(indent, len(line)-len(text))
		}
	}
	for i, line := range kept {
		kept[i] = strings.TrimRight(line[min(indent, len(line)):], " \t\r")
	}
	if len(lines) > len(kept) {
		kept = append(kept, "…")
	}
	return strings.Join(kept, "\n")
}
