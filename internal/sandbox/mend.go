package sandbox

import (
	"fmt"
	"os"

	"github.com/handoff-gate/handoff/internal/seal"
)

// Mend writes the files that all workspaces share again, if they are damaged. Calls must not overlap.
func (s *Sandbox) Mend() error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil || s.unconfined {
		return err
	}
	if _, err := seal.Open(s.etcDir()); err == nil {
		return nil
	}
	if _, err := buildEtc(s.etcDir()); err != nil {
		return fmt.Errorf("prepare the sandbox's /etc: %w", err)
	}
	_, err := seal.Write(s.etcDir(), seal.Listing)
	return err
}
