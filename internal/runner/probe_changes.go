package runner

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/probe"
	"github.com/handoff-gate/handoff/internal/secret"
)

// A probe reads no more than this of a change.
const (
	maxProbedFiles     = 200
	maxProbedDiffLines = 10_000
	maxProbedFileBytes = 1 << 20
)

const noteTooLarge = "The change is too large for all of it to be probed."

// A changedFile is product code with changed lines that can run.
type changedFile struct {
	probe.Source
	path     string
	language *lang.Language
	// content has no byte order mark.
	content []byte
	diff    []git.DiffLine
	// redacted is all its text on one line, without secrets. It is empty if there are none.
	redacted string
}

// findSecrets looks at the whole text, since a line from the middle of a key is not recognised alone.
func (f *changedFile) findSecrets() {
	var text strings.Builder
	text.Write(f.content)
	for _, line := range f.diff {
		if line.Sign == '-' {
			text.WriteString("\n" + line.Text)
		}
	}
	if redacted := secret.Redact(text.String()); redacted != text.String() {
		f.redacted = lang.OneLine(redacted)
	}
}

func (f *changedFile) holdsSecret(code string) bool {
	return f.redacted != "" && !strings.Contains(f.redacted, lang.OneLine(code))
}

// quote makes a piece of the file fit to be stored and shown.
func (f *changedFile) quote(code string) string {
	if f.holdsSecret(code) {
		return "REDACTED"
	}
	return shown(code)
}

func (p *prober) readChanges(ctx context.Context, tree *checkout) error {
	diffLines := 0
	productFiles := 0
	for _, changed := range p.probe.Files {
		info, err := os.Lstat(filepath.Join(tree.dir, changed.Path))
		if err != nil || !info.Mode().IsRegular() {
			continue // a link has no code of its own
		}
		file := &changedFile{path: changed.Path, language: ecosystem.OfSource(changed.Path)}
		file.content = bytes.TrimPrefix(tree.read(file.path), []byte("\ufeff"))
		if !probe.IsProduct(file.path, file.content) || isMarkedForeign(tree, file.path) {
			continue
		}
		p.hasProductCode = true
		if file.language.Probing == nil {
			p.leaveUnmeasured(file, checks.NoteOtherLanguage)
			continue
		}
		productFiles++
		if productFiles > maxProbedFiles || len(file.content) > maxProbedFileBytes {
			p.leaveUnmeasured(file, noteTooLarge)
			continue
		}
		oldPath := cmp.Or(changed.OldPath, file.path)
		if file.diff, err = p.source.Repo.FileDiff(ctx, p.probe.Base, p.run.Commit, oldPath, file.path); err != nil {
			return err
		}
		if diffLines+len(file.diff) > maxProbedDiffLines {
			p.leaveUnmeasured(file, noteTooLarge)
			continue
		}
		added := map[int]bool{}
		for _, line := range file.diff {
			added[line.Number] = added[line.Number] || line.Sign == '+'
		}
		if file.Source = probe.Read(file.path, file.content, added); len(file.Lines) > 0 {
			file.findSecrets()
			p.files = append(p.files, file)
			diffLines += len(file.diff)
		}
	}
	return nil
}

func (p *prober) leaveUnmeasured(file *changedFile, why string) {
	const maxNotes = 10
	p.result.Unmeasured = append(p.result.Unmeasured, file.path)
	if len(p.result.Notes) < maxNotes {
		p.note("%s", why)
	}
}

// isMarkedForeign reports whether a .gitattributes calls the file generated or vendored, as GitHub reads it.
func isMarkedForeign(tree *checkout, file string) bool {
	marks := map[string]bool{}
	for _, dir := range slices.Backward(lang.Upward(path.Dir(file))) {
		for line := range strings.Lines(string(tree.read(path.Join(dir, ".gitattributes")))) {
			fields := strings.Fields(line)
			if len(fields) < 2 || !matchesAttributes(fields[0], strings.TrimPrefix(file, dir+"/")) {
				continue
			}
			for _, attribute := range fields[1:] {
				name, value, _ := strings.Cut(strings.TrimLeft(attribute, "-!"), "=")
				marks[name] = strings.HasPrefix(attribute, name) && value != "false"
			}
		}
	}
	return marks["linguist-generated"] || marks["linguist-vendored"]
}

func matchesAttributes(pattern, file string) bool {
	if !strings.Contains(pattern, "/") {
		file = path.Base(file)
	}
	matches, _ := doublestar.Match(strings.TrimPrefix(pattern, "/"), file) // a bad pattern matches nothing
	return matches
}
