package testdiff

import (
	"bytes"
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
	edit := newEdit(kind, d.old.file, d.new.file, old, current)
	edit.Test = d.old.test.Name
	if len(old) == 0 && !d.new.file.hasOwnLines(current) {
		edit.Old = d.old.file.lines(at.old.Line, at.old.Line)
	}
	if len(current) == 0 {
		edit.Line = max(at.new.Line, 1)
		if !d.old.file.hasOwnLines(old) {
			edit.New = d.new.file.lines(at.new.Line, at.new.Line)
		}
	}
	d.add(edit)
}

func newEdit(kind checks.EditKind, from, to *file, old, current syntax.Item) checks.TestEdit {
	edit := checks.TestEdit{Kind: kind, OldPath: from.path, Path: to.path, Line: 1}
	edit.Digest = digest.Of(old.String(), current.String())
	if len(old) > 0 {
		edit.Old = from.lines(firstLine(old), old.Last().EndLine)
	}
	if len(current) > 0 {
		edit.Line = firstLine(current)
		edit.New = to.lines(edit.Line, current.Last().EndLine)
	}
	return edit
}

func firstLine(item syntax.Item) int {
	if isDecorated(item) && len(item[0].Items) > 0 {
		return item[0].Items[0][0].Line
	}
	return item[0].Line
}

// add joins an edit to the one before it, if both are on the same line.
func (c *comparer) add(edit checks.TestEdit) {
	if len(c.Edits) > 0 {
		last := &c.Edits[len(c.Edits)-1]
		sameLine := last.Path == edit.Path && last.Line == edit.Line && last.Old == edit.Old && last.New == edit.New
		if sameLine && last.Bends() == edit.Bends() {
			last.Digest = digest.Of(last.Digest, edit.Digest)
			if edit.Kind == checks.EditRefactors || edit.Kind == checks.EditExpectation {
				last.Kind = edit.Kind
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
func (f *file) lines(from, to int) string {
	if f.allLines == nil {
		f.allLines = strings.Split(string(f.content), "\n")
	}
	to = min(to, len(f.allLines))
	return shown(f.allLines[min(max(from, 1)-1, to):to])
}

// shown shortens some lines, and takes away the first one's indentation.
func shown(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	indent := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]
	kept := slices.Clone(lines[:min(len(lines), maxShownLines)])
	for i, line := range kept {
		kept[i] = strings.TrimRight(strings.TrimPrefix(line, indent), " \t\r")
	}
	if len(lines) > len(kept) {
		kept = append(kept, "…")
	}
	return strings.Join(kept, "\n")
}
