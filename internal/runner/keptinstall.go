package runner

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/lease"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/seal"
	"github.com/handoff-gate/handoff/internal/setup"
)

const (
	installsKept  = 4
	installRecord = "install.json"
)

// A keptInstall describes a folder that holds what a plan's standalone commands wrote. They saw only
// the files in its key, so it serves any commit with those files, whichever pull request asked for it first.
type keptInstall struct {
	Expires time.Time `json:"expires"`
	// Usable is false if the commands need the whole tree, or failed. The folder then only saves trying again.
	Usable bool `json:"usable"`
}

func isStandalone(c lang.Command) bool { return c.Standalone }

// useKeptInstall holds what the standalone commands install until the run ends, and runs them first if need be.
// A run can do without, so any error gives nil.
func (a *activeRun) useKeptInstall(
	ctx context.Context, spec sandbox.Spec, plan setup.Plan, commands []lang.Command,
) *setupResult {
	commands = slices.DeleteFunc(slices.Clone(commands), func(c lang.Command) bool { return !c.Standalone })
	if len(commands) == 0 || !a.hasCaches() || a.source.Fresh {
		return nil
	}
	commands = append(commands, plan.Audits...)
	parent, err := a.holdFolder(ctx, "installs")
	if err != nil {
		return nil
	}
	// The install includes the home folder that it started from, so it lasts no longer than that cache.
	key := digest.Of(a.environmentKey(), spec.Home, plan.Inputs, commands, plan.Prelude(".", false))
	unlock, err := lockWork(ctx, parent+"-"+key+".lock")
	if err != nil {
		return nil
	}
	defer unlock()
	dir, sealed := findInstall(ctx, parent, key)
	if dir == "" {
		dir = filepath.Join(parent, key+"-"+strconv.FormatInt(time.Now().UnixNano(), 10))
		if err := lease.Hold(ctx, dir); err != nil {
			return nil
		}
		defer pruneInstalls(parent)
		if sealed, err = a.keepInstall(ctx, dir, spec, plan, commands); err != nil {
			return nil
		}
	}
	if record, err := readInstall(dir); err != nil || !record.Usable {
		return nil
	}
	a.relyOn(sealed)
	result := setupResultIn(dir)
	return &result
}

// keepInstall runs commands in a tree of the plan's inputs alone, without git's objects.
func (a *activeRun) keepInstall(
	ctx context.Context, dir string, spec sandbox.Spec, plan setup.Plan, commands []lang.Command,
) (seal.Seal, error) {
	scratch, err := os.MkdirTemp(a.setups.dir, "")
	if err != nil {
		return seal.Seal{}, err
	}
	defer os.RemoveAll(scratch)
	spec.Tree = filepath.Join(scratch, "tree")
	spec.Objects = nil
	if err := errors.Join(writeTree(spec.Tree, plan.Inputs), os.Mkdir(dir, 0o755)); err != nil {
		return seal.Seal{}, errors.Join(err, os.RemoveAll(dir))
	}
	result, err := a.installInto(ctx, dir, spec, plan, commands)
	if err != nil {
		return seal.Seal{}, errors.Join(err, os.RemoveAll(dir))
	}
	record := keptInstall{Expires: time.Now().Add(cacheLife), Usable: len(result.failures) == 0}
	if len(withoutUnfinished(result.failures)) > 0 {
		record.Expires = time.Now().Add(partialCacheLife) // the failure may be the network's
	}
	if !record.Usable {
		err = errors.Join(os.RemoveAll(result.home), os.RemoveAll(result.extra))
	}
	text, _ := json.Marshal(record) // it has only a time and a flag
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, installRecord), text, 0o600)); err != nil {
		return seal.Seal{}, err
	}
	// The seal comes last, so that half an install is never taken for one.
	return seal.Write(dir, seal.Contents)
}

func writeTree(dir string, files map[string][]byte) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func readInstall(dir string) (record keptInstall, err error) {
	text, err := os.ReadFile(filepath.Join(dir, installRecord))
	if err == nil {
		err = json.Unmarshal(text, &record)
	}
	return record, err
}

func isCurrentInstall(dir string) bool {
	record, err := readInstall(dir)
	return err == nil && time.Now().Before(record.Expires)
}

// findInstall holds an install with the key until ctx ends. It is empty if all have expired or are damaged.
func findInstall(ctx context.Context, parent, key string) (dir string, sealed seal.Seal) {
	for _, folder := range lease.List(parent) {
		isWanted := strings.HasPrefix(filepath.Base(folder.Path), key) && isCurrentInstall(folder.Path)
		if !isWanted || lease.Hold(ctx, folder.Path) != nil {
			continue
		}
		if sealed, err := seal.Open(folder.Path); err == nil {
			return folder.Path, sealed
		}
		_ = os.Remove(filepath.Join(folder.Path, installRecord)) // so that it is pruned
	}
	return "", seal.Seal{}
}

// pruneInstalls removes the expired and the least recently used, apart from those that a run is using or making.
func pruneInstalls(parent string) {
	folders := lease.List(parent)
	slices.SortFunc(folders, func(a, b lease.Folder) int { return b.Used.Compare(a.Used) })
	for i, folder := range folders {
		if i >= installsKept || !isCurrentInstall(folder.Path) {
			_ = lease.Evict(folder.Path) // the next install tries again
		}
	}
}
