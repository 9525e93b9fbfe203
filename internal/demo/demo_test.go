package demo

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"regexp"
	"strings"
	"testing"
)

// useTempDir points the demo at an empty folder, and requires that it is left empty.
func useTempDir(t *testing.T) {
	dir, err := os.MkdirTemp("", "handoff-demo-test-")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o711); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v (%v)", left, err)
		}
		os.RemoveAll(dir)
	})
}

func TestRunTellsFourOutcomes(t *testing.T) {
	useTempDir(t)
	var out strings.Builder
	err := Run(t.Context(), &out)
	t.Log("\n" + out.String())
	if err != nil {
		t.Fatal(err)
	}
	rest := out.String()
	if stray := regexp.MustCompile(`(?m)│ +text$`).FindString(rest); stray != "" {
		t.Errorf("the language of a code block is printed: %q", stray)
	}
	if strings.Contains(rest, "from the policy") {
		t.Error("a folded part of the gate is printed")
	}
	for _, want := range []string{
		"The merge is allowed",
		"Claimed `sh test.sh` passed; it fails", "The merge is blocked", "claim_refuted", "got 41, want 42",
		"The merge is blocked", "forbidden_action", "migrations/001.sql", "`edit:migrations/**`",
		"The merge is allowed",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order", want)
		}
	}
}

func TestFindingsLoseOnlyTheirMarkup(t *testing.T) {
	const folded = "\n\n<details><summary>Rules</summary>\n\n- none\n\n</details>\n"
	for markdown, want := range map[string]string{
		"**Fix:** avoid `edit:a/**` and `b/**`.":       "Fix: avoid `edit:a/**` and `b/**`.",
		"It fails.\n```text\ngot 1\n\n**2**\n```\nFix": "It fails.\n\n    got 1\n\n    **2**\n\nFix",
		"One\ntwo\n\n````diff\n-```\n````\n\nFix":      "One\ntwo\n\n    -```\n\nFix",
	} {
		if got := findingsIn(markdown + folded); got != want {
			t.Errorf("%q became %q, want %q", markdown, got, want)
		}
	}
}

func TestRunStopsWhenCancelled(t *testing.T) {
	useTempDir(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Run(ctx, io.Discard); err == nil {
		t.Error("a cancelled demo reported success")
	}
}

func TestServeShowsItsPagesUntilCancelled(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays 22 pull requests")
	}
	useTempDir(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	printed, out := io.Pipe()
	stopped := make(chan error, 1)
	go func() {
		stopped <- Serve(ctx, out)
		out.Close()
	}()
	var told string
	for lines := bufio.NewScanner(printed); !strings.Contains(told, "Ctrl-C") && lines.Scan(); {
		told += lines.Text() + "\n"
	}
	jar, _ := cookiejar.New(nil) // it cannot fail
	client := &http.Client{Jar: jar}
	for label, want := range map[string]string{
		"What waits for you": "Run the tests every night", "An earlier verdict": "Earlier verdicts", "A chain of handoffs": "<strong>maintainer</strong> approved:", "A live log": "live.js",
		"Lists and figures": "builder[bot]: claims held in 4 of 8", "Report mode": "2 of 4 pull requests would have been blocked",
	} {
		address := regexp.MustCompile(label + `.* (http://127\.0\.0\.1:\S+)`).FindStringSubmatch(told)
		if address == nil {
			t.Fatalf("no address for %q in:\n%s", label, told)
		}
		response, err := client.Get(address[1])
		if err != nil {
			t.Fatal(err)
		}
		page, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil || !strings.Contains(string(page), want) {
			t.Errorf("%s lacks %q (%v):\n%s", label, want, err, page)
		}
	}
	cancel()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}
