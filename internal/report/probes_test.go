package report

import (
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
)

func TestProbesHaveAtMostSevenMarksOfBothKinds(t *testing.T) {
	for _, c := range []struct{ survivors, gaps, wantSurvivors, wantGaps int }{
		{10, 10, 5, 2}, {10, 0, 7, 0}, {10, 1, 6, 1}, {1, 10, 1, 6}, {0, 0, 0, 0},
	} {
		p := checks.Probes{Files: []checks.ProbedFile{{Path: "a.go"}}}
		for i := range c.survivors {
			p.Mutants = append(p.Mutants, checks.Mutant{Path: "a.go", Line: i, Old: ">", New: ">="})
		}
		for range c.gaps {
			p.Files[0].Lines = append(p.Files[0].Lines, checks.ProbedLine{State: checks.LineMissed}, checks.ProbedLine{State: checks.LineRan})
		}
		marks := ProbesPage(p).Marks
		survivors := 0
		for _, mark := range marks {
			if strings.HasPrefix(mark.Message, "If `>` were `>=` here, every test would still pass.") {
				survivors++
			}
		}
		if survivors != c.wantSurvivors || len(marks)-survivors != c.wantGaps {
			t.Errorf("%+v: got %+v", c, marks)
		}
	}
}

func TestAProbeThatCannotRunSaysWhy(t *testing.T) {
	page := ProbesPage(checks.Probes{Notes: []string{"`make test` fails, so the tests were not probed."}})
	if page.Title != "Not probed: make test fails, so the tests were not probed." || !strings.Contains(page.Summary, "`make test` fails") {
		t.Errorf("got %+v", page)
	}
}
