package git

import (
	"bytes"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/seal"
)

// ErrDamaged means that a mirror's answers cannot be trusted. Opening it again rebuilds it.
var ErrDamaged = errors.New("the server's copy of the repository is damaged")

// damageMessage matches what git says of files that it cannot make sense of. No branch's name can match it.
var damageMessage = regexp.MustCompile(`is corrupt|corrupt (loose|packed) object|inflate: data|hash mismatch|` +
	`a GIT packfile|be a packfile|packfile \S+ (cannot|does not|claims|is version)|bad packed object|` +
	`wrong index v\d|non-monotonic index|index file \S+ is (too small|version)|unknown object type|` +
	`failed to (unpack|apply delta|validate delta|read delta)|did not send all necessary objects|` +
	`bad object refs/|broken ref|line in \S+packed-refs|not a git repository|bad config line`)

// A mirrorID tells a mirror from a later one at the same path, which may have other commits.
type mirrorID struct {
	dir     string
	created int64
}

// creationTime is zero if there is no mirror.
func creationTime(dir string) int64 {
	ready, err := os.Stat(filepath.Join(dir, readyFile))
	if err != nil {
		return 0
	}
	return ready.ModTime().UnixNano()
}

// damageIn looks at a command that has ended. Git often reports damage as something that does not exist.
func (m *mirrorID) damageIn(stderr string) error {
	switch {
	case m == nil:
		return nil
	case creationTime(m.dir) != m.created:
		return fmt.Errorf("%w: it was removed while in use", ErrDamaged)
	case damageMessage.MatchString(stderr):
		seal.Remove(m.dir)
		return fmt.Errorf("%w: %s", ErrDamaged, stderr)
	}
	return nil
}

// CheckDamage is for after a failure. It returns ErrDamaged if a mirror is not as it was when it was opened.
// It reads every pack only if output, which came from a check's own git, speaks of damage.
func (r *Repo) CheckDamage(ctx context.Context, output string) error {
	if !r.fetches {
		return nil
	}
	if err := r.mirror.damageIn(""); err != nil {
		return err
	}
	isSuspect := slices.ContainsFunc(gitErrorLine.FindAllString(output, 100), damageMessage.MatchString)
	isSuspect = isSuspect || !r.touchedPacksAreWhole()
	if !isSuspect && r.looksWhole() {
		return nil
	}
	lock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := r.inspect(ctx); err != nil || !isSuspect {
		return err
	}
	seal.Remove(r.gitDir)
	return r.inspect(ctx)
}

// touchedPacksAreWhole reads the packs that are newer than their index. It gives
// each whole one the index's time, so that it is read again only after another touch.
func (r *Repo) touchedPacksAreWhole() bool {
	files, _ := os.ReadDir(r.packDir()) // the seal covers what is missing
	for _, file := range files {
		name, isPack := strings.CutSuffix(filepath.Join(r.packDir(), file.Name()), ".pack")
		if !isPack {
			continue
		}
		pack, packErr := file.Info()
		index, indexErr := os.Stat(name + ".idx")
		if packErr != nil || indexErr != nil || !pack.ModTime().After(index.ModTime()) {
			continue
		}
		if !endsInChecksum(name + ".pack") {
			return false
		}
		_ = os.Chtimes(name+".pack", time.Time{}, index.ModTime())
	}
	return true
}

var gitErrorLine = regexp.MustCompile(`\b(error|fatal): .*`)

// looksWhole needs no lock. A mirror that is being written to has just been inspected by its writer.
func (r *Repo) looksWhole() bool {
	if r.mirror.created == 0 {
		return false
	}
	if !exists(filepath.Join(r.gitDir, dirtyFile)) {
		_, err := seal.Open(r.gitDir)
		return err == nil
	}
	lock, err := r.openLock()
	if err != nil {
		return false
	}
	defer lock.Close()
	return errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// inspect needs the lock. It reads the whole mirror only if no seal describes it:
// after a write that was killed, after git has reported damage, or if an earlier release made it.
func (r *Repo) inspect(ctx context.Context) error {
	if r.mirror.created == 0 {
		return ErrDamaged
	}
	if err := r.mirror.damageIn(""); err != nil {
		return err
	}
	if !exists(filepath.Join(r.gitDir, dirtyFile)) {
		_, err := seal.Open(r.gitDir)
		if errors.Is(err, seal.ErrBroken) {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		if err == nil {
			return nil
		}
	}
	if err := r.removeLeftovers(); err != nil {
		return err
	}
	if err := r.readAll(ctx); err != nil {
		return err
	}
	return r.writeSeal()
}

func (r *Repo) writeSeal() error {
	// Git touches a pack whenever a checkout writes an object that the pack already has.
	except := seal.Exceptions{Names: []string{lockFile, dirtyFile, lfsFolder}, TimesOf: ".pack"}
	if _, err := seal.WriteExcept(r.gitDir, seal.Listing, except); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(r.gitDir, dirtyFile))
}

// readAll checks the packs' own checksums, and that each ref's history is there. A full fsck
// would take far longer, and would refuse the odd commits that many old repositories have.
func (r *Repo) readAll(ctx context.Context) error {
	files, _ := os.ReadDir(r.packDir()) // without it, fsck fails
	for _, file := range files {
		hasChecksum := slices.Contains([]string{".pack", ".idx", ".rev"}, filepath.Ext(file.Name()))
		if hasChecksum && !endsInChecksum(filepath.Join(r.packDir(), file.Name())) {
			return fmt.Errorf("%w: %s does not match its checksum", ErrDamaged, file.Name())
		}
	}
	_, err := r.run(ctx, "fsck", "--connectivity-only", "--no-dangling", "--no-progress")
	if _, hasRun := errors.AsType[*exec.ExitError](err); hasRun {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

// endsInChecksum follows gitformat-pack(5): a file ends in the SHA-1 of all that comes before.
func endsInChecksum(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() < sha1.Size {
		return false
	}
	hash := sha1.New()
	if _, err := io.CopyN(hash, file, info.Size()-sha1.Size); err != nil {
		return false
	}
	checksum, err := io.ReadAll(file)
	return err == nil && bytes.Equal(checksum, hash.Sum(nil))
}
