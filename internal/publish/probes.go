package publish

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/report"
)

// ProbesName is the probes' check run. It has no slash, so that no check of a handoff can have the same name.
const ProbesName = GateName + " probes"

// planProbes gives no check run if there is nothing to probe.
func planProbes(verdict checks.Verdict) []github.CheckRun {
	if verdict.Probes == nil {
		return nil
	}
	page := report.ProbesPage(*verdict.Probes)
	run := github.CheckRun{
		Name: ProbesName, Conclusion: probesConclusion(verdict), Title: page.Title, Summary: page.Summary,
	}
	for _, mark := range page.Marks {
		note := annotation(mark)
		note.Level = github.LevelWarning
		run.Annotations = append(run.Annotations, note)
	}
	return []github.CheckRun{run}
}

// probesConclusion stands in the way of a merge only if the policy has raised the finding.
func probesConclusion(verdict checks.Verdict) string {
	probes := verdict.Probes
	blocks := func(f checks.Finding) bool { return f.Code == "untested_change" && f.Blocks() }
	isComplete := len(probes.Notes) == 0 && probes.String() != ""
	switch {
	case probes.Running:
		return github.InProgress
	case slices.ContainsFunc(verdict.Findings, blocks) && !verdict.ReportOnly:
		return github.ActionRequired
	case isComplete && len(report.ProbeMarks(*probes)) == 0:
		return github.Success
	}
	return github.Neutral
}
