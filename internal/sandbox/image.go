package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

const (
	// The sandbox's own versions of these replace an image's.
	ownFolders = "/proc /dev /sys /run /tmp /var/tmp " + TreePath + " " + homePath
	ownEtc     = "/etc/passwd /etc/group /etc/hosts /etc/hostname /etc/nsswitch.conf /etc/resolv.conf /etc/gitconfig"

	defaultImagePath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// useImage finds the bash of Spec.Root and lays out its mounts.
func (w *Workspace) useImage() error {
	root, err := os.OpenRoot(w.spec.Root)
	if err != nil {
		return fmt.Errorf("open the image: %w", err)
	}
	defer root.Close()
	folders := filepath.SplitList(defaultImagePath + ":" + imageEnv(w.spec.RootEnv)["PATH"])
	found := slices.IndexFunc(folders, func(dir string) bool {
		return path.IsAbs(dir) && lookUp(root, path.Join(".", dir, "bash")) != nil
	})
	if found < 0 {
		return errors.New("checks run with bash, and the image has none: use an image that has bash")
	}
	w.imageBash = path.Join(folders[found], "bash")
	w.image, err = imageMounts(w.spec.Root, "/")
	if err != nil {
		return fmt.Errorf("read the image: %w", err)
	}
	for name := range strings.FieldsSeq(ownEtc) {
		src := filepath.Join(w.sandbox.etcDir(), path.Base(name))
		w.image = append(w.image, mount{kind: readOnly, src: src, dest: name})
	}
	return nil
}

// bash is the path of bash, as commands see it.
func (w *Workspace) bash() string { return cmp.Or(w.imageBash, w.sandbox.bash) }

// imageMounts shows a folder's entries one by one, which leaves room for our own
// without writing to the image. Links are made anew, never followed on the host,
// and none may lie on the way to a mount of ours.
func imageMounts(root, dir string) ([]mount, error) {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return nil, err
	}
	own := strings.Fields(ownFolders + " " + ownEtc)
	var mounts []mount
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		src := filepath.Join(root, name)
		switch {
		case slices.Contains(own, name):
		case slices.ContainsFunc(own, func(ours string) bool { return within(ours, name) }):
			if entry.IsDir() {
				inner, err := imageMounts(root, name)
				if err != nil {
					return nil, err
				}
				mounts = append(mounts, inner...)
			}
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(src)
			if err != nil {
				return nil, err
			}
			mounts = append(mounts, mount{kind: link, src: target, dest: name})
		case entry.IsDir() || entry.Type().IsRegular():
			mounts = append(mounts, mount{kind: owned, src: src, dest: name})
		}
	}
	return mounts, nil
}

func imageEnv(entries []string) map[string]string {
	env := map[string]string{"PATH": defaultImagePath}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	// The official images put these caches in the root, which is read-only here.
	for _, name := range ecosystem.Names(lang.ImageCacheVariables, "") {
		delete(env, name)
	}
	return env
}
