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

	"github.com/gofrs/flock"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/lease"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/seal"
	"github.com/handoff-gate/handoff/internal/setup"
)

const (
	cachesKept     = 3
	lockRetryDelay = 10 * time.Millisecond
	// A cache is brought up to date after a day, or an hour if part of its setup failed.
	cacheLife, partialCacheLife = 24 * time.Hour, time.Hour
	cacheRecord                 = "cache.json"
)

var (
	homeCacheNames = ecosystem.Names(lang.HomeCaches, ".cache .local")
	// keepOnlyCaches deletes the rest of the home folder, which a setup expects to make itself.
	keepOnlyCaches = `cd; shopt -s dotglob nullglob
for name in *; do
	case $name in ` + strings.Join(homeCacheNames, " | ") + `) ;; *) rm -rf -- "$name" ;; esac
done`
)

// A cache is a home folder that the default branch's setup and build have filled.
type cache struct {
	Key     string    `json:"Key"`
	Expires time.Time `json:"Expires"`
	// Done lists the keys of the setup commands that succeeded.
	Done []string `json:"Done"`
	// Failed lists the keys of the others, which are not tried again until the cache expires.
	Failed []string `json:"Failed,omitempty"`
	// Parts is set in a cache that all repositories share. It lists the toolchain's parts, and Done those built.
	Parts []string `json:"Parts,omitempty"`

	home string
}

// covers reports whether the cache already holds all that a command would write.
func (c *cache) covers(command lang.Command) bool {
	return command.HomeOnly && slices.Contains(c.Done, command.Key)
}

func (c *cache) hasTried(command lang.Command) bool {
	return slices.Contains(c.Done, command.Key) || slices.Contains(c.Failed, command.Key)
}

// useCache holds the repository's cache until the run ends, and warms it
// first if need be. A run can do without one, so any error gives nil.
func (a *activeRun) useCache(ctx context.Context, runPlan setup.Plan) *cache {
	if !a.hasCaches() || runPlan.IsEmpty() {
		return nil
	}
	commit, err := a.source.Trusted(ctx)
	if err != nil {
		return nil
	}
	tree, err := a.checkout(ctx, commit, checks.Graft{})
	if err != nil {
		return nil
	}
	// A handoff has no say in what is cached, except that its checks choose among the cacheable commands.
	plan := a.planSetup(ctx, tree, nil)
	var forChecks setup.Plan
	if len(runPlan.Cacheable) > 0 {
		forChecks = a.planSetup(ctx, tree, a.run.Steps)
	}
	dir := a.cacheDir(a.source.Cache)
	nothingToCache := plan.IsEmpty() && len(forChecks.Cacheable) == 0
	if nothingToCache || lease.Hold(ctx, dir) != nil || os.MkdirAll(dir, 0o700) != nil {
		return nil
	}
	warming := folderLock(dir)
	if _, err := warming.TryLockContext(ctx, lockRetryDelay); err != nil {
		return nil
	}
	defer warming.Close()
	key := digest.Of(plan.Key, a.environmentKey())
	found := a.holdCache(ctx, dir, key)
	if found == nil || time.Now().After(found.Expires) {
		fresh := cache{Key: key, Expires: time.Now().Add(cacheLife)}
		if found != nil {
			fresh.home = found.home
		} else if len(plan.Builds) > 0 {
			fresh.home = a.sharedHome(ctx, tree)
		}
		if a.warm(ctx, dir, tree, plan, fresh) == nil {
			pruneCaches(dir)
		}
		found = a.holdCache(ctx, dir, key)
	}
	if found == nil {
		return nil
	}
	forChecks.Commands = slices.DeleteFunc(forChecks.Cacheable, found.hasTried)
	forChecks.Builds = nil
	if !forChecks.IsEmpty() && a.warm(ctx, dir, tree, forChecks, *found) == nil {
		pruneCaches(dir)
		return a.holdCache(ctx, dir, key)
	}
	return found
}

func (a *activeRun) hasCaches() bool {
	disabled := a.options.Caches == "" || a.options.Home != "" || a.options.NoSandbox
	return !disabled && a.source.Trusted != nil
}

// holdFolder makes a folder beside the repository's caches, and keeps them all from eviction until ctx ends.
// Its name starts with a dot, so that it is not taken for a cache.
func (a *activeRun) holdFolder(ctx context.Context, name string) (string, error) {
	dir := a.cacheDir(a.source.Cache)
	if err := lease.Hold(ctx, dir); err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "."+name)
	return dir, os.MkdirAll(dir, 0o700)
}

