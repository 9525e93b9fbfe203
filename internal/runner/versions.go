package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/egress"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const versionTimeout = 30 * time.Second

var systemRelease = regexp.MustCompile(`(?m)^(ID|VERSION_ID)=.*`)

// knownToolchains remembers Toolchains for one state of the host's files. All Runners of a process share that host.
var knownToolchains struct {
	sync.Mutex
	stamp, versions string
}

// Toolchains identifies the system's release and each language's version. Machines that agree on it share passes.
func (r *Runner) Toolchains() string {
	commands, stamp := versionCommands()
	stamp += r.sandbox.Fingerprint()
	known := &knownToolchains
	known.Lock()
	defer known.Unlock()
	if known.stamp == stamp {
		return known.versions
	}
	ctx, cancel := context.WithTimeout(context.Background(), versionTimeout)
	defer cancel()
	answers := make([]string, len(commands))
	var asking sync.WaitGroup
	for i, command := range commands {
		asking.Go(func() { answers[i] = versionIn(egress.AskHost(ctx, "/bin/sh", "-c", command+" 2>&1")) })
	}
	asking.Wait()
	release, _ := os.ReadFile("/etc/os-release") // not every system has it
	known.stamp = stamp
	known.versions = digest.Of(runtime.GOARCH, systemRelease.FindAllString(string(release), -1), commands, answers)
	return known.versions
}

// versionCommands lists those of the languages that are installed. The stamp changes when one's program does.
func versionCommands() (commands []string, stamp string) {
	for _, l := range ecosystem.All {
		program, _, _ := strings.Cut(l.PrintVersion, " ")
		file, err := exec.LookPath(program)
		if err != nil {
			continue
		}
		if info, err := os.Stat(file); err == nil {
			commands = append(commands, l.PrintVersion)
			stamp += fmt.Sprintln(file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return commands, stamp
}

var versionNumber = regexp.MustCompile(`\d+(\.\d+)+[\w.+-]*`)

// versionIn leaves out the words around the numbers, which may name a machine's own paths or options.
func versionIn(answer string) string {
	return cmp.Or(strings.Join(versionNumber.FindAllString(answer, -1), " "), answer)
}
