package bench

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// suiteModule is one of our dependencies, so its source and tests are at hand. It has none of its own.
const suiteModule = "github.com/yuin/goldmark"

// BenchmarkSuite times a real test suite from the comment to the gate, beside its bare run. Both have warm caches.
func BenchmarkSuite(tb *testing.B) {
	b := newBench(tb)
	found := must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", suiteModule).Output())
	source := os.DirFS(strings.TrimSpace(string(found)))
	bare := filepath.Join(b.Dir, "bare")
	check(os.CopyFS(bare, source))
	files := map[string]string{}
	check(fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(must(fs.ReadFile(source, name)))
		}
		return err
	}))
	p := b.newProject("suite", files)
	b.serve("data")

	// Its tests with a time limit fail on a slow machine, bare too.
	const command = "go test -count=1 -skip Performance ./..."
	throughApp := p.timeHandoff(func(int) string { return command })
	took := medians(9, b.timeProgram(bare, nil, strings.Fields(command)...), throughApp)
	showTime("goldmark's tests, bare", took[0])
	showTime("handoff", took[1])
	showAtMost("handoff / bare", took[1].Seconds()/took[0].Seconds(), 1.2)
}
