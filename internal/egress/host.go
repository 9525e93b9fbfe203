package egress

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// AskHost returns what one of the host's own tools prints, or "" if it is not installed.
func AskHost(ctx context.Context, command ...string) string {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = "/" // the working folder may be a checkout, whose settings are not the operator's
	cmd.Env = os.Environ()
	for name, value := range ecosystem.Env(lang.OnHost) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}

// parseSettings reads name=value lines.
func parseSettings(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			values[name] = strings.Trim(value, `'"`)
		}
	}
	return values
}
