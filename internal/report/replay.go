package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/words"
)

// A Replayed is the verdict on one merged change.
type Replayed struct {
	Subject string
	ByAgent bool
	// Pull is the number of its pull request, if that was read.
	Pull    int
	Verdict checks.Verdict
}

// A ReplayDocument is what `handoff replay --json` prints. Fields may be added, never changed.
type ReplayDocument struct {
	Changes []replayedDocument `json:"changes"`
}

type replayedDocument struct {
	Document
	Subject string `json:"subject"`
	Agent   bool   `json:"agent"`
	Pull    int    `json:"pull_request,omitempty"`
}

// ReplayJSON returns the verdicts for programs to read.
func ReplayJSON(changes []Replayed) ReplayDocument {
	return ReplayDocument{each(changes, func(c Replayed) replayedDocument {
		return replayedDocument{JSON(c.Verdict), oneLine(c.Subject), c.ByAgent, c.Pull}
	})}
}

// StartChange reports that the nth of some changes is about to be judged.
func (t Terminal) StartChange(n, of int, commit, subject string) {
	fmt.Fprintf(t.Out, "[%d/%d] %s %s\n", n, of, words.Short(commit), short(subject, 90))
}

// Replay prints a table of the verdicts, and then the totals by finding.
func (t Terminal) Replay(changes []Replayed) {
	table := tabwriter.NewWriter(t.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nCOMMIT\tVERDICT\tCHANGE\tWHY")
	blocked := 0
	example := ""
	for _, c := range changes {
		word := "pass"
		if c.Verdict.Outcome != checks.Pass {
			word = "blocked"
			blocked++
			example = c.verifyCommand()
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n",
			words.Short(c.Verdict.Commit), word, short(c.Subject, 44), short(title(c.Verdict), 90))
	}
	writeTotals(table, changes)
	_ = table.Flush() // an error on the terminal cannot be reported anywhere
	fmt.Fprintf(t.Out, "\n%d of %s would have been blocked.\n", blocked, words.Count(len(changes), "change"))
	if blocked > 0 {
		fmt.Fprintln(t.Out, "Approvals and CI are not in git, so none counted. To see one verdict in full:")
		fmt.Fprintln(t.Out, "  "+example)
	}
}

func (c Replayed) verifyCommand() string {
	if c.Pull != 0 {
		return fmt.Sprint("handoff verify --pr ", c.Pull)
	}
	commit := words.Short(c.Verdict.Commit)
	return fmt.Sprintf("git log -1 --format=%%B %s | handoff verify --base %[1]s~ --head %[1]s -", commit)
}

// writeTotals counts, for each code, the changes that it blocks and those where it is only a notice.
func writeTotals(table *tabwriter.Writer, changes []Replayed) {
	type total struct{ blocks, notices int }
	totals := map[string]total{}
	for _, c := range changes {
		blocks := map[string]bool{}
		for _, f := range c.Verdict.Findings {
			blocks[f.Code] = blocks[f.Code] || f.Blocks()
		}
		for code, blocking := range blocks {
			sum := totals[code]
			if blocking {
				sum.blocks++
			} else {
				sum.notices++
			}
			totals[code] = sum
		}
	}
	if len(totals) > 0 {
		fmt.Fprintln(table, "\nFINDING\tBLOCKS\tNOTICES")
	}
	for _, code := range slices.SortedFunc(maps.Keys(totals), func(a, b string) int {
		return cmp.Or(totals[b].blocks-totals[a].blocks, cmp.Compare(a, b))
	}) {
		fmt.Fprintf(table, "%s\t%d\t%d\n", code, totals[code].blocks, totals[code].notices)
	}
}
