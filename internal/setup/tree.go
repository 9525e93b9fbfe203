package setup

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handoff-gate/handoff/internal/digest"
)

// maxProjects bounds the folders that are set up for one language. The shallowest win.
const maxProjects = 32

// A tree is the input, and the plan so far.
type tree struct {
	Input
	wanted language
	// byName maps a file's name to the folders that hold one.
	byName   map[string][]string
	contents map[string][]byte
	// read lists the digests of what the current language has read.
	read []string
	// scripts holds what reached has found.
	scripts []Check
	plan    Plan
}

func newTree(in Input) *tree {
	t := &tree{Input: in, byName: map[string][]string{}, contents: map[string][]byte{}}
	for _, name := range in.Files {
		t.byName[path.Base(name)] = append(t.byName[path.Base(name)], path.Dir(name))
	}
	if in.Checks == nil {
		t.wanted = anyLanguage
	}
	for _, check := range in.Checks {
		t.wanted |= check.languages()
	}
	return t
}

func (t *tree) has(dir, name string) bool {
	name = path.Join(dir, name)
	return slices.Contains(t.byName[path.Base(name)], path.Dir(name))
}

// file reads a file, which thereby becomes part of the key.
func (t *tree) file(dir, name string) []byte {
	if !t.has(dir, name) {
		return nil
	}
	name = path.Join(dir, name)
	content, known := t.contents[name]
	if !known {
		content = bytes.TrimPrefix(t.Read(name), []byte("\ufeff"))
		t.contents[name] = content
		t.read = append(t.read, digest.Of(name, content))
	}
	return content
}

// projects starts on a language, and lists the folders that hold one of its manifests, outermost first.
func (t *tree) projects(l language, manifests ...string) (dirs []string) {
	t.read = nil
	for _, name := range manifests {
		for _, dir := range t.byName[name] {
			entered := slices.ContainsFunc(t.Checks, func(c Check) bool { return c.enters(dir) })
			if dir == "." || t.wanted&l != 0 && (entered || !aside(dir)) {
				dirs = append(dirs, dir)
			}
		}
	}
	rank := func(dir string) int {
		if dir == "." {
			return -2
		} else if slices.ContainsFunc(t.Checks, func(c Check) bool { return c.enters(dir) }) && len(dirs) > maxProjects {
			return -1
		}
		return strings.Count(dir, "/")
	}
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
	dirs = slices.Compact(dirs)
	return dirs[:min(len(dirs), maxProjects)]
}

// aside reports whether a folder holds samples or others' code.
func aside(dir string) bool {
	return dir != "." && slices.ContainsFunc(strings.Split(dir, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || oneOf(strings.ToLower(strings.Trim(part, "_")),
			"testdata test-data fixture fixtures example examples sample samples template templates vendor third_party node_modules")
	})
}

// add appends a language's commands, once it has read all its files.
func (t *tree) add(l language, commands []Command) {
	slices.Sort(t.read)
	for _, c := range commands {
		c.language, c.Key = l, digest.Of(c.Script, c.Dir, t.read)
		if !slices.Contains(t.plan.Commands, c) {
			t.plan.Commands = append(t.plan.Commands, c)
		}
	}
}

// member reports whether dir fits one of a workspace's patterns, and none that starts with "!".
func member(root, dir string, patterns []string) (found bool) {
	if dir == root || !within(dir, root) {
		return false
	}
	if root != "." {
		dir = dir[len(root)+1:]
	}
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if fits, _ := doublestar.Match(path.Clean(pattern), dir); fits { // a bad pattern fits nothing
			if negated {
				return false
			}
			found = true
		}
	}
	return found
}
