package web

import (
	"slices"
	"time"

	"github.com/handoff-gate/handoff/app/internal/listing"
	"github.com/handoff-gate/handoff/app/internal/store"
)

// A figuresView has a repository's figures as its page shows them. It is zero if nothing is listed yet.
type figuresView struct {
	HasPulls, ReportOnly bool
	// These count the pull requests of the present mode.
	// What was blocked and what only would have been are not added up.
	Judged, Passed, Overridden, Stopped figure
	OtherMode                           figure

	Claims   claimCounts
	Agents   []claimCounts
	Weeks    []weekCounts
	Findings []findingCounts
}

// A figure is a count, and the address of its rows.
type figure struct {
	Count   int
	Address string
}

// claimCounts are those of one agent, one week or all.
type claimCounts struct {
	Agent                        string
	All, Held, Unproven, Refuted figure
}

type weekCounts struct {
	Monday                      time.Time
	Passed, Overridden, Stopped figure
	Claims                      claimCounts
	// most is the count of the busiest week.
	most int
}

type findingCounts struct {
	Code string
	// Fates are in the order of listing.Fates.
	Fates []figure
}

func newFiguresView(figures listing.Figures, path string, reportOnly bool) figuresView {
	of := func(filter listing.Filter) figure {
		return figure{figures.Count(filter), listAddress(path, filter.Values())}
	}
	claims := func(agent, week string) claimCounts {
		count := func(result string) figure { return of(listing.Filter{Claims: result, Agent: agent, Week: week}) }
		return claimCounts{
			agent, count(listing.AnyClaim), count(listing.Held), count(listing.Unproven), count(listing.Refuted),
		}
	}
	mode, otherMode := listing.EnforceMode, listing.ReportMode
	if reportOnly {
		mode, otherMode = otherMode, mode
	}
	view := figuresView{HasPulls: true, ReportOnly: reportOnly, Claims: claims("", "")}
	view.OtherMode = of(listing.Filter{Verdict: listing.Judged, Mode: otherMode})
	if view.OtherMode.Count == 0 {
		mode = "" // it need not be in every address
	}
	view.Judged = of(listing.Filter{Verdict: listing.Judged, Mode: mode})
	view.Passed = of(listing.Filter{Verdict: string(store.Passed), Mode: mode})
	view.Overridden = of(listing.Filter{Verdict: string(store.Overridden), Mode: mode})
	view.Stopped = of(listing.Filter{Verdict: listing.Stopped, Mode: mode})

	for _, agent := range figures.Agents() {
		view.Agents = append(view.Agents, claims(agent, ""))
	}
	most := 0
	for _, week := range figures.Weeks() {
		most = max(most, of(listing.Filter{Verdict: listing.Judged, Week: week}).Count)
	}
	for _, week := range slices.Backward(figures.Weeks()) {
		counts := weekCounts{Claims: claims("", week), most: most}
		counts.Monday, _ = time.Parse(time.DateOnly, week) // listing wrote it
		counts.Passed = of(listing.Filter{Verdict: string(store.Passed), Week: week})
		counts.Overridden = of(listing.Filter{Verdict: string(store.Overridden), Week: week})
		counts.Stopped = of(listing.Filter{Verdict: listing.Stopped, Week: week})
		view.Weeks = append(view.Weeks, counts)
	}
	for _, code := range figures.Findings() {
		counts := findingCounts{Code: code}
		for _, fate := range listing.Fates() {
			counts.Fates = append(counts.Fates, of(listing.Filter{Finding: code, Fate: fate}))
		}
		view.Findings = append(view.Findings, counts)
	}
	return view
}

// Percent rounds down, so that 100 means every one.
func (c claimCounts) Percent() int { return 100 * c.Held.Count / max(c.All.Count, 1) }

func (c claimCounts) Bars() []bar { return bars(c.All.Count, c.Held, c.Unproven, c.Refuted) }

func (w weekCounts) Bars() []bar { return bars(w.most, w.Passed, w.Overridden, w.Stopped) }

// A bar is one part of a row, in hundredths of the row.
type bar struct {
	Tone     string
	X, Width float64
}

func bars(whole int, good, middling, bad figure) (all []bar) {
	x := 0.0
	for i, part := range []figure{good, middling, bad} {
		if part.Count > 0 {
			width := 100 * float64(part.Count) / float64(whole)
			all = append(all, bar{[]string{"good", "middling", "bad"}[i], x, width})
			x += width
		}
	}
	return all
}
