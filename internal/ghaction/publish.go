package ghaction

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/report"
)

// maxAnnotationsOfALevel is how many GitHub shows for one step.
const maxAnnotationsOfALevel = 10

// publish writes the log, the annotations, the step summary and the outputs.
func (s *step) publish(verdict checks.Verdict) error {
	s.log.show(func(t report.Terminal) { t.Verdict(verdict) })
	shown := map[string]int{}
	all := annotationsOf(verdict)
	for i, a := range all {
		if slices.Index(all, a) < i {
			continue // two checks have run the same test
		}
		if shown[a.level]++; shown[a.level] <= maxAnnotationsOfALevel {
			s.log.annotate(a.level, a.Mark)
		}
	}
	document := report.JSON(verdict)
	file, err := s.saveJSON(document)
	if err != nil {
		return fmt.Errorf("save the verdict: %w", err)
	}
	return errors.Join(
		appendTo("GITHUB_STEP_SUMMARY", s.log.conceal(report.JobSummary(verdict, s.notes))),
		appendTo("GITHUB_OUTPUT", fmt.Sprintf("verdict=%s\njson=%s\n", document.Verdict, file)),
	)
}

func (s *step) saveJSON(document report.Document) (path string, err error) {
	text, err := json.Marshal(document)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(os.Getenv("RUNNER_TEMP"), "handoff-*.json")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(s.log.conceal(string(text)))
	return file.Name(), errors.Join(err, file.Close())
}

type annotation struct {
	level string
	report.Mark
}

// annotationsOf puts the findings first, and then the marks that the App's check runs would have.
func annotationsOf(verdict checks.Verdict) (all []annotation) {
	worst := "error"
	if passesJob(verdict) {
		worst = "warning"
	}
	if verdict.Outcome == checks.Running {
		all = append(all, annotation{worst, report.Mark{Title: "Handoff", Message: report.Title(verdict)}})
	}
	for _, f := range verdict.Findings {
		level := "notice"
		if f.Blocks() {
			level = worst
		}
		if f.Lifted == nil {
			all = append(all, annotation{level, report.Mark{Title: f.Code, Message: f.Message + "\n\nFix: " + f.Fix}})
		}
	}
	for _, check := range verdict.Checks {
		for _, mark := range report.CheckPage(check).Marks {
			all = append(all, annotation{worst, mark})
		}
	}
	if verdict.TestChanges != nil {
		for _, mark := range report.EditMarks(*verdict.TestChanges) {
			level := "notice"
			if mark.Needed {
				level = "warning"
			}
			all = append(all, annotation{level, mark.Mark})
		}
	}
	if verdict.Probes != nil {
		for _, mark := range report.ProbesPage(*verdict.Probes).Marks {
			all = append(all, annotation{"warning", mark})
		}
	}
	return all
}

// passesJob is false for a pull request that has nothing to judge yet, since a job cannot stay in progress.
func passesJob(verdict checks.Verdict) bool {
	return verdict.Outcome == checks.Pass || verdict.ReportOnly
}
