package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// A JobFolder is the checkout of a CI job, in which commands run in place. What the job has installed
// often knows that folder's path, so in a copy it would still load the job's code and not the run's.
//
// It serves one workspace at a time. Each gets its own tracked files, and shares the job's untracked ones.
type JobFolder struct {
	Dir string
	// GitDir holds the job's .git until Return. It may have the job's token, and shows another commit than a run's.
	GitDir string
	// Tracked lists the files of the commit that the job has checked out.
	Tracked []string

	isLent   bool
	lastTime time.Time
}

// BorrowJobFolder moves the folder's .git into aside, which must exist. Call Return afterwards.
func BorrowJobFolder(dir, aside string, tracked []string) (*JobFolder, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	j := &JobFolder{Dir: dir, GitDir: filepath.Join(aside, ".git"), Tracked: tracked, lastTime: time.Now()}
	if err := move(filepath.Join(dir, ".git"), j.GitDir); err != nil {
		return nil, err
	}
	return j, nil
}

// Return leaves the folder as the job had it.
func (j *JobFolder) Return() error {
	if j.isLent {
		return errors.New("the job's files could not be put back after a run")
	}
	return move(j.GitDir, filepath.Join(j.Dir, ".git"))
}

// nextTime is in another second than the last, since some caches tell a changed file only by its size and second.
func (j *JobFolder) nextTime() time.Time {
	j.lastTime = slices.MaxFunc([]time.Time{time.Now(), j.lastTime.Truncate(time.Second).Add(time.Second)},
		time.Time.Compare)
	return j.lastTime
}

// move also works between file systems, as in a container whose workspace is a volume.
func move(from, to string) error {
	if err := os.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if out, err := exec.Command("mv", from, to).CombinedOutput(); err != nil {
		return fmt.Errorf("move %s: %w: %s", from, err, out)
	}
	return nil
}
