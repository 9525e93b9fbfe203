package listing

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
)

// Beside a result, a filter's verdict can be one of these groups.
const (
	Judged  = "judged"
	Stopped = "stopped"
)

// The policy's modes.
const (
	EnforceMode = "enforce"
	ReportMode  = "report"
)

const (
	// PageSize is the number of rows on a page.
	PageSize = 50
	maxPage  = 1_000_000
	// maxValueBytes and maxWords bound a search.
	maxValueBytes = 256
	maxWords      = 20
)

// A Filter chooses pull requests. An empty field chooses all. See docs/pages.md.
type Filter struct {
	Query, State, Verdict, Author, Mode string
	// Finding is a code in the latest verdict. With Fate, it is one that ever blocked.
	Finding, Fate string
	// Claims is what became of some claim, and Agent who made it.
	Claims, Agent string
	// Week is that of the claim, or without Claims that of the first verdict.
	Week string
}

// A parameter is a field's name in an address, and the values that it takes, if they are known.
type parameter struct {
	name    string
	value   *string
	choices []string
}

func (f *Filter) parameters() []parameter {
	verdicts := []string{Judged, Stopped}
	for _, result := range []store.Result{
		store.Passed, store.Blocked, store.NeedsReview, store.Overridden, store.Running, store.Waiting, store.Cancelled,
	} {
		verdicts = append(verdicts, string(result))
	}
	return []parameter{
		{"q", &f.Query, nil},
		{"state", &f.State, []string{string(store.Open), string(store.Merged), string(store.Closed)}},
		{"verdict", &f.Verdict, verdicts},
		{"finding", &f.Finding, config.FindingCodes()},
		{"author", &f.Author, nil},
		{"fate", &f.Fate, Fates()},
		{"claims", &f.Claims, append(claimResults(), AnyClaim)},
		{"agent", &f.Agent, nil},
		{"week", &f.Week, nil},
		{"mode", &f.Mode, []string{EnforceMode, ReportMode}},
	}
}

// ParseFilter reads an address's query. Its error is for the visitor.
func ParseFilter(query url.Values) (f Filter, err error) {
	for _, p := range f.parameters() {
		value := strings.TrimSpace(query.Get(p.name))
		if len(value) > maxValueBytes || len(strings.Fields(value)) > maxWords {
			return f, fmt.Errorf("%s takes at most %d bytes and %d words", p.name, maxValueBytes, maxWords)
		}
		if p.choices != nil {
			value = strings.ToLower(value)
			if value == "all" || value == "" {
				continue
			}
			if !slices.Contains(p.choices, value) {
				return f, fmt.Errorf("%s must be one of %s or all", p.name, strings.Join(p.choices, ", "))
			}
		}
		*p.value = value
	}
	if f.Week != "" {
		day, err := time.Parse(time.DateOnly, f.Week)
		if err != nil {
			return f, errors.New("week must be a date, such as 2026-11-30")
		}
		f.Week = weekOf(day)
	}
	if f.Agent != "" {
		f.Claims = cmp.Or(f.Claims, AnyClaim)
	}
	if f.Finding == "" {
		f.Fate = "" // the form sends it on, even if the finding has been cleared
	}
	return f, nil
}

// ParsePage reads the number of a page, which starts at 1.
func ParsePage(query url.Values) (int, error) {
	page, err := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	if err != nil || page < 1 || page > maxPage {
		return 0, fmt.Errorf("page must be a number from 1 to %d", maxPage)
	}
	return page, nil
}

// Values is the filter as an address has it.
func (f Filter) Values() url.Values {
	query := url.Values{}
	for _, p := range f.parameters() {
		if *p.value != "" {
			query.Set(p.name, *p.value)
		}
	}
	return query
}

// tag names a filter that pull requests are tagged with, and so counted under.
func (f Filter) tag() store.Tag {
	week := f.Week
	f.Week = ""
	f.Author = bareLogin(f.Author)
	f.Agent = searchable(f.Agent)
	return store.Tag{Name: f.Values().Encode(), Week: week}
}

// bareLogin lets a person type an App's name as GitHub shows it, without its [bot].
func bareLogin(login string) string {
	return strings.TrimSuffix(strings.TrimPrefix(searchable(login), "@"), "[bot]")
}

// tags splits any filter into those that pull requests are tagged with.
func (f Filter) tags() (tags []store.Tag) {
	parts := []Filter{
		{State: f.State}, {Author: f.Author}, {Finding: f.Finding, Fate: f.Fate}, {Verdict: f.Verdict, Mode: f.Mode},
		{Claims: f.Claims, Agent: f.Agent},
	}
	switch {
	case f.Week == "":
	case f.Claims != "":
		parts = append(parts, Filter{Claims: f.Claims, Week: f.Week})
	default:
		parts = append(parts, Filter{Verdict: f.Verdict, Week: f.Week})
	}
	for _, part := range parts {
		if part != (Filter{}) {
			tags = append(tags, part.tag())
		}
	}
	if len(tags) == 0 {
		return []store.Tag{Filter{}.tag()}
	}
	return tags
}

func (f Filter) words() []string {
	all := strings.Fields(searchable(f.Query))
	for i, word := range all {
		if _, err := strconv.Atoi(strings.TrimPrefix(word, "#")); err == nil && word[0] == '#' {
			all[i] += " " // #12 is not #123
		}
	}
	return all
}
