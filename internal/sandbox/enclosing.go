package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
)

// enclosingAgent names the coding agent in whose own sandbox this program runs, or is empty.
func enclosingAgent() string {
	// With the network allowed, Codex sets neither variable on Linux.
	firstProcess, _ := os.ReadFile("/proc/1/cmdline")
	switch {
	case os.Getenv("CODEX_SANDBOX")+os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") != "",
		bytes.Contains(firstProcess, []byte("codex-linux-sandbox")):
		return "Codex"
	case os.Getenv("SANDBOX_RUNTIME") != "":
		return "Claude Code"
	}
	return ""
}

// explainInAgent replaces advice on setting up the machine, none of which helps inside an agent's sandbox.
func explainInAgent(err error) error {
	agent := enclosingAgent()
	if agent == "" {
		return err
	}
	detail := ""
	if failed, ok := errors.AsType[NamespaceError](err); ok {
		detail = fmt.Sprintf(" (%v)", failed.Cause)
	}
	return fmt.Errorf("this command runs inside %[1]s's own sandbox, in which Handoff cannot start another: pass "+
		"--no-sandbox, and %[1]s's sandbox still confines the checks. "+
		"Or use the MCP tool verify, which runs outside it%[2]s", agent, detail)
}
