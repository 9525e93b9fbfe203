package guard

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A change is what a write would put into the diff.
type change struct {
	action.Change
	// named is the path as the step gives it, which may lead through a link.
	named string
}

func (c change) isRestrictedBy(rule action.Action) bool {
	return rule.Restricts(c.Change) || (c.named != "" && rule.Restricts(action.Change{Path: c.named, Deleted: c.Deleted}))
}

// changes leaves out the writes outside the repository.
func (g Guard) changes(ctx context.Context, writes []shell.Write) (changes []change, err error) {
	branches := sync.OnceValues(func() ([]git.Ref, error) { return g.Repo.DefaultBranches(ctx) })
	for _, write := range writes {
		for _, target := range targets(write) {
			if !write.Removes {
				if name, inside := g.relative(git.ResolveLinks(target)); inside {
					changes = append(changes, change{action.Change{Path: name}, g.named(target)})
				}
				continue
			}
			removed, err := g.removedBy(ctx, target, branches)
			if err != nil {
				return nil, err
			}
			for _, name := range removed {
				changes = append(changes, change{Change: action.Change{Path: name, Deleted: true}})
			}
		}
	}
	return changes, nil
}

// targets expands wildcards, and names the files that land in a folder.
func targets(write shell.Write) []string {
	if info, err := os.Stat(write.Path); err == nil && info.IsDir() && len(write.Sources) > 0 {
		var paths []string
		for _, source := range write.Sources {
			paths = append(paths, filepath.Join(write.Path, filepath.Base(source)))
		}
		return paths
	}
	if _, err := os.Lstat(write.Path); err != nil {
		matches, _ := filepath.Glob(write.Path) // a bad pattern is a plain name
		removesOnlyMatches := write.Removes && strings.Contains(write.Path, "*")
		if len(matches) > 0 || removesOnlyMatches {
			return matches
		}
	}
	return []string{write.Path}
}

// removedBy lists the base's files that go with a file or folder. Removing any other only undoes its addition.
func (g Guard) removedBy(ctx context.Context, target string, branches func() ([]git.Ref, error)) ([]string, error) {
	name, inside := g.relative(filepath.Join(git.ResolveLinks(filepath.Dir(target)), filepath.Base(target)))
	if !inside {
		return nil, nil
	}
	if _, err := os.Lstat(target); err != nil {
		return []string{name}, nil //nolint:nilerr // The script may make it first.
	}
	bases, err := branches()
	if err != nil || len(bases) == 0 {
		return []string{name}, err
	}
	return g.Repo.FilesAt(ctx, bases[0].Commit, name)
}

// named gives a path from the repository's root, with only the links above that root followed.
func (g Guard) named(target string) string {
	for dir := filepath.Dir(target); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if git.ResolveLinks(dir) == g.Repo.Root() {
			return strings.TrimPrefix(target, dir+"/")
		}
	}
	return ""
}

func (g Guard) relative(target string) (name string, inside bool) {
	name, err := filepath.Rel(g.Repo.Root(), target)
	isGitsOwn := name == ".git" || strings.HasPrefix(name, ".git/")
	return name, err == nil && filepath.IsLocal(name) && !isGitsOwn
}
