package draft

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/secret"
)

// The lists of files leave room in a block's 64 KiB for the checks and the author's words.
const (
	maxChanged, maxChangedBytes = 500, 32 << 10
	maxDirty, maxDirtyBytes     = 50, 4 << 10
	maxDepth                    = 32
)

// misread finds what a reader takes for a rename or, in a folder's name, for a Windows path.
var misread = regexp.MustCompile(` (->|→|=>) |\\.*/$`)

// changedFiles accounts for every change, by folder where the files are too many or a name cannot be written.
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
		if entries = slices.Compact(entries); len(entries) > maxChanged || size(entries) > maxChangedBytes {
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
			files = append(files, comments.ChangedFile{Path: keepingSpaces(entry)})
		}
		return files, nil
	}
	return nil, []string{fmt.Sprintf("The list of the %d changed files, which a block cannot hold", len(changes))}
}

// keepingSpaces spells a path so that a reader, which trims it, loses nothing.
func keepingSpaces(name string) string {
	if strings.TrimSpace(name) != name {
		return "./" + name + "/."
	}
	return name
}

func unwritable(name string) bool {
	return !utf8.ValidString(name) || misread.MatchString(name) || secret.ConcealCommand(name) != name
}

// size is at least the bytes that the names take in a block.
func size(names []string) (bytes int) {
	for _, name := range names {
		bytes += len("  - path: \n") + len(strconv.Quote(name))
	}
	return bytes
}

func abridged(names []string) []string {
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
