package runner

import (
	"path/filepath"

	"github.com/handoff-gate/handoff/internal/sandbox"
)

// Kept returns the folders under which the caches, by their Source's names, and the images lie. A run holds a lease on those that it uses.
func (r *Runner) Kept() (caches, images string) { return r.cacheDir(""), r.imagesDir() }

func (r *Runner) imagesDir() string {
	if r.options.Caches == "" {
		return filepath.Join(r.setups.dir, "images")
	}
	return filepath.Join(r.options.Caches, "images")
}

// RemoveScratch removes the Dir of a Runner that has ended.
func RemoveScratch(dir string) error { return sandbox.Remove(dir) }
