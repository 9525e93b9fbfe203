package lease

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

func TestAHeldFolderSurvivesEviction(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mirror")
	using, done := context.WithCancel(t.Context())
	var janitor sync.WaitGroup
	janitor.Go(func() {
		for using.Err() == nil {
			if err := Evict(dir); err != nil && !errors.Is(err, ErrHeld) {
				t.Error(err)
			}
		}
	})
	for range 10 {
		ctx, release := context.WithCancel(using)
		if err := errors.Join(Hold(ctx, dir), os.MkdirAll(dir, 0o700)); err != nil {
			t.Error(err)
		}
		refusal := Evict(dir)
		if _, err := os.Stat(dir); err != nil || !errors.Is(refusal, ErrHeld) {
			t.Errorf("a held folder: %v; its eviction: %v", err, refusal)
		}
		release()
	}
	done()
	janitor.Wait()
	for errors.Is(Evict(dir), ErrHeld) {
		runtime.Gosched()
	}
	if left := List(filepath.Dir(dir)); len(left) != 0 {
		t.Errorf("left: %v", left)
	}
}
