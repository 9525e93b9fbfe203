package verify

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/handoff-gate/handoff/internal/image"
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
	ctx, cancel := context.WithTimeout(ctx, max(j.run.Sandbox.Timeout, leastSetupTime))
	defer cancel()
	unpacked, err := image.Unpack(ctx, ref, filepath.Join(cmp.Or(j.options.Caches, j.setups.dir), "images"), image.PublicOnly(j.options.SetupHosts))
	if err != nil {
		return imageError{err}
	}
	j.base.Root, j.base.RootEnv = unpacked.Root, unpacked.Env
	return nil
}
