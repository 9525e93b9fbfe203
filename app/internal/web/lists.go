package web

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/page"
)

// A row is a pull request in a list. It is also served as JSON, so its fields are a promise.
type row struct {
	store.Listing
	Repository string `json:"repository"`
	Path       string `json:"path"`
}

func rowsOf(repository string, listings []store.Listing) []row {
	rows := make([]row, len(listings))
	for i, l := range listings {
		rows[i] = row{l, repository, "/r/" + repository + "/" + store.PullRequest(l.Number).Path()}
	}
	return rows
}

func (r row) Status() status { return resultStatus(r.Result, r.State, r.ReportOnly) }

func (r row) StateStatus() status { return stateStatus(r.State) }

// A pager has the addresses around a page of a list. One that leads nowhere is empty.
type pager struct {
	Page           int
	Previous, Next string
	JSON           string
}

func newPager(path string, query url.Values, number int, hasNext bool) pager {
	address := func(number int, format string) string {
		query := maps.Clone(query)
		if number > 1 {
			query.Set("page", fmt.Sprint(number))
		}
		if format != "" {
			query.Set("format", format)
		}
		return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
	}
	p := pager{Page: number, JSON: address(number, "json")}
	if number > 1 {
		p.Previous = address(number-1, "")
	}
	if hasNext {
		p.Next = address(number+1, "")
	}
	return p
}

// listJSON is a page of a list, with addresses that a client can follow. Its "next" is nil on the last page.
func listJSON(w http.ResponseWriter, rows []row, p pager) map[string]any {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i].Path = page.Address(w, rows[i].Path)
	}
	list := map[string]any{"pulls": rows, "next": nil}
	if p.Next != "" {
		list["next"] = page.Address(w, p.Next) + "&format=json"
	}
	return list
}

// writeJSON sends a list.
func writeJSON(w http.ResponseWriter, list any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(list) // only a lost connection can fail it
}

// badQuery refuses a filter that it does not know. Showing all rows in its place would mislead.
func badQuery(w http.ResponseWriter, err error) {
	page.Problem(w, http.StatusBadRequest, "This address has a mistake", "In it, "+err.Error()+".")
}
