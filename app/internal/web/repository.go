package web

import (
	"cmp"
	"net/http"
	"net/url"
	"time"

	"github.com/handoff-gate/handoff/app/internal/listing"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/page"
)

type repositoryView struct {
	visit
	figuresView
	Filter listing.Filter
	Rows   []row
	Pager  pager
}

func (s *site) serveRepository(w http.ResponseWriter, r *http.Request, v visit) error {
	filter, filterErr := listing.ParseFilter(r.URL.Query())
	number, pageErr := listing.ParsePage(r.URL.Query())
	if err := cmp.Or(filterErr, pageErr); err != nil {
		badQuery(w, err)
		return nil
	}
	figures, err := listing.ReadFigures(r.Context(), s.DB, v.stored, time.Now())
	if err != nil {
		return err
	}
	found, err := figures.Find(r.Context(), filter, number)
	if err != nil {
		return err
	}
	view := repositoryView{
		visit:  v,
		Filter: filter,
		Rows:   rowsOf(v.Repo.String(), found.Rows),
		Pager:  newPager(v.Path(), filter.Values(), number, found.HasNext),
	}
	if page.WantsJSON(r) {
		writeJSON(w, listJSON(w, view.Rows, view.Pager))
		return nil
	}
	latest, err := listing.Latest(r.Context(), s.DB, v.stored)
	if err != nil {
		return err
	}
	if latest != nil {
		view.figuresView = newFiguresView(figures, v.Path(), latest.ReportOnly)
	}
	s.repository.Write(w, http.StatusOK, view)
	return nil
}

// IsFiltered reports whether the list is what the visitor came for, so that it goes before the figures.
func (v repositoryView) IsFiltered() bool { return v.Filter != (listing.Filter{}) || v.Pager.Page > 1 }

// A menu is a filter with known values.
type menu struct {
	Name, Label, Chosen string
	Options             []option
}

type option struct{ Value, Label string }

func (v repositoryView) Menus() []menu {
	findings := []option{{"", "Any finding"}}
	for _, code := range config.FindingCodes() {
		findings = append(findings, option{code, code})
	}
	return []menu{
		{"state", "State", v.Filter.State, []option{
			{"all", "Any state"}, {string(store.Open), "Open"}, {string(store.Merged), "Merged"},
			{string(store.Closed), "Closed"},
		}},
		{"verdict", "Verdict", v.Filter.Verdict, []option{
			{"", "Any verdict"}, {string(store.Passed), "Pass"}, {string(store.NeedsReview), "Review"},
			{string(store.Blocked), "Blocked"}, {string(store.Overridden), "Overridden"},
			{string(store.Running), "Running"}, {string(store.Waiting), "Waiting"},
			{string(store.Cancelled), "Cancelled"},
			{listing.Stopped, "Review or blocked"}, {listing.Judged, "Has a verdict"},
		}},
		{"finding", "Finding", v.Filter.Finding, findings},
	}
}

// A chip is a filter that only a figure's link sets. Without leads to the list without it.
type chip struct{ Name, Value, Without string }

func (v repositoryView) Chips() (chips []chip) {
	for _, name := range []string{"fate", "claims", "agent", "week", "mode"} {
		query := v.Filter.Values()
		value := query.Get(name)
		query.Del(name)
		isImplied := name == "claims" && value == listing.AnyClaim && v.Filter.Agent != ""
		if value != "" && !isImplied {
			chips = append(chips, chip{name, value, listAddress(v.Path(), query)})
		}
	}
	return chips
}

func listAddress(path string, query url.Values) string {
	if len(query) == 0 {
		return path + "#list"
	}
	return path + "?" + query.Encode()
}
