package runner

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/secret"
)

// maxMissingLFS bounds the files that a result names.
const maxMissingLFS = 20

// lfsFiller replaces the Git LFS pointers of a tree and its submodules.
type lfsFiller struct {
	root  string
	found int
	// missing says which files stay pointers, and why.
	missing []string
}

// fill serves the checkout of repo in dir, which is relative to the root.
func (f *lfsFiller) fill(ctx context.Context, repo *git.Repo, dir string) error {
	files, err := repo.FillLFS(ctx, filepath.Join(f.root, dir))
	f.found += files.Found
	for _, name := range slices.Sorted(maps.Keys(files.Missing)) {
		if len(f.missing) < maxMissingLFS {
			f.missing = append(f.missing, describeMissing(path.Join(dir, name), files.Missing[name]))
		}
	}
	return err
}

func describeMissing(name string, cause error) string {
	return fmt.Sprintf("%.300s", secret.Redact(name+": "+cause.Error()))
}
