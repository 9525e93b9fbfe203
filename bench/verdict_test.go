package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

const workflow = `on: push
jobs:
  check:
    runs-on: local
    steps:
      - uses: actions/checkout@v4
      - run: test -f src/0/0.txt
`

// BenchmarkVerdict times a trivial check from the handoff comment to the gate, beside nektos/act in host mode.
func BenchmarkVerdict(tb *testing.B) {
	b := newBench(tb)
	files := sourceFiles(2_000)
	small := b.newProject("small", files)
	large := b.newProject("large", sourceFiles(20_000))
	act := b.timeAct(files)
	b.serve("data")

	command := func(round int) string { return fmt.Sprintf("test -f src/0/%d.txt", round) }
	took := medians(9, act, small.timeHandoff(command), large.timeHandoff(command))
	showTime("act, 2,000 files", took[0])
	showTime("handoff, 2,000 files", took[1])
	showTime("handoff, 20,000 files", took[2])
	showAtMost("handoff / act", took[1].Seconds()/took[0].Seconds(), 0.25)
	showAtMost("20,000 / 2,000 files", took[2].Seconds()/took[1].Seconds(), 2)
}

// timeAct makes a checkout of the files, and runs the workflow there, offline.
func (b bench) timeAct(files map[string]string) timedTask {
	tree := filepath.Join(b.Dir, "act")
	content := fstest.MapFS{".github/workflows/check.yml": {Data: []byte(workflow)}}
	for name, text := range files {
		content[name] = &fstest.MapFile{Data: []byte(text)}
	}
	check(os.CopyFS(tree, content))
	home := b.TempDir()
	env := []string{"HOME=" + home, "XDG_CACHE_HOME=" + home, "XDG_CONFIG_HOME=" + home, "ACT_DISABLE_VERSION_CHECK=1"}
	const commit = "git init -q && git add . && git -c user.name=bench -c user.email=bench@localhost commit -qm Start"
	b.timeProgram(tree, env, "sh", "-c", commit)(0)
	return b.timeProgram(tree, env, "act", "push", "-P", "local=-self-hosted", "--pull=false",
		"--no-cache-server", "--action-offline-mode", "--container-daemon-socket", "-",
		"--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1")
}
