package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/gather"
)

// longestText is the most that GitHub stores in a comment.
const longestText = 262_144

// A textShape is an opening, and a piece that is repeated. Each # in the piece is a new number, and each ~ a word.
type textShape struct{ name, opening, piece string }

const testingSection = "## Handoff\n### Testing\n"

var textShapes = []textShape{
	{"prose", "", "The ~ ~ of ~ is ~ ~ in the ~, and ~ ~ #. We ~ the ~ for ~ ~.\n\n"},
	{"wrapped prose", "", "~ ~ ~ ~ ~ ~ ~ ~ ~ ~\n"},
	{"Chinese prose", "", "我们修改了第#个模块的缓存逻辑。"},
	{"a block, then prose", handoffOf("make test"), "The ~ ~ of ~ is not ~ in the ~ #.\n\n"},
	{"a log", testingSection + "```\n$ make test\n", "ok   example.com/~/~# 0.#s\n"},
	{"claims", testingSection, "The ~ tests pass; do not edit ~#. "},
	{"commands", testingSection, "- `go test ./~#` passed\n"},
	{"one sentence", testingSection, "`make ~#`, and "},
	{"labels", testingSection, "Risk: ~ #. "},
	{"a table", testingSection + "| Command | Result |\n|---|---|\n", "| `make ~#` | ok |\n"},
	{"short items", "", "- ~\n"},
	{"short lines", "", "a\n"},
	{"nested lists", "", "- - - - - - - - a\n"},
	{"brackets", testingSection, "((`"},
	{"HTML", "", "<b>~</b> <!-- # --> <details> "},
	{"keys", handoffOf("make test"), "api_key token secret ~ = #\n"},
	{"one word", "", "a"},
	{"Russian prose", "", "Мы изменили логику кэша в модуле #, и теперь он читает меньше.\n\n"},
	{"links", "", "See [~ ~](https://example.com/~/#) and **~** `~`.\n\n"},
	{"one claim repeated", "", "All tests pass. "},
	{"a table of results", testingSection + "| Test | Result |\n|---|---|\n", "| ~ ~ # | passed |\n"},
	{"a log with no fence", testingSection, "--- PASS: Test~# (0.#s)\n"},
}

func (s textShape) text() string {
	words := strings.Fields("cache request parser value handler module field queue record window branch option " +
		"returns moves reads keeps small later every shared")
	dice := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	text.WriteString(s.opening)
	for text.Len() < longestText {
		for _, r := range s.piece {
			switch r {
			case '#':
				fmt.Fprint(&text, dice.IntN(10_000))
			case '~':
				text.WriteString(words[dice.IntN(len(words))])
			default:
				text.WriteRune(r)
			}
		}
	}
	return strings.ToValidUTF8(text.String()[:longestText], "")
}

// BenchmarkReading reads the longest texts as the server does, beside goldmark with GitHub's extensions.
func BenchmarkReading(b *testing.B) {
	const rounds = 3
	peer := goldmark.New(goldmark.WithExtensions(extension.GFM))
	baseline := parsePeakMB(b, handoffOf("make test"))
	for _, shape := range textShapes {
		text := shape.text()
		times := medians(rounds,
			cpuTimeOf(func() { check(peer.Convert([]byte(text), io.Discard)) }),
			cpuTimeOf(func() {
				gather.ReadRevision(text)
				comments.Commands(text)
			}))
		showTime(shape.name+": goldmark", times[0])
		showTime(shape.name+": handoff", times[1])
		showAtMost("  handoff / goldmark", times[1].Seconds()/times[0].Seconds(), 5)
		showAtMost("  MB more than for a short handoff", parsePeakMB(b, text)-baseline, 50)
	}
}

// cpuTimeOf counts the whole process, and so the collection of the work's garbage too.
func cpuTimeOf(work func()) timedTask {
	used := func() time.Duration {
		var usage syscall.Rusage
		check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return func(int) time.Duration {
		runtime.GC()
		before := used()
		work()
		return used() - before
	}
}

// parsePeakMB is the most memory that `handoff parse` has resident. GNU time measures it,
// because the kernel counts the memory of a Go program against a child that it starts.
func parsePeakMB(b *testing.B, text string) float64 {
	file := filepath.Join(b.TempDir(), "text.md")
	check(os.WriteFile(file, []byte(text), 0o600))
	// It exits with an error for a text with no valid handoff. Without a figure, no target is met.
	out, _ := exec.Command("time", "--format=peak KiB: %M", *binary, "parse", file).CombinedOutput()
	return figureAfter(string(out), "peak KiB: ") * 1024 / 1e6
}
