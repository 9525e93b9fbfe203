package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"
)

// tinyGoProject has other code for each name, so that no two share more than the toolchain.
func tinyGoProject(name string) map[string]string {
	return map[string]string{
		"go.mod":  "module example.com/" + name + "\n\ngo 1.22\n",
		"name.go": fmt.Sprintf("package %s\n\nimport \"strings\"\n\nfunc Name() string { return strings.ToUpper(%[1]q) }\n", name),
		"name_test.go": "package " + name + "\n\nimport \"testing\"\n\n" +
			"func TestName(t *testing.T) {\n\tif Name() == \"\" {\n\t\tt.Fail()\n\t}\n}\n",
	}
}

// BenchmarkFirst measures the CPU of the first verdict in a new Go repository, beside `go test` on an empty cache.
func BenchmarkFirst(tb *testing.B) {
	b := newBench(tb)
	cold := b.coldGoTest(tinyGoProject("peer"))
	server := b.serve("data")
	firstVerdict := func(name string) time.Duration {
		before := cpuSeconds(server.Pid)
		files := tinyGoProject(name)
		p := b.newProject(name, files)
		change := map[string]string{"name.go": files["name.go"] + "\nconst Version = 2\n"}
		p.awaitPass(p.open("claude/first", handoffOf("go test ./..."), change), 0)
		return time.Duration((cpuSeconds(server.Pid) - before) * float64(time.Second))
	}
	onNewServer := firstVerdict("one")
	inNewRepository := firstVerdict("two")
	showTime("CPU of a cold go test", cold)
	showTime("CPU of the server's first Go verdict", onNewServer)
	showTime("CPU of another repository's first", inNewRepository)
	showAtMost("first verdict / cold go test", inNewRepository.Seconds()/cold.Seconds(), 0.2)
}

func (b bench) coldGoTest(files map[string]string) time.Duration {
	content := fstest.MapFS{}
	for name, text := range files {
		content[name] = &fstest.MapFile{Data: []byte(text)}
	}
	cmd := exec.CommandContext(b.Context(), "go", "test", "./...")
	cmd.Dir = filepath.Join(b.Dir, "peer")
	check(os.CopyFS(cmd.Dir, content))
	// The sandbox has none of the user's settings either.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir()}
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("go test: %v: %s", err, out)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
