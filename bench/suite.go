package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/handoff-gate/handoff/internal/testbed"
)

// suiteModule is one of our dependencies, so its source and tests are at hand. It has none of its own.
const suiteModule = "github.com/yuin/goldmark"

// suite times a real test suite through the App, from the comment to the gate, beside its bare run. Both have warm caches.
func suite(ctx context.Context, bed *testbed.Bed) (err error) {
	found, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", suiteModule).Output()
	if err != nil {
		return fmt.Errorf("find %s: %w", suiteModule, err)
	}
	source, bare := os.DirFS(strings.TrimSpace(string(found))), filepath.Join(bed.Dir, "bare")
	files, err := readAll(source)
	if err = errors.Join(err, os.CopyFS(bare, source)); err != nil {
		return err
	}
	p, err := newProject(bed, "suite", files)
	if err != nil {
		return err
	}
	server, err := bed.Serve(ctx, "data")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	// Its tests with a time limit fail on a slow machine, bare too.
	const command = "go test -count=1 -skip Performance ./..."
	took, err := medians(9, program(ctx, bare, nil, strings.Fields(command)...), p.handsOff(ctx, func(int) string { return command }))
	if err != nil {
		return err
	}
	showTime("goldmark's tests, bare", took[0])
	showTime("handoff", took[1])
	showAtMost("handoff / bare", took[1].Seconds()/took[0].Seconds(), 1.2)
	return nil
}

func readAll(source fs.FS) (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(source, name)
		files[name] = string(content)
		return err
	})
}
