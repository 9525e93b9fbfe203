package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/lease"
	"github.com/handoff-gate/handoff/internal/sandbox"
)

// sharedHome returns a home folder in which the toolchain's own parts that a tree uses are built, or "".
// All repositories share it. One can only have more of those parts built: none of its files or settings get in.
func (a *activeRun) sharedHome(ctx context.Context, tree *checkout) string {
	if !a.hasCaches() || a.spec.Root != "" {
		return ""
	}
	machine := a.describeMachine(ctx)
	for _, l := range ecosystem.All {
		if l.SharedBuild == nil {
			continue
		}
		wanted := l.SharedBuild.Uses(lang.NewTree(tree.files, tree.read), machine)
		if len(wanted) == 0 {
			continue
		}
		key := digest.Of(l.Name, machine.Ask(strings.Fields(l.PrintVersion)...))
		if found := a.useShared(ctx, l.SharedBuild, key, wanted); found != nil {
			return found.home
		}
	}
	return ""
}

// useShared holds a shared cache until the run ends, after adding what it lacks. Any error gives nil, or the old one.
func (a *activeRun) useShared(ctx context.Context, build *lang.SharedBuild, key string, wanted []string) *cache {
	dir := filepath.Join(Caches(a.options.Caches).Toolchains(), key)
	if lease.Hold(ctx, dir) != nil || os.MkdirAll(dir, 0o700) != nil {
		return nil
	}
	if found := a.holdCache(ctx, dir, key); found.hasBuilt(wanted) {
		return found
	}
	building := folderLock(dir)
	if _, err := building.TryLockContext(ctx, lockRetryDelay); err != nil {
		return nil
	}
	defer building.Close()
	found := a.holdCache(ctx, dir, key) // another run may have built them meanwhile
	if found.hasBuilt(wanted) {
		return found
	}
	record := cache{Key: key}
	if found != nil {
		record = *found
	}
	if a.buildShared(ctx, dir, build, record, wanted) != nil {
		return found
	}
	pruneCaches(dir)
	return a.holdCache(ctx, dir, key)
}

// hasBuilt passes over the names that are no parts of the toolchain.
func (c *cache) hasBuilt(wanted []string) bool {
	return c != nil && !slices.ContainsFunc(wanted, func(name string) bool {
		return slices.Contains(c.Parts, name) && !slices.Contains(c.Done, name)
	})
}

// buildShared adds a cache to dir, which starts as a copy of record.
func (a *activeRun) buildShared(
	ctx context.Context, dir string, build *lang.SharedBuild, record cache, wanted []string,
) error {
	empty, err := os.MkdirTemp(a.setups.dir, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(empty)
	spec := sandbox.Spec{Tree: filepath.Join(empty, "tree"), Home: record.home, Limits: a.spec.Limits}
	spec.Limits.Memory = config.DefaultPolicy().Sandbox.Memory
	if err := os.Mkdir(spec.Tree, 0o755); err != nil {
		return err
	}
	workspace, err := a.sandbox.Open(ctx, spec)
	if err != nil {
		return err
	}
	defer workspace.Close()
	run := func(script string) (string, error) {
		ran, err := workspace.Run(ctx, sandbox.Command{Script: script, Timeout: minSetupTime})
		if err == nil && ran.ExitCode != 0 {
			err = errors.New("the shared build failed")
		}
		return ran.Output, err
	}
	a.reportPreparing(lang.Command{Name: "building the standard library", Dir: "."})
	listed, err := run(build.List)
	if err != nil {
		return err
	}
	record.Parts = strings.Fields(listed)
	// The earlier parts are named again, or the toolchain would in time drop them as unused.
	record.Done = slices.DeleteFunc(slices.Clone(record.Parts), func(part string) bool {
		return !slices.Contains(record.Done, part) && !slices.Contains(wanted, part)
	})
	if _, err := run(build.Script(record.Done) + "\n" + keepOnlyCaches); err != nil {
		return err
	}
	return a.saveCache(workspace, dir, record)
}
