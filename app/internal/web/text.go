package web

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/words"
)

// functions all return plain data, never template.HTML, so the templates escape every word.
func functions() template.FuncMap {
	return template.FuncMap{
		"paint": paint, "paintDiff": paintDiff, "phrases": phrases, "text": words.Printable, "link": link,
		"short": words.Short, "count": words.Count, "ago": ago, "duration": duration, "observable": observable,
		"summarize": report.Summarize, "ruleTone": ruleTone,
		"detailTests": report.DetailTests, "probesTitle": report.ProbesTitle, "probeDiff": report.DiffOfProbes,
		"newTests": report.NewTestsWorstFirst, "onBase": report.OnBase,
		"list": func(label string, items any) any { return struct{ Label, Items any }{label, items} },
	}
}

// A phrase is part of a finding's sentence, where users' text stands between backticks.
type phrase struct {
	Text string
	Code bool
}

func phrases(sentence string) (all []phrase) {
	parts := strings.Split(words.Printable(sentence), "`")
	for i, part := range parts {
		all = append(all, phrase{part, i%2 == 1 && i < len(parts)-1})
	}
	return all
}

// link returns an address that is safe to follow, or nothing.
func link(address string) string {
	if u, err := url.Parse(address); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return ""
	}
	return address
}

func observable(rule string) bool {
	return !slices.ContainsFunc(action.Parse(rule), func(a action.Action) bool { return !a.Observable() })
}

func spaced(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

func ago(then time.Time) string {
	const day = 24 * time.Hour
	switch since := time.Since(then); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return words.Count(int(since/time.Minute), "minute") + " ago"
	case since < day:
		return words.Count(int(since/time.Hour), "hour") + " ago"
	case since < 30*day:
		return words.Count(int(since/day), "day") + " ago"
	}
	return then.UTC().Format("2 Jan 2006")
}

func duration(seconds float64) string {
	switch {
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case seconds < 60:
		return fmt.Sprintf("%.1f s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}
