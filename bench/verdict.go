package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/handoff-gate/handoff/internal/testbed"
)

const workflow = `on: push
jobs:
  check:
    runs-on: local
    steps:
      - uses: actions/checkout@v4
      - run: test -f src/0/0.txt
`

// verdict times a trivial check from the handoff comment to the concluded gate, beside nektos/act in host mode.
func verdict(ctx context.Context, bed *testbed.Bed) (err error) {
	files := sourceFiles(2_000)
	small, err := newProject(bed, "small", files)
	if err != nil {
		return err
	}
	large, err := newProject(bed, "large", sourceFiles(20_000))
	if err != nil {
		return err
	}
	act, err := actOn(ctx, bed.Dir, files)
	if err != nil {
		return err
	}
	server, err := bed.Serve(ctx, "data")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	check := func(round int) string { return fmt.Sprintf("test -f src/0/%d.txt", round) }
	took, err := medians(9, act, small.handsOff(ctx, check), large.handsOff(ctx, check))
	if err != nil {
		return err
	}
	showTime("act, 2,000 files", took[0])
	showTime("handoff, 2,000 files", took[1])
	showTime("handoff, 20,000 files", took[2])
	showAtMost("handoff / act", took[1].Seconds()/took[0].Seconds(), 0.35)
	showAtMost("20,000 / 2,000 files", took[2].Seconds()/took[1].Seconds(), 2)
	return nil
}

// actOn makes a checkout of the files, and returns the contender that runs the workflow there, offline.
func actOn(ctx context.Context, dir string, files map[string]string) (contender, error) {
	tree, home := filepath.Join(dir, "act"), filepath.Join(dir, "act-home")
	content := fstest.MapFS{".github/workflows/check.yml": {Data: []byte(workflow)}}
	for name, text := range files {
		content[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := errors.Join(os.CopyFS(tree, content), os.Mkdir(home, 0o700)); err != nil {
		return nil, err
	}
	env := []string{"HOME=" + home, "XDG_CACHE_HOME=" + home, "XDG_CONFIG_HOME=" + home, "ACT_DISABLE_VERSION_CHECK=1"}
	const commit = "git init -q && git add . && git -c user.name=bench -c user.email=bench@localhost commit -qm Start"
	_, err := program(ctx, tree, env, "sh", "-c", commit)(0)
	return program(ctx, tree, env, "act", "push", "-P", "local=-self-hosted", "--pull=false", "--no-cache-server", "--action-offline-mode",
		"--container-daemon-socket", "-", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"), err
}
