package logtext

import (
	"slices"
	"strings"
	"testing"
)

func missing(quotation, output string) string {
	const pipeBytes = 4096
	finder := NewFinder(quotation)
	for chunk := range slices.Chunk([]byte(output), pipeBytes) {
		_, _ = finder.Write(chunk)
	}
	return finder.Missing()
}

func TestFinder(t *testing.T) {
	for _, c := range []struct{ quotation, output, missing string }{
		{"12 passed in 0.31s", "== \x1b[32m12   passed\x1b[0m in 4.20s ==", ""},
		{"2 passed", "12 passed", "2 passed"},
		{"total 4", "total 42", "total 4"},
		{"ok a ... ok c", "ok a\nok b\nok c\n", ""},
		{"ok a\nok d", "ok a\nok b\n", "ok d"},
		{"ok", "", "ok"},
	} {
		if got := missing(c.quotation, c.output); got != c.missing {
			t.Errorf("of %q in %q, %q is missing", c.quotation, c.output, got)
		}
	}
}

func TestFinderAcrossTheEndOfAChunk(t *testing.T) {
	const firstSearch = chunkBytes + 2*4096
	noise := strings.Repeat("a\n", chunkBytes)
	for at := firstSearch - 12; at <= firstSearch; at += 2 {
		output := noise[:at] + "112 passed\n" + noise[:8192]
		if got := missing("112 passed", output); got != "" {
			t.Errorf("at %d, %q is missing", at, got)
		}
		if missing("12 passed", output) == "" {
			t.Errorf("at %d, a part of a number is found", at)
		}
	}
}
