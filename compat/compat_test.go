// Package compat holds the tests of two promises to the users of a release: a program written against it keeps
// working, and what it stored opens whole. README.md says how the fixtures were made.
package compat

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	recordName = flag.String("record", "", "write the fixtures of the release with this `name`, and compare nothing")
	sourceFlag = flag.String("source", "..", "the `folder` with the source to test or record")
	binaryFlag = flag.String("binary", "", "the handoff `binary` to test or record (default: built from the source)")
)

const releasesDir = "testdata/releases"

// buildDir holds the binary that the tests share.
var buildDir string

func TestMain(m *testing.M) {
	buildDir = must(os.MkdirTemp("", "handoff-compat-"))
	defer os.RemoveAll(buildDir)
	m.Run()
}

// source returns the folder under test. It first lists the files, since go test
// would reuse an old result if only another process had read what changed.
var source = sync.OnceValue(func() string {
	check(filepath.WalkDir(*sourceFlag, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "bin") {
			return fs.SkipDir
		}
		return err
	}))
	return *sourceFlag
})

var binary = sync.OnceValue(func() string {
	if *binaryFlag != "" {
		return must(filepath.Abs(*binaryFlag))
	}
	path := filepath.Join(buildDir, "handoff")
	must(output(source(), "go", "build", "-o", path, "./cmd/handoff"))
	return path
})

// A release is the folder with one release's fixtures.
type release string

func (r release) path(name string) string { return must(filepath.Abs(filepath.Join(string(r), name))) }

func (r release) lines(name string) []string {
	return splitLines(string(must(os.ReadFile(r.path(name)))))
}

func (r release) write(name string, lines []string) {
	lines = slices.Compact(slices.Sorted(slices.Values(lines)))
	check(os.WriteFile(r.path(name), []byte(strings.Join(lines, "\n")+"\n"), 0o644))
}

func recording() bool { return *recordName != "" }

// forEachRelease runs a subtest for every release, or only for the one being recorded.
func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Helper()
	dirs := must(filepath.Glob(releasesDir + "/*"))
	if recording() {
		dirs = []string{filepath.Join(releasesDir, *recordName)}
		check(os.MkdirAll(dirs[0], 0o755))
	}
	if len(dirs) == 0 {
		t.Fatalf("%s holds no release", releasesDir)
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, release(dir)) })
	}
}

// keeps requires that every line of the release's listing is still true. New lines are welcome.
func (r release) keeps(t *testing.T, name string, now []string) {
	t.Helper()
	if recording() {
		r.write(name, now)
		return
	}
	requireLines(t, r.lines(name), now)
}

func requireLines(t *testing.T, released, now []string) {
	t.Helper()
	if len(released) == 0 {
		t.Fatal("the release's listing is empty")
	}
	if lost := missing(released, now); len(lost) > 0 {
		t.Errorf("these were true of the release, and no longer are:\n\t%s\nthese are new:\n\t%s",
			strings.Join(lost, "\n\t"), strings.Join(missing(now, released), "\n\t"))
	}
}

// missing returns the wanted lines that are not among the others.
func missing(wanted, others []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(line string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return other == line || requiresLess(other, line) })
	})
}

// requiresLess compares two lines that list an object's required fields. What met the old line meets such a new one.
func requiresLess(now, old string) bool {
	parse := func(line string) (object string, fields []string, ok bool) {
		object, list, found := strings.Cut(line, " requires ")
		ok = found && json.Unmarshal([]byte(list), &fields) == nil
		return object, fields, ok
	}
	object, fields, isList := parse(now)
	oldObject, oldFields, wasList := parse(old)
	isNew := func(field string) bool { return !slices.Contains(oldFields, field) }
	return isList && wasList && object == oldObject && !slices.ContainsFunc(fields, isNew)
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// output runs a program, and returns its standard output even if it fails.
func output(dir, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return outputOf(cmd)
}

func outputOf(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

// handoff prepares a command of the binary, with none of the caller's settings.
func handoff(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary(), args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "HANDOFF_GITHUB_URL=http://127.0.0.1:1"}
	return cmd
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
