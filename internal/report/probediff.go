package report

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
)

// maxDiffRows bounds a page. The files that need attention come first.
const maxDiffRows = 2000

// A ProbeDiff is the change, with what the tests made of each line.
type ProbeDiff struct {
	Files []ProbeDiffFile
	// MoreFiles counts those that there is no room for.
	MoreFiles int
}

// A ProbeDiffFile needs attention if a line did not run, or a mutant survived.
type ProbeDiffFile struct {
	Path           string
	Ran, Changed   int
	NeedsAttention bool
	Rows           []ProbeDiffRow
}

// A ProbeDiffRow is one line of the diff.
type ProbeDiffRow struct {
	checks.ProbedLine
	// FollowsGap is set if lines before it are left out.
	FollowsGap bool
	// Survival is a sentence on the mutant that survived in it. Users' text stands between backticks.
	Survival string
}

// DiffOfProbes lays the probed files out for a page.
func DiffOfProbes(p checks.Probes) (diff ProbeDiff) {
	files := each(p.Files, func(file checks.ProbedFile) ProbeDiffFile { return diffOfFile(file, p.Survivors()) })
	rows := 0
	for _, needsAttention := range []bool{true, false} {
		for _, file := range files {
			switch {
			case file.NeedsAttention != needsAttention:
			case rows > maxDiffRows:
				diff.MoreFiles++
			default:
				rows += len(file.Rows)
				diff.Files = append(diff.Files, file)
			}
		}
	}
	return diff
}

func diffOfFile(file checks.ProbedFile, survivors []checks.Mutant) ProbeDiffFile {
	shown := ProbeDiffFile{Path: file.Path}
	shown.Changed, shown.Ran = checks.Probes{Files: []checks.ProbedFile{file}}.Lines()
	shown.NeedsAttention = shown.Ran < shown.Changed
	for i, line := range file.Lines {
		row := ProbeDiffRow{ProbedLine: line, FollowsGap: i > 0 && line.Number > file.Lines[i-1].Number+1}
		isHere := func(m checks.Mutant) bool { return m.Path == file.Path && m.Line == line.Number }
		if at := slices.IndexFunc(survivors, isHere); at >= 0 && line.State == checks.LineRan {
			row.Survival = Survival(survivors[at])
			shown.NeedsAttention = true
		}
		shown.Rows = append(shown.Rows, row)
	}
	return shown
}
