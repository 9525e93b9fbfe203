package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
)

// A Listing holds the paths that a workspace has at one time, in its tree, its HOME and its /tmp.
type Listing struct {
	// spared reports whether a folder of this name is neither looked into nor removed.
	spared func(name string) bool
	paths  map[string]map[string]bool
}

// List notes the present paths, for RemoveAdded.
func (w *Workspace) List(spared func(name string) bool) (Listing, error) {
	listing := Listing{spared: spared, paths: map[string]map[string]bool{}}
	err := w.eachLayer(listing, func(l layer, _ *os.Root, names []string) {
		listing.paths[l.dir] = map[string]bool{}
		for _, name := range names {
			listing.paths[l.dir][name] = true
		}
	})
	return listing, err
}

// RemoveAdded removes what commands have added since a listing. The host's own HOME and /tmp are left alone.
func (w *Workspace) RemoveAdded(since Listing) error {
	return w.eachLayer(since, func(l layer, files *os.Root, names []string) {
		for _, name := range slices.Backward(names) {
			if !since.paths[l.dir][name] {
				_ = files.Remove(name) // this fails for a folder that holds a spared one
			}
		}
	})
}

// eachLayer gives each layer's paths, with every folder before its content.
func (w *Workspace) eachLayer(listing Listing, visit func(l layer, files *os.Root, names []string)) error {
	for _, l := range []layer{w.tree, w.home, w.tmp} {
		if l.dir == "" {
			continue
		}
		files, err := l.open()
		if err != nil {
			return fmt.Errorf("list the workspace's files: %w", err)
		}
		var names []string
		err = walk(files, ".", func(name string, info fs.FileInfo) error {
			base := path.Base(name)
			if info.IsDir() && (base == ".git" || base == scratchName || listing.spared(base)) {
				return fs.SkipDir
			}
			names = append(names, name)
			if info.IsDir() {
				return makeAccessible(files, name, info)
			}
			return nil
		})
		if err == nil {
			visit(l, files, names)
		}
		if err := errors.Join(err, files.Close()); err != nil {
			return fmt.Errorf("list the workspace's files: %w", err)
		}
	}
	return nil
}
