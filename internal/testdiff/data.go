package testdiff

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// maxHunks bounds the edits of one data file. The last stands for all the rest.
const maxHunks = 20

// compareData goes by lines, and gives every change one kind. It is for a golden file, a snapshot or a table.
func (c *comparer) compareData(kind checks.EditKind, old, current version) {
	if old.path == "" || bytes.Equal(old.content, current.content) {
		return
	}
	edit := checks.TestEdit{Kind: kind, OldPath: old.path, Path: current.path, Line: 1}
	edit.Digest = digest.Of(old.content, current.content)
	if slices.Contains(old.content, 0) || slices.Contains(current.content, 0) {
		edit.Old = "(binary)"
		edit.New = "(binary, and different)"
		c.Edits = append(c.Edits, edit)
		return
	}
	before := strings.Split(string(old.content), "\n")
	after := strings.Split(string(current.content), "\n")
	hunks := lcs.DiffLines(before, after)
	for _, hunk := range hunks[:min(len(hunks), maxHunks)] {
		edit.Line = min(hunk.ReplStart+1, len(after))
		edit.Old = shown(before[hunk.Start:hunk.End])
		edit.New = shown(after[hunk.ReplStart:hunk.ReplEnd])
		if strings.TrimSpace(edit.Old+edit.New) != "" || len(hunks) == 1 {
			c.Edits = append(c.Edits, edit)
		}
	}
}

// compareSettings compares a configuration or a script, in which anything but a rename may change what is checked.
func (c *comparer) compareSettings(old, current version) {
	name := cmp.Or(current.path, old.path)
	scan := ecosystem.ScannerOf(name)
	isJSON := bytes.HasPrefix(bytes.TrimSpace(slices.Concat(old.content, current.content)), []byte("{"))
	if scan == nil && (isJSON || strings.HasPrefix(path.Ext(name), ".json")) {
		scan = lang.SlashComments.Scan
	} else if scan == nil {
		scan = lang.HashComments.Scan
	}
	d := c.newDiffer(&unit{file: &file{version: old}}, &unit{file: &file{version: current}})
	d.resolving = resolvingSettings(name)
	first := len(c.Edits)
	before := syntax.Parse(old.content, scan(old.content))
	after := syntax.Parse(current.content, scan(current.content))
	d.compareBlock(before, after, place{})
	// A manifest is compared in another layout than it has.
	if written := c.After.Read(".", current.path); !bytes.Equal(written, current.content) {
		for i := range c.Edits[first:] {
			edit := &c.Edits[first+i]
			line, _, _ := strings.Cut(edit.New, "\n")
			at := max(0, bytes.Index(written, []byte(strings.TrimSuffix(line, ","))))
			edit.Line = 1 + bytes.Count(written[:at], []byte("\n"))
		}
	}
}

// resolvingSettings is never nil.
func resolvingSettings(file string) wordSet {
	settings := wordSet{}
	for _, l := range ecosystem.All {
		names := strings.Fields(l.Names[lang.ResolvingSettings])
		if len(names) > 0 && l.Exactly(lang.RunnerConfig, lang.CheckerConfig).MatchString(path.Base(file)) {
			for _, name := range names {
				settings[name] = true
			}
		}
	}
	return settings
}
