package checks

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

// npmScript is how npm, pnpm and yarn echo a package's script before they run it.
var npmScript = regexp.MustCompile(`(?m)^> (?:\S+@\S* )?[\w:-]+(?: /\S*)?\n> (.+)$`)

// whyHollow says why the check's exit status proves nothing, or is empty if it does prove something.
func (c *checkState) whyHollow() string {
	// A pass counts if the command could have failed as we ran it.
	// A failure is no lie if the command hid it from its author.
	script := c.Run
	if c.head.Passed() {
		script = shell.Runnable(script)
	}
	if why := shell.Hollow(script); why != "" {
		return why
	}
	if c.head.ranNoTest() {
		return "it ran no test"
	}
	if !c.head.Passed() {
		return ""
	}
	if names := c.head.failingTests(); len(names) > 0 && !shell.Inverts(c.Run) {
		return "it exits with 0 although " + listed(names) + " failed"
	}
	if why := c.command().Hollow; why != "" {
		return why
	}
	if c.altersCode() {
		return "it changes the code before testing it"
	}
	mayBeAbsent := strings.Contains(c.Run, "--if-present") && !strings.Contains(c.Run, "--silent")
	if mayBeAbsent && c.ci == "" && strings.TrimSpace(c.head.Output) == "" {
		return "there is no such script"
	}
	scripts := npmScript.FindAllStringSubmatch(c.head.Output, -1)
	cannotFail := func(match []string) bool { return shell.Hollow(match[1]) != "" }
	if len(scripts) > 0 && c.head.Tests == nil && all(scripts, cannotFail) {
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
func (c *checkState) altersCode() bool {
	calls, _ := shell.Calls(c.Run)
	last := len(calls) - 1
	cleansUp := func(call string) bool { return movesTree.MatchString(call) || shell.PurposeOf(call) == shell.Looks }
	for last >= 0 && cleansUp(calls[last].String()) {
		last--
	}
	return c.kind()&shell.Test != 0 && slices.ContainsFunc(calls[:max(last, 0)], func(call shell.Call) bool {
		editsFiles := len(c.head.Rewrote) > 0 && writesByHand.MatchString(call.String()+" ")
		return editsFiles || movesTree.MatchString(call.String())
	})
}

func (c *checkState) hollowFinding(why string) finding {
	f := c.finding(hollowCheck, brief(c.Run)+" proves nothing: "+why,
		code(c.Run)+" is no evidence, because "+why+". This is about the command's form, not about the work.",
		"Record the command so that it fails when the code is wrong: "+
			"remove whatever hides its status, and check that any filter selects a test.")
	if c.head != nil && len(c.head.failures()) > 0 {
		f.excerpt = c.head.excerpt()
	}
	// An admission claims nothing, and the form of the policy's own command is its maintainers' choice.
	if c.admitted() || (c.Result == "" && shell.Hollow(c.Run) != "") {
		f.level = LevelNotice
	}
	return f
}
