package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A loan is what one workspace has changed in the job's folder.
type loan struct {
	copier
	job *JobFolder
	// displaced are the job's files that wait in aside, each under its index.
	displaced []string
	aside     string
	// kept holds the job's entries in each folder that the two trees share. Any other is the run's.
	kept         map[string][]string
	sparesBuilds bool
}

// lend makes the folder the workspace's tree.
func (j *JobFolder) lend(ctx context.Context, w *Workspace) error {
	if j.isLent {
		return errors.New("the job's folder still holds another run's files")
	}
	w.tree = layer{dir: filepath.Join(w.root.Name(), "tree"), seed: w.spec.Tree, inPlace: j.Dir}
	if err := os.Mkdir(w.tree.dir, 0o700); err != nil {
		return err
	}
	c, err := w.sandbox.openCopier(w.tree)
	if err != nil {
		return err
	}
	j.isLent = true
	w.loan = &loan{copier: c, job: j, aside: w.tree.dir, kept: map[string][]string{}}
	w.loan.sparesBuilds = w.spec.SparesBuilds
	for _, name := range j.Tracked {
		if err := w.loan.displaceIfDeleted(name); err != nil {
			return err
		}
	}
	return w.loan.fill(ctx, ".")
}

func (l *loan) displaceIfDeleted(name string) error {
	if _, err := l.from.Lstat(name); err == nil {
		return nil
	}
	if _, err := l.to.Lstat(name); err != nil {
		return nil //nolint:nilerr // The job has not checked it out, or has removed it.
	}
	if err := l.displace(name); err != nil {
		return err
	}
	// Only an empty folder can be removed.
	for dir := path.Dir(name); dir != "." && l.to.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}

func (l *loan) displace(name string) error {
	if err := move(filepath.Join(l.job.Dir, name), l.asidePath(len(l.displaced))); err != nil {
		return err
	}
	l.displaced = append(l.displaced, name)
	return nil
}

func (l *loan) asidePath(i int) string { return filepath.Join(l.aside, strconv.Itoa(i)) }

// fill gives a folder the run's entries. Those that are already right keep their times, and so their builds.
func (l *loan) fill(ctx context.Context, dir string) error {
	names, err := children(l.from, dir)
	if err != nil {
		return err
	}
	var missing []string
	for _, name := range names {
		isRight, err := l.keepOrDisplace(ctx, name)
		if err != nil {
			return err
		}
		if !isRight {
			missing = append(missing, name)
		}
	}
	kept, err := children(l.to, dir)
	if err != nil {
		return err
	}
	if l.sparesBuilds {
		if kept, err = l.copyBuilds(ctx, kept, names); err != nil {
			return err
		}
	}
	slices.Sort(kept)
	l.kept[dir] = kept
	for _, name := range missing {
		if err := l.copy(ctx, name); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// buildFolders are where builds usually write. Another commit's build must not stay there for the next run.
var buildFolders = strings.Fields("dist build out lib bin esm cjs gen generated")

// copyBuilds puts copies in the place of the untracked build folders, and returns the other entries.
func (l *loan) copyBuilds(ctx context.Context, entries, tracked []string) (rest []string, err error) {
	for _, name := range entries {
		if !slices.Contains(buildFolders, path.Base(name)) || slices.Contains(tracked, name) {
			rest = append(rest, name)
			continue
		}
		if err := l.displace(name); err != nil {
			return nil, err
		}
		original := l.asidePath(len(l.displaced) - 1)
		cp := exec.CommandContext(ctx, "cp", "-pPR", original, filepath.Join(l.job.Dir, name))
		if out, err := cp.CombinedOutput(); err != nil {
			return nil, errors.Join(fmt.Errorf("copy %s: %w: %s", name, err, out), removeAll(l.to, name))
		}
	}
	return rest, nil
}

func (l *loan) keepOrDisplace(ctx context.Context, name string) (isKept bool, err error) {
	want, err := l.from.Lstat(name)
	if err != nil {
		return false, err
	}
	got, err := l.to.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	isComparable := got.Mode().Type() == want.Mode().Type() && path.Base(name) != ".git"
	if isComparable && want.IsDir() {
		return true, l.fill(ctx, name)
	}
	if isComparable {
		if same, err := l.sameFile(name, want, got); same || err != nil {
			return same, err
		}
	}
	return false, l.displace(name)
}

// end removes what the run has added beside the tracked files, so that no later run rests on it.
func (l *loan) end(w *Workspace) error {
	defer l.close()
	if w.needsRestore {
		if _, err := w.Restore(); err != nil {
			return err
		}
	}
	for dir, kept := range l.kept {
		names, err := children(l.to, dir)
		if err != nil {
			return err
		}
		for _, name := range names {
			if _, isKept := slices.BinarySearch(kept, name); isKept {
				continue
			}
			if err := removeAll(l.to, name); err != nil {
				return err
			}
		}
	}
	if err := l.putBackDisplaced(); err != nil {
		return err
	}
	l.job.isLent = false
	w.loan = nil
	return nil
}

// putBackDisplaced gives the files a new time, since builds have seen others under their names.
func (l *loan) putBackDisplaced() error {
	if len(l.displaced) == 0 {
		return nil
	}
	now := l.job.nextTime()
	for i, name := range slices.Backward(l.displaced) {
		if err := l.to.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := move(l.asidePath(i), filepath.Join(l.job.Dir, name)); err != nil {
			return err
		}
		if info, err := l.to.Lstat(name); err == nil && info.Mode().IsRegular() {
			if err := l.to.Chtimes(name, time.Time{}, now); err != nil {
				return err
			}
		}
	}
	return nil
}
