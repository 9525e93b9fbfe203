package runner

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/handoff-gate/handoff/internal/egress"
	"github.com/handoff-gate/handoff/internal/image"
	"github.com/handoff-gate/handoff/internal/lease"
)

// An imageError must be corrected in the policy. Any other error is on our side.
type imageError struct{ error }

func (r *Runner) imagesDir() string {
	return Caches(cmp.Or(r.options.Caches, r.setups.dir)).Images()
}

// useImage makes the policy's image, if it names one, the root of the run's workspaces.
func (a *activeRun) useImage(ctx context.Context) error {
	ref := a.run.Sandbox.Image
	if ref == "" {
		return nil
	}
	if a.options.NoSandbox {
		return imageError{errors.New("an image needs the sandbox")}
	}
	pulling, cancel := context.WithTimeout(ctx, a.setupTimeout())
	defer cancel()
	transport := egress.NewTransport(egress.Rules{Public: true, Trusted: a.options.SetupHosts})
	defer transport.CloseIdleConnections()
	for {
		unpacked, err := image.Unpack(pulling, ref, a.imagesDir(), transport)
		if err != nil {
			return imageError{err}
		}
		if err := lease.Hold(ctx, filepath.Dir(unpacked.Root)); err != nil {
			return err
		}
		// It may have been evicted just before the lease.
		if _, err := os.Stat(filepath.Dir(unpacked.Root)); !errors.Is(err, fs.ErrNotExist) {
			a.spec.Root = unpacked.Root
			a.spec.RootEnv = unpacked.Env
			a.relyOn(unpacked.Seal)
			return err
		}
	}
}
