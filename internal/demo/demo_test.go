package demo

import (
	"context"
	"io"
	"os"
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
	for _, want := range []string{
		"The merge is allowed",
		"Claimed `sh test.sh` passed; it fails", "claim_refuted", "got 41, want 42", "The merge is blocked",
		"forbidden_action", "migrations/001.sql", "The merge is blocked",
		"The merge is allowed",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order", want)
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
