package listing

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
)

// trendWeeks is how far back the figures are also kept by week.
const trendWeeks = 12

// Figures are the counts of one repository.
type Figures struct {
	db     *store.DB
	repo   store.Repository
	totals map[store.Tag]store.Total
	// weeks come oldest first.
	weeks []string
}

// ReadFigures takes the same time however many pull requests there are.
func ReadFigures(ctx context.Context, db *store.DB, repo store.Repository, now time.Time) (f Figures, err error) {
	f = Figures{db: db, repo: repo}
	for ago := trendWeeks - 1; ago >= 0; ago-- {
		f.weeks = append(f.weeks, weekOf(now.AddDate(0, 0, -7*ago)))
	}
	f.totals, err = db.Listings.Totals(ctx, repo, f.weeks[0])
	return f, err
}

// Count counts claims if the filter is about them, and otherwise pull requests.
// The filter must be one that pull requests are tagged with.
func (f Figures) Count(filter Filter) int { return f.totals[filter.tag()].Times }

// Weeks lists the latest weeks, oldest first, from the first in which something was counted.
func (f Figures) Weeks() []string {
	for i, week := range f.weeks {
		if f.Count(Filter{Week: week})+f.Count(Filter{Week: week, Claims: AnyClaim}) > 0 {
			return f.weeks[i:]
		}
	}
	return nil
}

// Agents lists the accounts that have made a claim, the busiest first.
func (f Figures) Agents() []string {
	return f.commonest("agent", func(query url.Values) bool { return query.Get("claims") == AnyClaim })
}

// Findings lists the kinds of finding that have blocked, the commonest first.
func (f Figures) Findings() []string {
	return f.commonest("finding", func(query url.Values) bool { return query.Has("fate") })
}

func (f Figures) commonest(parameter string, counts func(url.Values) bool) []string {
	times := map[string]int{}
	for tag, total := range f.totals {
		query, _ := url.ParseQuery(tag.Name) // Filter.tag wrote it
		if query.Has(parameter) && counts(query) {
			times[query.Get(parameter)] += total.Times
		}
	}
	return slices.SortedFunc(maps.Keys(times), func(a, b string) int {
		return cmp.Or(times[b]-times[a], cmp.Compare(a, b))
	})
}

// A Page is some of the rows that a filter chooses, the newest first.
type Page struct {
	Rows    []store.Listing
	HasNext bool
}

// Find returns a page, counted from 1.
func (f Figures) Find(ctx context.Context, filter Filter, page int) (Page, error) {
	tags := filter.tags()
	slices.SortFunc(tags, func(a, b store.Tag) int { return f.totals[a].Pulls - f.totals[b].Pulls })
	search := store.Search{Tags: tags, Words: filter.words(), Offset: (page - 1) * PageSize, Limit: PageSize + 1}
	rows, err := f.db.Listings.Find(ctx, f.repo, search)
	return Page{Rows: rows[:min(len(rows), PageSize)], HasNext: len(rows) > PageSize}, err
}

// Latest returns a repository's newest pull request, or nil if it has none.
func Latest(ctx context.Context, db *store.DB, repo store.Repository) (*store.Listing, error) {
	rows, err := db.Listings.Find(ctx, repo, store.Search{Tags: Filter{}.tags(), Limit: 1})
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}
