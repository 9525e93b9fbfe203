package seccomp

import (
	"encoding/binary"
	"runtime"
	"slices"

	"golang.org/x/net/bpf"
)

// What a filter answers, from linux/seccomp.h and Linux's errno.h.
const (
	allow          = 0x7fff0000
	notify         = 0x7fc00000
	killProcess    = 0x80000000
	failWithErrno  = 0x00050000
	notPermitted   = failWithErrno | 1
	notImplemented = failWithErrno | 38
)

// The offsets in struct seccomp_data. Every abi here is little-endian, so an argument starts with its low half.
const (
	numberOffset    = 0
	archOffset      = 4
	argumentsOffset = 16
)

const (
	newNamespaces = 0x7e020000 // each CLONE_NEW flag that clone and unshare have in common
	newListener   = 1 << 3     // SECCOMP_FILTER_FLAG_NEW_LISTENER
	setSeccomp    = 22         // PR_SET_SECCOMP
	setModeFilter = 1          // SECCOMP_SET_MODE_FILTER
)

// A rule gives the answer to a call. If it has a value, it applies only when that argument passes the test.
type rule struct {
	call
	answer   uint32
	argument uint32
	test     bpf.JumpTest
	value    uint32
}

// Supported reports whether we know the calls of this processor.
func Supported() bool {
	return slices.Contains([]string{"amd64", "386", "arm64", "arm"}, runtime.GOARCH)
}

// refusals has a rule for each call that a command may not make, apart from clone3.
var refusals = slices.Concat(answerAll(unneededCalls, notImplemented), answerAll(mountCalls, notPermitted), []rule{
	{call: cloneCall, answer: notPermitted, test: bpf.JumpBitsSet, value: newNamespaces},
	{call: unshareCall, answer: notPermitted, test: bpf.JumpBitsSet, value: newNamespaces},
	// Were we to die, a command's own listener could let through what the outer filter asks about.
	{call: seccompCall, answer: notPermitted, argument: 1, test: bpf.JumpBitsSet, value: newListener},
})

// filterLoads are the two ways to load a filter.
var filterLoads = []rule{
	{call: prctlCall, answer: allow, test: bpf.JumpEqual, value: setSeccomp},
	{call: seccompCall, answer: allow, test: bpf.JumpEqual, value: setModeFilter},
}

func outerRules() []rule {
	rules := slices.Concat(refusals, filterLoads)
	for i := range rules {
		rules[i].answer = notify
	}
	return rules
}

func innerRules(hasOuter bool) []rule {
	// A filter cannot read this call's flags. C libraries fall back to clone.
	rules := []rule{{call: clone3Call, answer: notImplemented}}
	if hasOuter {
		return rules // an error from this filter would win over the outer one's notice
	}
	return append(rules, refusals...)
}

func answerAll(calls []call, answer uint32) (rules []rule) {
	for _, c := range calls {
		rules = append(rules, rule{call: c, answer: answer})
	}
	return rules
}

// compile makes one section for each abi. A call through any other entry ends the process.
func compile(rules []rule) []bpf.Instruction {
	program := []bpf.Instruction{load(archOffset)}
	for entry := range abiCount {
		section := compileFor(entry, rules)
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: auditArch[entry], SkipTrue: 1})
		program = append(program, bpf.Jump{Skip: uint32(len(section))})
		program = append(program, section...)
	}
	return append(program, bpf.RetConstant{Val: killProcess})
}

func compileFor(entry abi, rules []rule) []bpf.Instruction {
	section := []bpf.Instruction{load(numberOffset)}
	if entry == amd64 {
		section = append(section,
			bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: firstX32Call, SkipFalse: 1},
			bpf.RetConstant{Val: notImplemented})
	}
	for _, r := range rules {
		if r.numbers[entry] == absent {
			continue
		}
		body := []bpf.Instruction{bpf.RetConstant{Val: r.answer}}
		if r.value != 0 {
			body = []bpf.Instruction{
				load(argumentsOffset + 8*r.argument),
				bpf.JumpIf{Cond: r.test, Val: r.value, SkipFalse: 1},
				bpf.RetConstant{Val: r.answer},
				load(numberOffset), // for the next rule
			}
		}
		section = append(section, bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.numbers[entry], SkipFalse: uint8(len(body))})
		section = append(section, body...)
	}
	return append(section, bpf.RetConstant{Val: allow})
}

func load(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }

// encode gives a filter as an array of struct sock_filter.
func encode(rules []rule) ([]byte, error) {
	raw, err := bpf.Assemble(compile(rules))
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.LittleEndian, raw)
}

// Inner is the filter for bubblewrap's --seccomp. With no watcher, it also refuses the outer filter's calls.
func Inner(watcher *Watcher) ([]byte, error) { return encode(innerRules(watcher != nil)) }
