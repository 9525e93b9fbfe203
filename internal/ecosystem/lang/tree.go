package lang

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// A Tree is the files of a commit. All paths are relative to its root.
type Tree struct {
	Files []string

	read func(name string) []byte
	// sorted is Files itself when they come from git, which lists them in this order.
	sorted []string
}

// NewTree builds no index, since one verdict makes many trees. read returns nil for a file that it cannot read.
func NewTree(files []string, read func(name string) []byte) *Tree {
	t := &Tree{Files: files, read: read, sorted: files}
	if !slices.IsSorted(files) {
		t.sorted = slices.Sorted(slices.Values(files))
	}
	return t
}

// ReadOnce remembers what read has returned.
func ReadOnce(read func(file string) []byte) func(file string) []byte {
	contents := map[string][]byte{}
	return func(file string) []byte {
		if _, found := contents[file]; !found {
			contents[file] = read(file)
		}
		return contents[file]
	}
}

// DirsWith lists the folders that hold a file of this name.
func (t *Tree) DirsWith(name string) (dirs []string) {
	for _, file := range t.Files {
		if strings.HasSuffix(file, name) && path.Base(file) == name {
			dirs = append(dirs, path.Dir(file))
		}
	}
	return dirs
}

// Has reports whether dir holds any of the files.
func (t *Tree) Has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := slices.BinarySearch(t.sorted, path.Join(dir, name))
		return found
	})
}

// HasBelow reports whether any file in or below dir matches.
func (t *Tree) HasBelow(dir string, match func(file string) bool) bool {
	return slices.ContainsFunc(t.Files, func(file string) bool { return Within(file, dir) && match(file) })
}

// Read returns a file without its byte order mark, or nil if there is no such file.
func (t *Tree) Read(dir, name string) []byte {
	if !t.Has(dir, name) {
		return nil
	}
	return bytes.TrimPrefix(t.read(path.Join(dir, name)), []byte("\ufeff"))
}

// Text joins those of the files that exist, each with a line end.
func (t *Tree) Text(dir string, names ...string) string {
	var text string
	for _, name := range names {
		if t.Has(dir, name) {
			text += string(t.Read(dir, name)) + "\n"
		}
	}
	return text
}

// DirsEntered lists the folders that hold a file of this name and that the check enters.
func (t *Tree) DirsEntered(check Check, name string) []string {
	return slices.DeleteFunc(t.DirsWith(name), func(dir string) bool { return !check.Enters(dir) })
}

const auxiliaryFolders = "testdata test-data fixture fixtures example examples sample samples " +
	"template templates vendor third_party node_modules"

// IsAuxiliary reports whether a folder is hidden, or holds samples or other people's code.
func IsAuxiliary(dir string) bool {
	return dir != "." && slices.ContainsFunc(strings.Split(dir, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || OneOf(strings.ToLower(strings.Trim(part, "_")), auxiliaryFolders)
	})
}
