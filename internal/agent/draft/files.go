package draft

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/secret"
)

// The lists of files leave room in a block's 64 KiB for the checks and the author's words.
const (
	maxChanged      = 500
	maxChangedBytes = 32 << 10
	maxDirty        = 50
	maxDirtyBytes   = 4 << 10
	maxDepth        = 32
)

// ambiguousName finds what a reader takes for a rename or, in a folder's name, for a Windows path.
var ambiguousName = regexp.MustCompile(` (->|→|=>) |\\.*/$`)

// changedFiles lists every change. It lists folders if there are too many files, or a name cannot be written.
// If even that does not fit, it gives only a note for `omitted`: a partial list would be untrue.
func changedFiles(changes []git.Change) (files []comments.ChangedFile, omitted []string) {
	for depth := maxDepth; depth > 0; depth-- {
		entries := make([]string, len(changes))
		for i, change := range changes {
			entries[i] = change.Path
			if parts := strings.SplitAfterN(change.Path, "/", depth+1); len(parts) > depth {
				entries[i] = strings.Join(parts[:depth], "")
			}
		}
		slices.Sort(entries)
		entries = slices.Compact(entries)
		if len(entries) > maxChanged || size(entries) > maxChangedBytes {
			continue
		}
		for i := range entries {
			for unwritable(entries[i]) {
				entries[i], _ = path.Split(strings.TrimSuffix(entries[i], "/"))
			}
		}
		if slices.Contains(entries, "") {
			break
		}
		slices.Sort(entries)
		for _, entry := range slices.Compact(entries) {
			files = append(files, comments.ChangedFile{Path: protectSpaces(entry)})
		}
		return files, nil
	}
	return nil, []string{fmt.Sprintf("The list of %d changed files, which is too long for a block", len(changes))}
}

// protectSpaces spells a path so that a reader, which trims it, loses nothing.
func protectSpaces(name string) string {
	if strings.TrimSpace(name) != name {
		return "./" + name + "/."
	}
	return name
}

func unwritable(name string) bool {
	return !utf8.ValidString(name) || ambiguousName.MatchString(name) || secret.ConcealCommand(name) != name
}

// size is at least the bytes that the names take in a block.
func size(names []string) (bytes int) {
	for _, name := range names {
		bytes += len("  - path: \n") + len(strconv.Quote(name))
	}
	return bytes
}

func truncateList(names []string) []string {
	kept := min(len(names), maxDirty)
	for size(names[:kept]) > maxDirtyBytes {
		kept--
	}
	if kept == len(names) {
		return names
	}
	return append(slices.Clone(names[:kept]), fmt.Sprintf("(%d more)", len(names)-kept))
}

func firstFew(names []string) string {
	const few = 3
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
