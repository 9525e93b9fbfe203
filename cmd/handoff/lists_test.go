package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/handoff-gate/handoff/internal/browser"
	"github.com/handoff-gate/handoff/internal/fakehub"
)

func TestBrowserLists(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newShop(t)
	hub, server := s.bed.Hub, must(s.bed.Serve(s.ctx, "data"))
	defer func() { must(0, server.Stop()) }()
	maintainer := hub.User("maintainer")
	blog := must(s.repo.Installation.AddRepo("blog"))
	must(blog.Push(fakehub.Commit{Branch: "main", Author: maintainer, Write: map[string]string{"total": "1"}}))
	open := func(repo *fakehub.Repo, name, path string) *fakehub.Pull {
		repo.SetRole(maintainer, "admin")
		agent := hub.User("claude[bot]")
		must(repo.Push(fakehub.Commit{Branch: name, Author: agent, Write: map[string]string{path: name}}))
		body := "```yaml handoff\nbrief: Done\n```"
		return must(repo.OpenPull(fakehub.NewPull{Author: agent, Branch: name, Title: name + " " + markup, Body: body}))
	}
	const workflow = ".github/workflows/ci.yml"
	s.await(open(s.repo, "first", workflow), "action_required")
	s.await(open(blog, "second", workflow), "action_required")
	s.await(open(s.repo, "third", workflow), "action_required")
	s.await(s.open("false", "echo no; exit 1"), "failure")
	var plain []*fakehub.Pull
	for i := range 50 {
		plain = append(plain, open(s.repo, fmt.Sprint("plain", i), "notes.md"))
	}
	for _, pull := range plain {
		s.await(pull, "success")
	}

	hub.SignInAs(maintainer)
	list := server.URL + "/r/acme/shop"
	tab := browser.Start(t)
	step := func(name string, run func(reader)) { t.Run(name, func(t *testing.T) { run(reader{t, tab}) }) }
	hasRows := func(r reader, count any) {
		r.Helper()
		r.holds(fmt.Sprintf(`document.querySelectorAll("#pulls > li").length == %v`, count))
	}

	step("the home page opens on what waits, oldest first", func(r reader) {
		r.opens(server.URL, http.StatusOK, "first "+markup)
		r.holds(`[...document.querySelectorAll("#waiting .name")].map(a => a.text.split(" ")[0]).join() == "first,second,third"`)
	})

	step("the list has pages, and a form", func(r reader) {
		r.opens(list, http.StatusOK)
		hasRows(r, 50)
		r.clicks("a[rel=next]")
		hasRows(r, 3)
		r.holds(`!document.querySelector("a[rel=next]")`)
		r.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "third"))
		r.clicks(".filters button")
		hasRows(r, 1)
		r.opens(list+"?verdict=green", http.StatusBadRequest, "verdict must be one of")
	})

	step("a figure leads to as many rows as it counts", func(r reader) {
		r.opens(list, http.StatusOK)
		const figures = `[...document.querySelectorAll("#figures a, .counts a")].filter(a => /^\d+$/.test(a.text))
			.map(a => [a.href, a.text])`
		links := must(chromedp.Run(tab, chromedp.Evaluate[[][2]string](figures)))
		if len(links) < 8 {
			r.Errorf("the page has only the figures %v", links)
		}
		for _, link := range links {
			r.opens(link[0], http.StatusOK)
			hasRows(r, "Math.min(50, "+link[1]+")")
		}
	})

	step("the JSON has the same rows", func(r reader) {
		program := signInAt(s.ctx, server.URL)
		count := 0
		for path := new("/r/acme/shop?format=json"); path != nil; {
			var page struct {
				Pulls []struct{ Number int }
				Next  *string
			}
			_, body := program.ask("GET", server.URL+*path)
			must(0, json.Unmarshal([]byte(body), &page))
			count += len(page.Pulls)
			path = page.Next
		}
		if count != 53 {
			r.Errorf("it has %d", count)
		}
	})

	step("one repository's outage leaves the others", func(r reader) {
		r.clicks(".masthead button") // what a session can read is remembered
		hub.Fail(fakehub.Fault{Method: "GET", Path: "/repos/acme/blog", Status: http.StatusBadGateway})
		r.opens(server.URL, http.StatusOK, "may be incomplete", "first", "third")
		r.lacks("main", "blog")
	})
}
