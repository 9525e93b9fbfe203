package checks

import (
	"strings"

	"github.com/handoff-gate/handoff/config"
)

// A Cause is what kept a step from giving a result about the code. The zero Cause stands for none.
type Cause struct {
	Kind CauseKind
	// Detail is the error, the name of the limit, the submodules, the files or the host.
	Detail string
}

// A CauseKind is one way in which the environment can stop a step.
type CauseKind string

// The kinds of cause.
const (
	// The step was never started.
	CauseSandbox CauseKind = "sandbox"
	CauseImage   CauseKind = "image"
	CauseService CauseKind = "service"
	// The step was stopped.
	CauseTimeout CauseKind = "timeout"
	CauseLimit   CauseKind = "limit"
	// The step failed, and lacked something that it may have needed.
	CauseSubmodule CauseKind = "submodule"
	CauseLFS       CauseKind = "lfs"
	CauseSetup     CauseKind = "setup"
	CauseNetwork   CauseKind = "network"
)

// Cause says what kept the step from giving a result about the code.
// Nothing else in this package reads the fields behind it, so that no finding can forget one.
func (r Result) Cause() Cause {
	switch {
	case r.Trouble != "":
		return Cause{CauseSandbox, r.Trouble}
	case r.NoImage != "":
		return Cause{CauseImage, r.NoImage}
	case r.Unready != "":
		return Cause{CauseService, r.Unready}
	case r.TimedOut:
		return Cause{Kind: CauseTimeout}
	case r.ExitCode == 0:
		return Cause{} // it passed, whatever it lacked
	case r.Limit != "":
		return Cause{CauseLimit, r.Limit}
	case len(r.NoSubmodules) > 0:
		return Cause{CauseSubmodule, strings.Join(r.NoSubmodules, "\n")}
	case len(r.NoLFS) > 0:
		return Cause{CauseLFS, strings.Join(r.NoLFS, "\n")}
	case r.Setup != "":
		return Cause{CauseSetup, r.Setup}
	case len(r.Refused) > 0:
		return Cause{CauseNetwork, r.Refused[0]}
	}
	return Cause{}
}

// Passed reports whether the step ran to its end and exited with 0.
func (r Result) Passed() bool { return r.ExitCode == 0 && r.Cause() == Cause{} }

// EnvironmentProblem says what, other than the code, may have kept the step from passing. It is empty if nothing did.
func (r Result) EnvironmentProblem() string {
	if r.Passed() {
		return ""
	}
	return r.environmentError().reason
}

func (k CauseKind) neverStarted() bool {
	return k == CauseSandbox || k == CauseImage || k == CauseService
}

// incomplete reports whether the step did not run to its end, so that its status and output mean nothing.
func (k CauseKind) incomplete() bool { return k.neverStarted() || k == CauseTimeout || k == CauseLimit }

// An environmentError is a reason, other than the code, why a step did not pass here.
type environmentError struct {
	// kind is empty when the reason was read from the step's output.
	kind        CauseKind
	reason, fix string
	// certain is unset when a real failure could look the same.
	certain bool
}

const (
	fixSandbox = "Push again, or have a maintainer re-run the check. " +
		"If it happens again, the operator of the Handoff server must look into it."
	fixImage   = "Ask a maintainer to set `sandbox.image` in the policy to a public image that has bash."
	fixService = "Ask a maintainer to correct `sandbox.services` in the policy, " +
		"or the operator to install the service on the Handoff server."
	fixTool = "Record a command that does not need it, " +
		"or ask the operator to install it on the Handoff server, on the `PATH` of `handoff serve`."
	fixFile = "Have the test skip where that file is missing. Otherwise ask a maintainer to give it an image " +
		"that has the file, as `sandbox.image` in the policy, or to check by hand and approve."
	fixNetwork = "Checks reach only the hosts under `sandbox.network` in the policy. " +
		"Record a command that works offline, or ask a maintainer to list the host there, " +
		"or to fetch what is needed in `sandbox.setup`."
	fixSubmodule = "Push the commit that the submodule pins. Its repository must be on this GitHub host; " +
		"a private one must be in the App's installation, and a submodule of the default branch already. " +
		"Otherwise ask a maintainer to check by hand and approve."
	fixLFS = "Upload the file with `git lfs push`, or push again if the server was down. " +
		"Otherwise ask a maintainer to check by hand and approve."
	fixProcesses = "Start fewer processes, or ask the operator of Handoff to raise `HANDOFF_MAX_PROCESSES`."
	fixSetup     = "If a registry was down, push again or have a maintainer re-run the check. " +
		"Otherwise correct the manifest, " +
		"or ask a maintainer to give the commands that install the dependencies as `sandbox.setup` in the policy. " +
		"A private host must be in the server's `HANDOFF_SETUP_HOSTS`."
	fixInJob = "Set up what it needs in the workflow's steps before Handoff's, and push. " +
		"Otherwise ask a maintainer to do that, or to check by hand and approve."
)

