package runner

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/flock"
	"github.com/handoff-gate/handoff/internal/lease"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/setup"
)

const (
	cachesKept = 3
	// A cache is brought up to date after a day, or an hour if part of its setup failed.
	cacheLife, partialCacheLife = 24 * time.Hour, time.Hour
	cacheRecord                 = "cache.json"

	// onlyCaches drops the rest of the home folder, which a setup expects to make itself.
	onlyCaches = `cd; shopt -s dotglob nullglob
for name in *; do
	case $name in go | .cache | .npm | .cargo | .rustup | .yarn | .local | .m2 | .gradle) ;; *) rm -rf -- "$name" ;; esac
done`
)

// A cache is a home folder that the default branch's setup and build have filled.
type cache struct {
	Key     string
	Expires time.Time
	// Done lists the keys of the setup commands that succeeded.
	Done []string

	home string
}

// cache returns the repository's cache, warming it first if need be. A run can do without, so any trouble gives nil.
func (j *job) cache(ctx context.Context) *cache {
	if j.options.Caches == "" || j.options.Home != "" || j.options.NoSandbox || j.source.Trusted == nil {
		return nil
	}
	commit, err := j.source.Trusted(ctx)
	if err != nil {
		return nil
	}
	tree, err := j.checkout(ctx, commit, checks.Graft{})
	if err != nil {
		return nil
	}
	// No step is passed on: a handoff has no say in what is cached.
	plan := j.setupPlan(ctx, tree, nil)
	dir := j.cacheDir(j.source.Cache)
	if len(plan.Commands)+len(plan.Builds) == 0 || lease.Hold(ctx, dir) != nil || os.MkdirAll(dir, 0o700) != nil {
		return nil
	}
	warming, err := lock(ctx, dir, flock.Exclusive)
	if err != nil {
		return nil
	}
	defer warming.Close()
	key := digest.Of(plan.Key, j.environment())
	found := newestCache(dir, key)
	if found == nil || time.Now().After(found.Expires) {
		if j.warm(ctx, dir, key, tree, plan, found) == nil {
			pruneCaches(dir)
		}
		if found = newestCache(dir, key); found == nil {
			return nil
		}
	}
	inUse, err := lock(ctx, filepath.Dir(found.home), flock.Shared)
	if err != nil {
		return nil
	}
	j.cleanups = append(j.cleanups, func() { _ = inUse.Close() })
	return found
}

func (r *Runner) cacheDir(name string) string {
	return filepath.Join(r.options.Caches, "repositories", name)
}

// DropCache removes the caches under a Source's name. No run may be using them.
func (r *Runner) DropCache(name string) error { return os.RemoveAll(r.cacheDir(name)) }

// warm adds a cache to dir, building on an expired one if there is one.
func (j *job) warm(ctx context.Context, dir, key string, tree *checkout, plan setup.Plan, expired *cache) error {
	spec := j.base
	spec.Tree = tree.dir
	if expired != nil {
		spec.Home = expired.home
	}
	if len(plan.Commands) > 0 {
		spec.Files = j.certificates()
	}
	workspace, err := j.sandbox.Open(ctx, spec)
	if err != nil {
		return err
	}
	defer workspace.Close()
	failures, err := j.install(ctx, workspace, plan, plan.Commands)
	if err != nil {
		return err
	}
	record := cache{Key: key, Expires: time.Now().Add(cacheLife)}
	for _, c := range plan.Commands {
		if slices.ContainsFunc(failures, func(f setupFailure) bool { return f.command == c }) {
			record.Expires = time.Now().Add(partialCacheLife)
		} else {
			record.Done = append(record.Done, c.Key)
		}
	}
	deadline := time.Now().Add(max(j.run.Sandbox.Timeout, leastSetupTime))
	for _, c := range append(slices.Clone(plan.Builds), setup.Command{Script: onlyCaches}) {
		// What does not compile is only not cached.
		command := sandbox.Command{Script: plan.Prelude(c.Dir, true) + c.Script, Dir: c.Dir, Timeout: max(time.Until(deadline), time.Second)}
		if _, err := workspace.Run(ctx, command); err != nil {
			return err
		}
	}
	dest := filepath.Join(dir, strconv.FormatInt(time.Now().UnixNano(), 10))
	text, err := json.Marshal(record)
	if err = errors.Join(err, os.Mkdir(dest, 0o755)); err == nil {
		err = j.sandbox.KeepHome(workspace, filepath.Join(dest, "home"))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(dest))
	}
	return os.WriteFile(filepath.Join(dest, cacheRecord), text, 0o600)
}

// cacheFolders lists a repository's caches, the newest first.
func cacheFolders(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		if !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

func newestCache(dir, key string) *cache {
	for _, folder := range cacheFolders(dir) {
		c := cache{home: filepath.Join(folder, "home")}
		if text, err := os.ReadFile(filepath.Join(folder, cacheRecord)); err == nil && json.Unmarshal(text, &c) == nil && c.Key == key {
			return &c
		}
	}
	return nil
}

// pruneCaches removes the older caches that no run is using.
func pruneCaches(dir string) {
	folders := cacheFolders(dir)
	for _, folder := range folders[min(len(folders), cachesKept):] {
		if unused, err := tryLock(folder, flock.Exclusive); err == nil {
			// The record goes first, so that half a cache is never taken for one.
			_ = errors.Join(os.Remove(filepath.Join(folder, cacheRecord)), os.RemoveAll(folder), unused.Close())
		}
	}
}

// lock waits for a folder's lock. Closing the file releases it.
func lock(ctx context.Context, dir string, mode flock.Mode) (file *os.File, err error) {
	err = flock.Retry(ctx, func() (err error) {
		file, err = tryLock(dir, mode)
		return err
	})
	return file, err
}

func tryLock(dir string, mode flock.Mode) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := flock.Try(file, mode); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
