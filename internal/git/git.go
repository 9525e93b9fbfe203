// Package git reads facts from repositories with the git program, which runs
// with none of the machine's configuration, hooks or environment.
// The one exception is a localRemote, which needs the user's credentials.
package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	// ErrLimit means that the input is past a limit, which the message names.
	ErrLimit = errors.New("limit exceeded")
	// ErrNotFound means that a repository, revision, file or merge base does not exist.
	ErrNotFound = errors.New("not found")
)

type limits struct {
	entries                          int
	diff, fetch, checkout, lfs, text int64
	stall                            time.Duration
}

func defaultLimits() limits {
	return limits{
		entries: 500_000, diff: 50 << 20, fetch: 2 << 30, checkout: 8 << 30, lfs: 2 << 30, text: 256 << 20,
		stall: time.Minute,
	}
}

func overLimit(what string, limit int64) error {
	return fmt.Errorf("%w: %s is larger than %s", ErrLimit, what, humanize.IBytes(uint64(limit)))
}

func (l limits) tooManyEntries() error {
	return fmt.Errorf("%w: the tree has more than %d entries", ErrLimit, l.entries)
}

// Repo is a local repository or a mirror. It is safe for concurrent use.
type Repo struct {
	root   string
	gitDir string
	common string // what linked worktrees share
	format string // sha1 or sha256
	// ownTree overrides core.worktree, which git refuses if that folder is gone.
	ownTree bool
	fetches bool // only a mirror's refs are ever written to
	// mirror is set for a mirror, and for a checkout that borrows its objects.
	mirror *mirrorID
	// unshallowed is set once a shallow clone's history has been fetched.
	unshallowed   bool
	limits        limits
	answers       Answers
	recentFiles   recentFiles
	findLFSServer func(context.Context) (lfsServer, error)
}

// A command is one run of git.
type command struct {
	*exec.Cmd
	ctx    context.Context
	name   string
	stderr headBuffer
	mirror *mirrorID
}

func (r *Repo) command(ctx context.Context, args ...string) *command {
	// Naming the git folder skips discovery, and with it the check on its owner.
	// These settings outrank the repository's own.
	full := []string{"--git-dir=" + r.gitDir}
	for _, setting := range []string{
		"core.hooksPath=/dev/null", "core.attributesFile=/dev/null", "core.fsmonitor=",
		"core.useReplaceRefs=false", "advice.graftFileDeprecated=false", "gc.auto=0", "maintenance.auto=false",
	} {
		full = append(full, "-c", setting)
	}
	c := &command{Cmd: exec.CommandContext(ctx, "git", append(full, args...)...), ctx: ctx, name: args[0]}
	c.mirror = r.mirror
	c.Dir = r.root
	c.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=/dev/null", "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=/dev/null",
		"GIT_LITERAL_PATHSPECS=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0",
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=",
	}
	if r.ownTree {
		c.Env = append(c.Env, "GIT_WORK_TREE="+r.root)
	}
	if r.unshallowed {
		c.Env = append(c.Env, "GIT_SHALLOW_FILE=")
	}
	// An unpacked git finds its helpers and libraries through these.
	c.inherit("GIT_EXEC_PATH", "LD_LIBRARY_PATH")
	c.Stderr = &c.stderr
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.Cancel = c.kill
	c.WaitDelay = 5 * time.Second
	return c
}

func (c *command) inherit(names ...string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			c.Env = append(c.Env, name+"="+value)
		}
	}
}

// configure passes settings in the environment, where other users cannot see them. Call it once.
func (c *command) configure(settings map[string]string) {
	c.Env = append(c.Env, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
	for i, key := range slices.Sorted(maps.Keys(settings)) {
		c.Env = append(c.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key))
		c.Env = append(c.Env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, settings[key]))
	}
}

// kill ends git and the helpers that it started.
func (c *command) kill() error {
	if err := syscall.Kill(-c.Process.Pid, syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return os.ErrProcessDone
}

// stream hands git's output to read, and ends git if read gives up.
func (c *command) stream(read func(*bufio.Reader) error) error {
	out, err := c.StdoutPipe()
	if err != nil {
		return c.wrapError(err)
	}
	if err := c.Start(); err != nil {
		return c.wrapError(err)
	}
	readErr := read(bufio.NewReaderSize(out, 64<<10))
	// Output that ends early is best explained by git's own error.
	if readErr != nil && !errors.Is(readErr, io.EOF) {
		_ = c.kill()
		_ = c.Wait()
		return cmp.Or(c.mirror.damageIn(c.stderr.String()), readErr)
	}
	if err := c.Wait(); err != nil {
		return c.wrapError(err)
	}
	return c.wrapError(readErr)
}

func (c *command) wrapError(err error) error {
	stderr := c.stderr.String()
	if err == nil && c.name == "fetch" {
		return nil // the server may have said anything
	}
	if damage := c.mirror.damageIn(stderr); damage != nil {
		return fmt.Errorf("git %s: %w", c.name, damage)
	}
	if err == nil {
		return nil
	}
	if c.ctx.Err() != nil {
		return fmt.Errorf("git %s: %w", c.name, context.Cause(c.ctx))
	}
	if stderr != "" {
		return fmt.Errorf("git %s: %s (%w)", c.name, stderr, err)
	}
	return fmt.Errorf("git %s: %w", c.name, err)
}

func (c *command) output(limit int64) (out []byte, err error) {
	err = c.stream(func(r *bufio.Reader) error {
		out, err = io.ReadAll(io.LimitReader(r, limit+1))
		if int64(len(out)) > limit {
			return overLimit("the output of git "+c.name, limit)
		}
		return err
	})
	return out, err
}

// run gives git's output without its last newline.
func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	out, err := r.command(ctx, args...).output(r.limits.text)
	return strings.TrimSuffix(string(out), "\n"), err
}

// runCached is run for a question whose answer depends on revs alone.
func (r *Repo) runCached(ctx context.Context, revs []string, args ...string) (string, error) {
	return cached(r, strings.Join(args, "\x00"), revs, length, func() (string, error) {
		return r.run(ctx, args...)
	})
}

// exitedWith1 reports whether git exited with 1, its way to answer a question.
func exitedWith1(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == 1
}

// headBuffer keeps the start of what is written to it.
type headBuffer struct {
	kept []byte
	cut  bool
}

func (b *headBuffer) Write(p []byte) (int, error) {
	room := min(len(p), 8<<10-len(b.kept))
	b.kept = append(b.kept, p[:room]...)
	b.cut = b.cut || room < len(p)
	return len(p), nil
}

func (b *headBuffer) String() string {
	kept := b.kept
	if b.cut { // half of a secret would escape scrubbing
		kept = kept[:bytes.LastIndexByte(kept, '\n')+1]
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(kept), "?")), " ")
}

var notOneRevision = regexp.MustCompile(`^$|^[-^]|[\x00\n]|\.\.`)

// checkRevs refuses what git would read as an option, an exclusion or a range.
func checkRevs(revs ...string) error {
	for _, rev := range revs {
		if notOneRevision.MatchString(rev) {
			return fmt.Errorf("revision %q: %w", rev, ErrNotFound)
		}
	}
	return nil
}

func isSHA(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}
