package listing

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/words"
)

// maxWordsBytes bounds what a search looks through.
const maxWordsBytes = 1000

func (h history) entry() store.ListEntry {
	verdict := h.report.Verdict
	state := h.pull.PullState()
	row := store.Listing{
		Number:     h.pull.Subject.Number(),
		Title:      h.report.Title,
		Author:     h.report.Author,
		State:      state,
		Result:     h.report.Result(state),
		Headline:   report.Title(verdict),
		ReportOnly: verdict.ReportOnly,
		Commit:     verdict.Commit,
		Findings:   []string{},
		UpdatedAt:  h.report.UpdatedAt,
	}
	if row.Result == store.Cancelled {
		row.Headline = "Closed before there was a verdict"
	}
	if isJudged(row.Result) {
		for _, f := range verdict.Findings {
			if !slices.Contains(row.Findings, f.Code) {
				row.Findings = append(row.Findings, f.Code)
			}
		}
	}
	if h.waitsForApprover(row) {
		row.WaitingSince = h.reviewSince()
	}
	return store.ListEntry{
		Listing: row, Source: sourceOf(h.pull), Words: h.words(), Approvers: h.report.Approvers, Tags: h.tags(row),
	}
}

func isJudged(result store.Result) bool {
	return isStopped(result) || result == store.Passed || result == store.Overridden
}

func isStopped(result store.Result) bool {
	return result == store.Blocked || result == store.NeedsReview
}

// waitsForApprover is false while a failure is the agent's to fix first, and in report mode, where nothing waits.
func (h history) waitsForApprover(row store.Listing) bool {
	verdict := h.report.Verdict
	isHeld := row.State == store.Open && row.Result == store.NeedsReview && !row.ReportOnly
	return isHeld && (verdict.AwaitsPermit || slices.ContainsFunc(verdict.Findings, checks.Finding.Approvable))
}

// reviewSince is when the latest run of verdicts that need review began. A push does not send it to the back.
func (h history) reviewSince() time.Time {
	since := h.report.UpdatedAt
	for _, r := range slices.Backward(h.receipts) {
		if r.Outcome != checks.NeedsReview {
			break
		}
		since = r.DecidedAt
	}
	return since
}

func (h history) words() string {
	parts := []string{fmt.Sprint("#", h.pull.Subject.Number()), h.report.Title, h.report.Author}
	if len(h.receipts) > 0 {
		parts = append(parts, h.receipts[len(h.receipts)-1].Branch)
	}
	if current := h.report.Verdict.Current; current != nil {
		parts = append(parts, current.Handoff.Brief)
	}
	text := searchable(strings.Join(parts, " "))
	return strings.ToValidUTF8(text[:min(len(text), maxWordsBytes)], "")
}

// searchable is text that both databases can store and compare alike.
func searchable(text string) string { return strings.ToLower(words.Printable(text)) }

// tags is empty for a person's pull request, which is neither listed nor counted.
func (h history) tags(row store.Listing) map[store.Tag]int {
	tags := map[store.Tag]int{}
	if row.Result == store.Exempt {
		return tags
	}
	week := weekOf(h.report.UpdatedAt)
	if len(h.receipts) > 0 {
		week = weekOf(h.receipts[0].DecidedAt)
	}
	mode := modeOf(row.ReportOnly)
	filters := []Filter{{}, {Week: week}, {State: string(row.State)}, {Author: row.Author}, {Mode: mode}}
	verdicts := []string{string(row.Result)}
	if isJudged(row.Result) {
		verdicts = append(verdicts, Judged)
	}
	if isStopped(row.Result) {
		verdicts = append(verdicts, Stopped)
	}
	for _, verdict := range verdicts {
		filters = append(filters,
			Filter{Verdict: verdict}, Filter{Verdict: verdict, Mode: mode}, Filter{Verdict: verdict, Week: week})
	}
	for _, code := range row.Findings {
		filters = append(filters, Filter{Finding: code})
	}
	for code, fate := range h.fates() {
		filters = append(filters, Filter{Finding: code, Fate: fate})
	}
	for _, filter := range filters {
		tags[filter.tag()] = 1
	}
	for _, c := range h.claims() {
		for _, result := range []string{c.result, AnyClaim} {
			tags[Filter{Claims: result}.tag()]++
			tags[Filter{Claims: result, Agent: c.agent}.tag()]++
			tags[Filter{Claims: result, Week: c.week}.tag()]++
		}
	}
	return tags
}

func modeOf(reportOnly bool) string {
	if reportOnly {
		return ReportMode
	}
	return EnforceMode
}

// weekOf is the date of the Monday, in UTC.
func weekOf(t time.Time) string {
	t = t.UTC()
	sinceMonday := (int(t.Weekday()) + 6) % 7
	return t.AddDate(0, 0, -sinceMonday).Format(time.DateOnly)
}
