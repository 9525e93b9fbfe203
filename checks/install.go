package checks

import (
	"fmt"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

// An install often fails here only because a check has no network. So its failure counts only if the
// package manager blames the lock file, or if the same command works on the base.

var staleLock = regexp.MustCompile(ecosystem.Pattern(lang.StaleLock))

func (c *checkState) isClaimedInstall() bool {
	return c.role == roleCurrent && c.Result == comments.Passed && !c.verifies() && shell.Installs(c.Run)
}

func (c *checkState) refusesLockFile() bool {
	return c.failed() && shell.Installs(c.Run) && staleLock.MatchString(c.head.Output)
}

func (e evidence) judgeFailedInstall(c *checkState) {
	const fixLock = "Update the lock file, commit it and push."
	switch {
	case e.refuted(c):
		e.add(c.finding(claimRefuted, "Claimed "+brief(c.Run)+" succeeded; it refuses the lock file",
			fmt.Sprintf("The handoff says that %s succeeded. It fails, because the lock file does not match the manifest.",
				code(c.Run)), fixLock))
	case c.refusesLockFile():
		e.add(c.finding(checkFailed, brief(c.Run)+" refuses the lock file",
			code(c.Run)+" fails, because the lock file does not match the manifest.", fixLock))
	case c.base != nil && c.base.Passed():
		e.add(c.finding(couldNotVerify, "Could not confirm "+brief(c.Run)+": it works only on the base",
			fmt.Sprintf("The handoff says that %s succeeded. It %s here, and works on the base.", code(c.Run), c.failure()),
			"Check that every new dependency exists in a registry that the sandbox may reach. "+fixSetup))
	}
}
