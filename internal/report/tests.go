package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
)

const (
	maxTestNames     = 20
	maxTestNameBytes = 200
	maxEdits         = 50
	// maxEditBytes is for each side of an edit.
	maxEditBytes = 1_000
	// The gate has this much room for the names, and as much again for the edits.
	gateTestsBytes = 3_000
)

// TestDetails is what stands behind the line of counts. Its texts are printable, but not escaped.
type TestDetails struct {
	Lists []TestList
	// Edits has the needed ones first. MoreEdits counts those that are left out.
	Edits     []Edit
	MoreEdits int
}

// A TestList names the first tests of one count. More counts the rest.
type TestList struct {
	Label string
	Names []string
	More  int
}

// An Edit is a changed expectation, ready to show. One of Old and New may be empty.
type Edit struct {
	// What says in our own words what kind of edit it is.
	What string
	// Test is empty for what tests share. Place is the file and the line.
	Test, Place string
	Old, New    string
	Needed      bool
}

// DetailTests lists the tests behind the counts, and the edits behind the changed expectations.
func DetailTests(changes checks.TestChanges) TestDetails {
	var details TestDetails
	details.addList("Removed", changes.Removed)
	details.addList("Newly skipped", changes.Skipped)
	details.addList("Changed", changes.Changed)
	details.addList("Newly failing", changes.NewlyFailing)
	details.addList("Added", changes.Added)
	expectations := neededFirst(changes.Expectations)
	shown := expectations[:min(len(expectations), maxEdits)]
	details.Edits = each(shown, editOf)
	details.MoreEdits = len(expectations) - len(shown)
	return details
}

func (d *TestDetails) addList(label string, names []string) {
	if len(names) == 0 {
		return
	}
	shown := names[:min(len(names), maxTestNames)]
	d.Lists = append(d.Lists, TestList{Label: label, Names: each(shown, testName), More: len(names) - len(shown)})
}

func testName(name string) string { return short(name, maxTestNameBytes) }

func neededFirst(all []checks.Expectation) []checks.Expectation {
	var needed, rest []checks.Expectation
	for _, e := range all {
		if e.Needed {
			needed = append(needed, e)
		} else {
			rest = append(rest, e)
		}
	}
	return append(needed, rest...)
}

func editOf(e checks.Expectation) Edit {
	return Edit{
		What:   describeEdit(e.TestEdit),
		Test:   testName(e.Test),
		Place:  placeOf(e.TestEdit),
		Old:    editLines(e.Old),
		New:    editLines(e.New),
		Needed: e.Needed,
	}
}

func editLines(text string) string { return clip(strings.Trim(printable(text), "\n"), maxEditBytes) }

func placeOf(e checks.TestEdit) string {
	path := short(cmp.Or(e.Path, e.OldPath), maxTestNameBytes)
	if e.Path == "" || e.Line < 1 {
		return path
	}
	return fmt.Sprintf("%s:%d", path, e.Line)
}

func describeEdit(e checks.TestEdit) string {
	verb := "changed"
	if e.New == "" {
		verb = "removed"
	} else if e.Old == "" {
		verb = "added"
	}
	switch e.Kind {
	case checks.EditExpectation:
		return "Expectation " + verb
	case checks.EditBypasses:
		return "Assertion may be bypassed"
	case checks.EditSetup:
		return "Setup or input " + verb
	case checks.EditSetting:
		return "Check setting " + verb
	}
	return "Test code " + verb
}

// An EditMark is a changed expectation at its file and line. Its title and message are plain text.
type EditMark struct {
	Mark
	Needed bool
}

// EditMarks returns a mark for each changed expectation whose file is still there, the needed ones first.
func EditMarks(changes checks.TestChanges) (marks []EditMark) {
	for _, e := range neededFirst(changes.Expectations) {
		if e.Path == "" {
			continue
		}
		edit := editOf(e)
		mark := Mark{Path: e.Path, Line: max(e.Line, 1), Title: edit.title(), Message: edit.message()}
		marks = append(marks, EditMark{mark, e.Needed})
	}
	return marks
}

func (e Edit) title() string {
	if e.Test == "" {
		return e.What
	}
	return clip(e.What+": "+e.Test, maxTitleBytes)
}

func (e Edit) message() string {
	const indent = "    "
	text := "Old:\n" + prefixLines(indent, cmp.Or(e.Old, "(nothing)")) +
		"New:\n" + prefixLines(indent, cmp.Or(e.New, "(nothing)"))
	if e.Needed {
		text += "\nThe tests do not pass on the new code without this edit."
	}
	return sendable(strings.TrimRight(text, "\n"))
}

// prefixLines also ends the last line.
func prefixLines(prefix, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}

// writeTestDetails leaves out the needed edits, which the diff of a finding shows.
func writeTestDetails(b *strings.Builder, changes checks.TestChanges) {
	isNeeded := func(e checks.Expectation) bool { return e.Needed }
	changes.Expectations = slices.DeleteFunc(slices.Clone(changes.Expectations), isNeeded)
	details := DetailTests(changes)
	hasRoom := b.Len() <= findingsBytes
	if !hasRoom || len(details.Lists)+len(details.Edits) == 0 {
		return
	}
	b.WriteString("<details><summary>What happened to the tests</summary>\n\n")
	for _, list := range details.Lists {
		writeTestList(b, list, gateTestsBytes/len(details.Lists))
	}
	writeEdits(b, details)
	b.WriteString("\n</details>\n\n")
}

func writeTestList(b *strings.Builder, list TestList, room int) {
	var items []string
	for _, name := range list.Names {
		if room <= 0 {
			break
		}
		item := withoutMentions(code(name))
		items = append(items, item)
		room -= len(item)
	}
	if rest := list.More + len(list.Names) - len(items); rest > 0 {
		items = append(items, fmt.Sprintf("and %d more", rest))
	}
	fmt.Fprintf(b, "- **%s:** %s\n", list.Label, strings.Join(items, ", "))
}

func writeEdits(b *strings.Builder, details TestDetails) {
	start := b.Len()
	rest := details.MoreEdits + len(details.Edits)
	for _, edit := range details.Edits {
		if b.Len()-start > gateTestsBytes {
			break
		}
		b.WriteString("\n" + withoutMentions(edit.markdown()))
		rest--
	}
	if rest > 0 {
		fmt.Fprintf(b, "\n…and %d more\n", rest)
	}
}

func (e Edit) markdown() string {
	heading := slices.DeleteFunc([]string{"**" + e.What + "**", code(e.Test), code(e.Place)}, isEmpty)
	diff := prefixLines("-", e.Old) + prefixLines("+", e.New)
	return strings.Join(heading, " · ") + "\n\n" + fenced("diff", diff, maxDiffBytes)
}
