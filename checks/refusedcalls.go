package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const fixCall = "The sandbox refuses keyrings, BPF, io_uring, userfaultfd, modules, mounts and new namespaces. " +
	"Have the test skip where the call fails, or ask a maintainer to check by hand and approve."

const (
	// ringProbe is no call's name. It is recorded when a runtime such as Node tries io_uring, and then does without.
	ringProbe = "io_uring"
	// nearBytes is how far from an error the name of its call may stand.
	nearBytes = 300
)

var (
	notImplemented = regexp.MustCompile(`(?i)function not implemented|\bENOSYS\b|\b(?:errno|os error)\W{0,3}38\b`)
	notPermitted   = regexp.MustCompile(`(?i)operation not permitted|\bEPERM\b`)
	// unwrittenStub is what editors put in a function that has yet to be written.
	unwrittenStub = regexp.MustCompile(`Error(?:: |\(["'])Function not implemented`)
	namesRing     = regexp.MustCompile(`(?i)(?:\b|_|io|lib)uring`)

	// needsPrivilege matches the calls that fail with EPERM. The others fail with ENOSYS.
	needsPrivilege = regexp.MustCompile(`mount|^fs|^open_tree|^(?:pivot_root|clone|unshare|seccomp)$`)

	// The sandbox keeps no record of clone3, and on some hosts of no call.
	namesCall = regexp.MustCompile(`(?i)(?:\b|_)(add_key|request_key|keyctl|bpf|io_uring|userfaultfd|` +
		`(?:f?init|delete)_module|u?mount|pivot_root|fsopen|open_tree|unshare|clone3)(?:\b|_|\d)`)
	toolCannotMount = regexp.MustCompile(`(?m)\bu?mount: .*(?:must be superuser|only root can|permission denied)`)
	toolHasNoUserNS = regexp.MustCompile(`No usable sandbox!|Failed to move to new namespace|bwrap: .*new namespace`)
)

// refusalError is zero unless a system call that the sandbox refuses may explain the failure. A refusal is
// no Cause, since a runtime can meet one in every run.
func (r *Result) refusalError() environmentError {
	if call := r.blamedCall(); call != "" {
		reason := "it failed on " + code(call) + ", a system call that the sandbox refuses"
		return environmentError{reason: reason, fix: fixCall}
	}
	switch calls := r.unprobedCalls(); len(calls) {
	case 0:
		return environmentError{}
	case 1:
		return environmentError{reason: "it was refused the system call " + listed(calls), fix: fixCall}
	default:
		return environmentError{reason: "it was refused the system calls " + listed(calls), fix: fixCall}
	}
}

func (e environmentError) isRefusal() bool { return e.fix == fixCall }

func (r *Result) unprobedCalls() []string {
	return slices.DeleteFunc(slices.Clone(r.RefusedCalls), func(call string) bool { return call == ringProbe })
}

// metRefusalsOf reports whether this run was refused every call that another was.
func (r *Result) metRefusalsOf(other *Result) bool {
	return all(other.unprobedCalls(), func(call string) bool { return slices.Contains(r.RefusedCalls, call) })
}

// refusalIsOld reports whether the base fails after the same refusal, and the head fails in nothing more.
// A test may only try a call, and then fail for a reason of its own.
func (c *checkState) refusalIsOld() bool {
	if c.base.Passed() || !c.base.environmentError().isRefusal() || !c.base.metRefusalsOf(c.head) {
		return false
	}
	if len(c.head.failures())+len(c.brokenTests) > 0 {
		return len(c.newlyFailing()) == 0
	}
	return c.base.ExitCode == c.head.ExitCode && c.newComplaint() == ""
}

// blamedCall names the refused call that the step gives as the cause of its failure, if it gives one.
// Where tests failed, only their own errors count: the rest of the log may come from tests that passed.
func (r *Result) blamedCall() string {
	if len(r.failures()) == 0 {
		return r.callBlamedIn(r.tail())
	}
	return cmp.Or(slices.Sorted(maps.Values(r.callsByTest()))...)
}

// callsByTest gives the refused call of each failed test that blames one.
func (r *Result) callsByTest() map[string]string {
	inLog := sync.OnceValue(func() string { return r.callBlamedIn(r.tail()) })
	calls := map[string]string{}
	for _, f := range r.failures() {
		text := f.Name + "\n" + f.Message
		if call := r.callBlamedIn(text); call != "" {
			calls[f.Name] = call
		} else if call := inLog(); call != "" && strings.Contains(text, call) {
			calls[f.Name] = call // it started a program such as mount, whose own error is elsewhere in the log
		}
	}
	return calls
}

func (r *Result) callBlamedIn(text string) string {
	text = unwrittenStub.ReplaceAllString(text, "")
	if i := slices.IndexFunc(r.RefusedCalls, func(call string) bool { return namesRefused(text, call) }); i >= 0 {
		return r.RefusedCalls[i]
	}
	// A probe is the last to be blamed.
	for _, call := range slices.Concat(r.unprobedCalls(), r.RefusedCalls) {
		if errorOf(call).MatchString(text) {
			return call
		}
	}
	switch {
	case toolCannotMount.MatchString(text):
		return "mount"
	case toolHasNoUserNS.MatchString(text):
		return "clone"
	}
	for _, refusal := range []*regexp.Regexp{notPermitted, notImplemented} {
		for _, at := range refusal.FindAllStringIndex(text, -1) {
			near := text[max(0, at[0]-nearBytes):min(len(text), at[1]+nearBytes)]
			if match := namesCall.FindStringSubmatch(near); match != nil {
				return strings.ToLower(match[1])
			}
		}
	}
	return ""
}

func namesRefused(text, call string) bool {
	switch {
	case call == "mount", call == "clone":
		return false // these are everyday words, which count only beside the error
	case strings.HasPrefix(call, ringProbe):
		return namesRing.MatchString(text)
	}
	return strings.Contains(text, call)
}

func errorOf(call string) *regexp.Regexp {
	if needsPrivilege.MatchString(call) {
		return notPermitted
	}
	return notImplemented
}
