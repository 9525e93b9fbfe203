package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type mountKind int

const (
	system   mountKind = iota // read-only, at a path that any user can reach
	readOnly                  // read-only, perhaps inside a private folder
	owned                     // read-only, and shown as the sandbox user's own
	writable                  // a plain folder
	overlaid                  // src under the changes in layer
	link                      // a symbolic link to src
	emptied                   // an empty folder in place of a hidden one
)

// A mount puts the host's src at dest inside the sandbox.
type mount struct {
	kind      mountKind
	src, dest string
	extra     string // see layer.extra
	layer     string // see layer.dir
}

func (m mount) options() []string {
	switch m.kind {
	case writable:
		return []string{"--bind", m.src, m.dest}
	case overlaid:
		options := []string{"--overlay-src", m.src, "--overlay", m.layer + "/files", m.layer + "/work", m.dest}
		if m.extra != "" {
			return append([]string{"--overlay-src", m.extra}, options...)
		}
		return options
	case link:
		return []string{"--symlink", m.src, m.dest}
	case emptied:
		return []string{"--tmpfs", m.dest, "--remount-ro", m.dest}
	default:
		return []string{"--ro-bind", m.src, m.dest}
	}
}

func (l layer) mount(dest string) mount {
	if l.overlay {
		return mount{kind: overlaid, src: l.seed, dest: dest, extra: l.extra, layer: l.dir}
	}
	return mount{kind: writable, src: l.files(), dest: dest}
}

// mounts lays out the sandbox's filesystem for one run.
func (b *bubblewrap) mounts(w *Workspace) ([]mount, error) {
	s := w.sandbox
	mounts := []mount{
		w.tree.mount(TreePath), w.home.mount(homePath), w.tmp.mount("/tmp"),
		{kind: readOnly, src: filepath.Join(w.root.Name(), scriptName), dest: scriptPath},
	}
	for i, objects := range w.spec.Objects {
		inside := w.spec.ObjectsPaths()[i]
		mounts = append(mounts, mount{kind: owned, src: objects, dest: inside})
		// This names folders by their paths on the host, and git would complain that they are gone.
		if alternates := "/info/alternates"; exists(objects + alternates) {
			mounts = append(mounts, s.cover(objects+alternates, inside+alternates))
		}
	}
	for inside, outside := range w.spec.Files {
		mounts = append(mounts, mount{kind: owned, src: outside, dest: inside})
	}
	if w.image != nil {
		return append(mounts, w.image...), nil
	}
	mounts = append(mounts, mount{kind: readOnly, src: s.etcDir(), dest: "/etc"})
	fromHost := s.withoutHidden(slices.Concat(b.etc, s.tools.mounts), slices.Concat(b.hide, s.tools.secrets))
	for _, m := range fromHost {
		// An earlier command may have put a link where a toolchain is to be mounted.
		if rest, ok := strings.CutPrefix(m.dest, "/tmp/"); ok {
			top, _, _ := strings.Cut(rest, "/")
			if err := w.tmp.remove(top); err != nil {
				return nil, err
			}
		}
	}
	return append(mounts, fromHost...), nil
}

// withoutHidden drops the mounts that are hidden or gone, and covers the hidden
// paths inside the others. It runs for each command, since files come and go.
func (s *Sandbox) withoutHidden(mounts []mount, hide []string) []mount {
	var hidden []string
	for _, name := range hide {
		if exists(name) {
			hidden = append(hidden, resolve(name))
		}
	}
	hidden = outermost(hidden)
	var kept []mount
	for _, m := range mounts {
		if m.kind == link {
			kept = append(kept, m)
			continue
		}
		if withinAny(m.src, hidden) || !exists(m.src) {
			continue
		}
		kept = append(kept, m)
		for _, name := range hidden {
			if within(name, m.src) && s.reachable(name, m.src) {
				kept = append(kept, s.cover(name, m.dest+strings.TrimPrefix(name, m.src)))
			}
		}
	}
	return kept
}

// cover puts an empty file or folder at dest, where the host's hidden path would show.
func (s *Sandbox) cover(hidden, dest string) mount {
	if info, err := os.Stat(hidden); err == nil && info.IsDir() {
		return mount{kind: emptied, dest: dest}
	}
	return mount{kind: readOnly, src: filepath.Join(s.etcDir(), emptyFile), dest: dest}
}

// reachable reports whether a check could walk from top down to name. If not,
// bubblewrap cannot cover the path, and does not need to.
func (s *Sandbox) reachable(name, top string) bool {
	if s.guest == nil {
		return true
	}
	for dir := filepath.Dir(name); within(dir, top); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && !guestMayEnter(info) {
			return false
		}
	}
	return true
}

func within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}

// outermost sorts paths and drops those inside another.
func outermost(paths []string) []string {
	var kept []string
	for _, name := range slices.Sorted(slices.Values(paths)) {
		if !withinAny(name, kept) {
			kept = append(kept, name)
		}
	}
	return kept
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// resolve follows links, where the path exists.
func resolve(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}
