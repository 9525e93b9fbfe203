package gather

import (
	"context"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/compare"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// maxTitledFiles bounds the test files that are read. With more, the base runs whole.
const maxTitledFiles = 2000

// gatherTitles is for a job, which cannot keep the base's results.
func (g Git) gatherTitles(ctx context.Context, facts *checks.Facts) error {
	if !facts.InJob {
		return nil
	}
	tracked, err := g.Repo.Files(ctx, facts.Pull.Head)
	if err != nil {
		return err
	}
	files := compare.TestFiles(tracked)
	if len(files) == 0 || len(files) > maxTitledFiles {
		return nil
	}
	reader := fileReader{repo: g.Repo}
	read := reader.at(ctx, facts.Pull.Head)
	titles := map[string][]string{}
	for _, file := range files {
		var declared []string
		for _, test := range testrun.Declared(file.Path, read(file.Path)) {
			declared = append(declared, test.Name)
		}
		if len(declared) > 0 || !file.Inline {
			titles[file.Path] = declared
		}
	}
	facts.Titles = titles
	return reader.err
}
