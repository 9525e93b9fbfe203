package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const fixCall = "The sandbox refuses keyrings, BPF, io_uring, userfaultfd, modules, mounts and user namespaces. " +
	"Have the test skip where the call fails, or ask a maintainer to check by hand and approve."

const (
	// probedCalls starts the names of calls that runtimes such as Node try at their start, and then do without.
	probedCalls = "io_uring"
	// nearBytes is how far from an error the name of its call may stand.
	nearBytes = 300
)

var (
	notImplemented = regexp.MustCompile(`(?i)function not implemented|\bENOSYS\b|\b(?:errno|os error)\W{0,3}38\b`)
	notPermitted   = regexp.MustCompile(`(?i)operation not permitted|\bEPERM\b`)
	// unwrittenStub is what editors put in a function that has yet to be written.
	unwrittenStub = regexp.MustCompile(`Error(?:: |\(["'])Function not implemented`)
	namesProbed   = regexp.MustCompile(`(?i)(?:\b|_|io|lib)uring`)

	// The sandbox keeps no record of the calls for mounts and namespaces, and on some hosts of none.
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
	if call := r.unprobedCall(); call != "" {
		return environmentError{reason: "it was refused the system call " + code(call), fix: fixCall}
	}
	return environmentError{}
}

func (r *Result) unprobedCall() string {
	for _, call := range r.RefusedCalls {
		if !strings.HasPrefix(call, probedCalls) {
			return call
		}
	}
	return ""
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
	for _, call := range r.RefusedCalls {
		if strings.Contains(text, call) || (strings.HasPrefix(call, probedCalls) && namesProbed.MatchString(text)) {
			return call
		}
	}
	if len(r.RefusedCalls) > 0 && notImplemented.MatchString(text) {
		return cmp.Or(r.unprobedCall(), r.RefusedCalls[0])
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
