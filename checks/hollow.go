package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/shell"
)

// npmScript is how npm, pnpm and yarn echo a package's script before they run it.
var npmScript = regexp.MustCompile(`(?m)^> (?:\S+@\S* )?[\w:-]+(?: /\S*)?\n> (.+)$`)

// hollow says why the check's exit status proves nothing, or is empty if it does prove something.
func (t *trial) hollow() string {
	// A pass counts if the command could have failed as we ran it; a failure is no lie if its author could not see it.
	script := t.Run
	if t.head.Passed() {
		script = shell.Runnable(script)
	}
	if why := shell.Hollow(script); why != "" {
		return why
	}
	if t.head.ranNoTest() {
		return "it ran no test"
	}
	if !t.head.Passed() {
		return ""
	}
	if names := t.head.failingTests(); len(names) > 0 && !shell.Inverts(t.Run) {
		return "it exits with 0 although " + listed(names) + " failed"
	}
	if t.altersCode() {
		return "it changes the code before testing it"
	}
	if strings.Contains(t.Run, "--if-present") && strings.TrimSpace(t.head.Output) == "" && !strings.Contains(t.Run, "--silent") {
		return "there is no such script"
	}
	scripts := npmScript.FindAllStringSubmatch(t.head.Output, -1)
	if len(scripts) > 0 && t.head.Tests == nil && !slices.ContainsFunc(scripts, func(m []string) bool { return shell.Hollow(m[1]) == "" }) {
		return "its script is " + code(scripts[0][1]) + ", which cannot fail"
	}
	return ""
}

var (
	movesTree = regexp.MustCompile(`^git (checkout|switch|reset|restore|revert|apply|stash)\b`)
	// writesByHand leaves out generators and formatters, which honest checks run first.
	writesByHand = regexp.MustCompile(`^(sed|perl|patch|cp|mv|rm|ln|echo|printf|cat|tee|truncate|:) `)
)

// altersCode reports whether a test command's own text puts other code in the head's place first.
func (t *trial) altersCode() bool {
	calls, _ := shell.Calls(t.Run)
	last := len(calls) - 1
	for last >= 0 && (movesTree.MatchString(calls[last].String()) || shell.PurposeOf(calls[last].String()) == shell.Looks) {
		last--
	}
	return t.kind()&shell.Test != 0 && slices.ContainsFunc(calls[:max(last, 0)], func(call shell.Call) bool {
		return movesTree.MatchString(call.String()) || len(t.head.Rewrote) > 0 && writesByHand.MatchString(call.String()+" ")
	})
}

// proves reports whether the check passed and could have failed.
func (t *trial) proves() bool {
	return t.purpose == shell.Verifies && t.head != nil && t.head.Passed() && t.hollow() == ""
}

func (j *judge) hollowCheck(t *trial, why string) {
	f := t.finding(hollowCheck, brief(t.Run)+" proves nothing: "+why,
		fmt.Sprintf("%s is no evidence, because %s. This is about the command's form, not about the work.", code(t.Run), why),
		"Record the command so that it fails when the code is wrong: drop whatever hides its status, and check that any filter selects a test.")
	if t.head != nil && len(t.head.failures()) > 0 {
		f.excerpt = t.head.excerpt()
	}
	// An admission claims nothing, and the form of the policy's own command is its maintainers' choice.
	if t.admitted() || t.Result == "" && shell.Hollow(t.Run) != "" {
		f.level = LevelNotice
	}
	j.find(f)
}