// exitNotFound is the shell's status for a command that does not exist.
const exitNotFound = 127

// environmentError is zero if nothing but the code can explain the result.
func (r *Result) environmentError() environmentError {
	cause := r.Cause()
	certain := func(reason, fix string) environmentError { return environmentError{cause.Kind, reason, fix, true} }
	switch cause.Kind {
	case CauseSandbox:
		return certain("the sandbox failed with "+code(cause.Detail), fixSandbox)
	case CauseImage:
		return certain("its image could not be used: "+code(cause.Detail), fixImage)
	case CauseService:
		return certain("a service did not start: "+code(cause.Detail), fixService)
	case CauseTimeout:
		return certain("it hit the time limit", "")
	case CauseLimit:
		return certain("it hit the limit on "+cause.Detail, "")
	case CauseSubmodule:
		return certain("a submodule is missing: "+listed(strings.Split(cause.Detail, "\n")), fixSubmodule)
	case CauseLFS:
		return certain("a Git LFS file is missing: "+listed(strings.Split(cause.Detail, "\n")), fixLFS)
	case CauseSetup:
		needed := r.Unmet == "" || r.lacksDependency()
		return environmentError{cause.Kind, "setup failed: " + code(cause.Detail), fixSetup, needed}
	case CauseNetwork:
		return environmentError{cause.Kind, "it was refused a connection to " + code(cause.Detail), fixNetwork, false}
	}
	return r.errorInOutput()
}

// lacksDependency reports whether a step's own output, without setup's log, shows that something is missing.
func (r Result) lacksDependency() bool {
	r.Output = r.Output[:max(0, len(r.Output)-r.SetupLogBytes)]
	r.Setup = ""
	return missingDependency.MatchString(r.Output) || r.environmentError().reason != ""
}

// passesDespite reports whether this run passed although it met the same error as another, which failed.
// That error is then only noise.
func (r *Result) passesDespite(failed *Result) bool {
	if r == nil || !r.Passed() {
		return false
	}
	if failed.Cause().Kind == CauseSetup {
		return r.Unmet != "" && r.Unmet == failed.Unmet
	}
	if failed.environmentError().isRefusal() && failed.blamedCall() == "" {
		return r.metRefusalsOf(failed)
	}
	// A step that passed has no Cause, so ask what it would have had.
	asFailed := *r
	asFailed.ExitCode = 1
	return asFailed.environmentError().reason == failed.environmentError().reason
}

// explain words a result's environmentError for a finding. The advice on a limit depends on who can raise it.
func (d *decision) explain(r *Result) environmentError {
	e := r.environmentError()
	if d.facts.InJob {
		e.reason = strings.Replace(e.reason, "the sandbox", "the job", 1)
		e.fix = fixInJob
	}
	switch r.Cause() {
	case Cause{Kind: CauseTimeout}:
		e.reason += " of " + d.policy.Sandbox.Timeout.String()
		e.fix = "Record a quicker command, or " + raiseAdvice(d.facts.Caps, "sandbox.timeout", "HANDOFF_MAX_TIMEOUT")
	case Cause{CauseLimit, "memory"}:
		e.fix = "Use less memory, or " + raiseAdvice(d.facts.Caps, "sandbox.memory", "HANDOFF_MAX_MEMORY")
	case Cause{CauseLimit, "processes"}:
		e.fix = fixProcesses
	case Cause{CauseLimit, "disk"}:
		e.fix = "Write less, or ask the operator of Handoff to raise `HANDOFF_MAX_DISK`."
	}
	return e
}

func raiseAdvice(caps []config.Cap, key, setting string) string {
	for _, c := range caps {
		if c.Key == key {
			return "ask the operator of Handoff to raise " + code(setting) +
				", which caps " + code(key) + " at " + c.Limit + "."
		}
	}
	return "ask a maintainer to raise " + code(key) + " in the policy, up to the operator's " + code(setting) + "."
}
