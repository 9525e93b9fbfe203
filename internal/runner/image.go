package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/handoff-gate/handoff/internal/image"
	"github.com/handoff-gate/handoff/internal/lease"
)

// An imageError is the policy's to correct, where other errors are our own trouble.
type imageError struct{ error }

// useImage makes the policy's image, if it names one, the root of the job's workspaces.
func (j *job) useImage(ctx context.Context) error {
	ref := j.run.Sandbox.Image
	if ref == "" {
		return nil
	}
	if j.options.NoSandbox {
		return imageError{errors.New("an image needs the sandbox")}
	}
	pulling, cancel := context.WithTimeout(ctx, max(j.run.Sandbox.Timeout, leastSetupTime))
	defer cancel()
	for {
		unpacked, err := image.Unpack(pulling, ref, j.imagesDir(), image.PublicOnly(j.options.SetupHosts))
		if err != nil {
			return imageError{err}
		}
		if err := lease.Hold(ctx, filepath.Dir(unpacked.Root)); err != nil {
			return err
		}
		// It may have been evicted just before the lease.
		if _, err := os.Stat(filepath.Dir(unpacked.Root)); !errors.Is(err, fs.ErrNotExist) {
			j.base.Root, j.base.RootEnv = unpacked.Root, unpacked.Env
			return err
		}
	}
}