// lockWork waits until no other run, in any process, does the work that a file stands for.
// The lock only saves work: after its file is removed, two runs may hold it.
func lockWork(ctx context.Context, file string) (unlock func(), err error) {
	lock := flock.New(file)
	if _, err := lock.TryLockContext(ctx, lockRetryDelay); err != nil {
		return nil, err
	}
	return func() { _ = errors.Join(os.Remove(file), lock.Close()) }, nil
}

// Caches is a folder of what Runners keep. A run holds a lease on each folder in it that it uses.
type Caches string

// Repositories holds the caches, by their Source's names.
func (c Caches) Repositories() string { return filepath.Join(string(c), "repositories") }

// Toolchains holds the builds that all repositories share.
func (c Caches) Toolchains() string { return filepath.Join(string(c), "toolchains") }

// Images holds the unpacked images.
func (c Caches) Images() string { return filepath.Join(string(c), "images") }

func (r *Runner) cacheDir(name string) string {
	return filepath.Join(Caches(r.options.Caches).Repositories(), name)
}

// warm adds a cache to dir. It starts as a copy of record, whose home may be empty, and gains what the plan fetches.
func (a *activeRun) warm(ctx context.Context, dir string, tree *checkout, plan setup.Plan, record cache) error {
	spec := a.spec
	spec.Tree = tree.dir
	spec.Home = record.home
	if len(plan.Commands) > 0 {
		spec.Files = a.certificates()
	}
	workspace, err := a.sandbox.Open(ctx, spec)
	if err != nil {
		return err
	}
	defer workspace.Close()
	failures, err := a.install(ctx, workspace, plan, plan.Commands)
	if err != nil {
		return err
	}
	for _, c := range plan.Commands {
		if slices.ContainsFunc(failures, func(f setupFailure) bool { return f.command == c }) {
			record.Failed = append(record.Failed, c.Key)
		} else {
			record.Done = append(record.Done, c.Key)
		}
	}
	if soon := time.Now().Add(partialCacheLife); len(failures) > 0 && soon.Before(record.Expires) {
		record.Expires = soon
	}
	deadline := time.Now().Add(a.setupTimeout())
	for _, c := range append(slices.Clone(plan.Builds), lang.Command{Script: keepOnlyCaches, Name: "saving the cache"}) {
		a.reportPreparing(c)
		// The exit status does not matter: what does not compile is not cached.
		script := plan.Prelude(c.Dir, true) + c.Script
		command := sandbox.Command{Script: script, Dir: c.Dir, Timeout: timeLeft(deadline)}
		if _, err := workspace.Run(ctx, command); err != nil {
			return err
		}
	}
	return a.saveCache(workspace, dir, record)
}

// saveCache makes a workspace's home folder the newest cache in dir.
func (a *activeRun) saveCache(workspace *sandbox.Workspace, dir string, record cache) error {
	dest := filepath.Join(dir, strconv.FormatInt(time.Now().UnixNano(), 10))
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dest, 0o755); err != nil {
		return err
	}
	if err := a.sandbox.KeepHome(workspace, filepath.Join(dest, "home")); err != nil {
		return errors.Join(err, os.RemoveAll(dest))
	}
	if err := os.WriteFile(filepath.Join(dest, cacheRecord), text, 0o600); err != nil {
		return err
	}
	_, err = seal.Write(dest, seal.Contents)
	return err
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

// holdCache keeps the newest whole cache with this key from being pruned, until the run ends. It is nil for none.
func (a *activeRun) holdCache(ctx context.Context, dir, key string) *cache {
	for _, folder := range cacheFolders(dir) {
		c := cache{home: filepath.Join(folder, "home")}
		text, err := os.ReadFile(filepath.Join(folder, cacheRecord))
		if err != nil || json.Unmarshal(text, &c) != nil || c.Key != key {
			continue
		}
		inUse := folderLock(folder)
		if _, err := inUse.TryRLockContext(ctx, lockRetryDelay); err != nil {
			continue
		}
		a.cleanups = append(a.cleanups, func() { _ = inUse.Close() })
		sealed, err := seal.Open(folder)
		if err != nil {
			// An older one may share the damaged file. None is returned, so that a new one starts from nothing.
			return nil
		}
		a.relyOn(sealed)
		return &c
	}
	return nil
}

// pruneCaches removes the older caches that no run is using.
func pruneCaches(dir string) {
	folders := cacheFolders(dir)
	for _, folder := range folders[min(len(folders), cachesKept):] {
		lock := folderLock(folder)
		if unused, _ := lock.TryLock(); unused {
			// The record goes first, so that half a cache is never taken for one.
			_ = errors.Join(os.Remove(filepath.Join(folder, cacheRecord)), os.RemoveAll(folder), lock.Close())
		}
	}
}

func folderLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }
