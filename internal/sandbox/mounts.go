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
func (w *Workspace) mounts() ([]mount, error) {
	s := w.sandbox
	mounts := []mount{
		w.tree.mount(TreePath), w.home.mount(homePath), w.tmp.mount("/tmp"),
		{kind: readOnly, src: filepath.Join(w.root.Name(), scriptName), dest: scriptPath},
	}
	if w.spec.Objects != "" {
		mounts = append(mounts, mount{kind: owned, src: w.spec.Objects, dest: ObjectsPath})
	}
	for inside, host := range w.spec.Files {
		mounts = append(mounts, mount{kind: owned, src: host, dest: inside})
	}
	if w.image != nil {
		return append(mounts, w.image...), nil
	}
	mounts = append(mounts, mount{kind: readOnly, src: s.etcDir(), dest: "/etc"})
	host := s.withoutHidden(slices.Concat(s.etc, s.tools.mounts))
	for _, m := range host {
		// An earlier command may have put a link where a toolchain is to be mounted.
		if rest, ok := strings.CutPrefix(m.dest, "/tmp/"); ok {
			first, _, _ := strings.Cut(rest, "/")
			tmp, err := w.tmp.open()
			if err != nil {
				return nil, err
			}
			err = removeAll(tmp, first)
			_ = tmp.Close()
			if err != nil {
				return nil, err
			}
		}
	}
	return append(mounts, host...), nil
}

// withoutHidden drops the mounts that are hidden or gone, and covers the hidden
// paths inside the others. It looks afresh for each run, as files come and go.
func (s *Sandbox) withoutHidden(mounts []mount) []mount {
	var hidden []string
	for _, name := range slices.Concat(s.hide, s.tools.secrets) {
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
			if !within(name, m.src) || !s.reachable(name, m.src) {
				continue
			}
			cover := mount{kind: readOnly, src: filepath.Join(s.etcDir(), emptyFile), dest: m.dest + strings.TrimPrefix(name, m.src)}
			if info, err := os.Stat(name); err == nil && info.IsDir() {
				cover = mount{kind: emptied, dest: cover.dest}
			}
			kept = append(kept, cover)
		}
	}
	return kept
}

// reachable reports whether a check could walk from top down to name. What it
// cannot reach, bubblewrap can neither cover nor needs to.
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
