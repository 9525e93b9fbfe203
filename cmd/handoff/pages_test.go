package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/handoff-gate/handoff/internal/browser"
	"github.com/handoff-gate/handoff/internal/fakehub"
)

// markup would leave an element with this id behind if it were ever taken for HTML.
const markup = `</pre><img id=planted src=x><script id=planted>document.title=1</script>`

// A reader is a person at a browser.
type reader struct {
	*testing.T
	tab context.Context
}

func (r reader) do(steps ...chromedp.Action[chromedp.Void]) {
	r.Helper()
	if err := chromedp.Do(r.tab, steps...); err != nil {
		r.Fatal(err)
	}
}

// despiteReloads repeats a step that fails, since a page reloads whenever its verdict changes.
func despiteReloads[T any](r reader, step chromedp.Action[T]) T {
	r.Helper()
	for timeout := time.After(time.Minute); ; {
		result, err := chromedp.Run(r.tab, step)
		if err == nil {
			return result
		}
		select {
		case <-timeout:
			r.Fatal(err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// evaluate waits for a page that has loaded.
func evaluate[T any](r reader, expression string) T {
	r.Helper()
	const script = `if (document.readyState != "complete") throw "the page is loading"; `
	return despiteReloads(r, chromedp.Evaluate[T](script+expression))
}

func (r reader) holds(expression string) {
	r.Helper()
	if !evaluate[bool](r, "Boolean("+expression+")") {
		r.Errorf("not so: %s", expression)
	}
}

// awaits is holds for what a script is still at work on.
func (r reader) awaits(expression string) {
	r.Helper()
	evaluate[bool](r, fmt.Sprintf("if (!(%s)) throw %q; true", expression, "not so: "+expression))
}

// sees requires these pieces in the page's text, which it returns, and that none has become an element.
func (r reader) sees(pieces ...string) string {
	r.Helper()
	text := evaluate[string](r, "document.body.textContent")
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			r.Errorf("%q is not on the page:\n%s", piece, text)
		}
	}
	r.holds(`!document.querySelector("#planted, a[href^=javascript]")`)
	return text
}

// shows waits until an element's text holds all the pieces. It polls, as a page reloads when its verdict changes.
func (r reader) shows(selector string, pieces ...string) {
	r.Helper()
	read := chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).textContent", selector))
	for timeout := time.After(time.Minute); ; {
		text, _ := chromedp.Run(r.tab, read)
		text = strings.Join(strings.Fields(text), " ")
		if !slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(text, piece) }) {
			return
		}
		select {
		case <-timeout:
			r.Fatalf("%s lacks some of %q: %s", selector, pieces, text)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// lacks requires that an element's text does not hold a piece.
func (r reader) lacks(selector, piece string) {
	r.Helper()
	r.holds(fmt.Sprintf("!document.querySelector(%q).textContent.includes(%q)", selector, piece))
}

func (r reader) clicks(selector string) {
	r.Helper()
	must(chromedp.RunResponse(r.tab, chromedp.Click(chromedp.CSS(selector))))
}

func (r reader) opens(address string, status int, pieces ...string) string {
	r.Helper()
	despiteReloads(r, chromedp.Navigate(address))
	if got := evaluate[int](r, `performance.getEntriesByType("navigation")[0].responseStatus`); got != status {
		r.Fatalf("%s: status %d, want %d: %s", address, got, status, r.sees())
	}
	return r.sees(pieces...)
}

func TestBrowserPages(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newServedShop(t)
	server := s.server
	s.repo.Unpin()
	tests := func(script string) map[string]string { return map[string]string{"test.sh": script} }
	open := func(branch, script string) *fakehub.Pull {
		return s.propose(branch, "Title "+markup, fmt.Sprintf(
			"```yaml handoff\nbrief: 'Brief %[1]s'\nto: '%[1]s'\nrisks: ['Risk %[1]s']\nverification: [sh test.sh]\n"+
				"context: [{url: 'javascript:alert(1)'}, {url: 'https://example.com/design'}]\n```\n", markup),
			tests(script))
	}
	s.push("main", tests("test -f test.sh\n"))
	const prints = `printf '\033[31m%s\033[0m\n' 'Log ` + markup + "'\n"
	refuted := s.awaitVerdict(open("untrue", prints+"exit 1\n"))
	slow := open("slow", `for i in $(seq 2000); do `+prints+`sleep 0.1; done`)
	details, live := refuted.DetailsURL, fmt.Sprint(server.URL, "/r/acme/shop/pull/", slow.Number)

	tab := browser.Start(t)
	console := chromedp.Console(tab)
	step := func(name string, run func(reader)) { t.Run(name, func(t *testing.T) { run(reader{t, tab}) }) }

	step("a stranger cannot tell the repository from none", func(r reader) {
		s.hub.SignInAs(s.hub.User("stranger"))
		none := r.opens(server.URL+"/r/acme/absent/pull/1", http.StatusNotFound)
		for _, address := range []string{details, server.URL + "/r/acme/shop", live + "/events"} {
			if text := r.opens(address, http.StatusNotFound); text != none {
				r.Errorf("%s says %q", address, text)
			}
		}
		if text := r.opens(server.URL, http.StatusOK, "stranger"); strings.Contains(text, "shop") {
			r.Errorf("the list has the repository: %s", text)
		}
		must(chromedp.RunResponse(tab, chromedp.Click(chromedp.CSS(".masthead button"))))
		r.sees("You are signed out")
	})

	step("a link leads through sign-in to the verdict, where markup is text", func(r reader) {
		s.hub.SignInAs(s.maintainer)
		r.opens(details, http.StatusOK, "maintainer", "Blocked", "Claimed sh test.sh passed; it fails", "This verdict does not stop a merge", "change_ci",
			"Title "+markup, "Brief "+markup, "Risk "+markup, "javascript:alert(1)")
		r.holds(fmt.Sprintf("location.href == %q", details))
		r.holds(fmt.Sprintf(`document.querySelector("#log-0 .ink1").textContent == %q`, "Log "+markup))
		r.holds(`getComputedStyle(document.querySelector("#log-0 .ink1")).color != getComputedStyle(document.querySelector("#log-0 pre")).color`)
		r.holds(`document.querySelector("a[href='https://example.com/design']") && document.querySelector("a[href^='/receipts/']")`)
		r.do(chromedp.KeyEvent("\t"))
		r.holds(`document.activeElement.hash == "#main"`)
	})

	step("every page fits a phone", func(r reader) {
		r.do(chromedp.EmulateViewport(360, 700))
		for address, piece := range map[string]string{
			details: "Blocked", server.URL: "shop", server.URL + "/r/acme/shop": "0 held · 0 unproven · 1 refuted", server.URL + "/r/acme/shop/pull/99": "No verdict yet",
		} {
			r.opens(address, http.StatusOK, piece)
			r.holds("document.documentElement.scrollWidth <= innerWidth")
		}
		r.do(chromedp.ResetViewport())
	})

	step("a log grows while its check runs, and the verdict replaces it", func(r reader) {
		s.awaitCheck(slow, "handoff / sh test.sh")
		r.opens(live, http.StatusOK)
		r.do(chromedp.WaitReady(chromedp.CSS(`#live span[class=""]`))) // only the script makes these
		shown := must(chromedp.Run(tab, chromedp.Evaluate[int](`window.shown = document.querySelector("#live pre").children.length`)))
		r.do(chromedp.WaitReady(chromedp.CSS(fmt.Sprintf("#live pre > :nth-child(%d)", shown+6))))
		r.holds("window.shown") // it was not reloaded
		r.sees("Running", "Log "+markup)
		if _, page := s.get(live); !strings.Contains(page, `<span class="ink1">Log &lt;/pre&gt;`) {
			r.Errorf("without a script, there is no log:\n%s", page)
		}
		s.push("slow", tests("test -s test.sh\n"))
		r.do(chromedp.WaitReady(chromedp.CSS("#verdict.pass")))
	})

	step("nothing broke the content security policy", func(r reader) {
		// A violation of our own shows that the browser enforces the policy and reports to us.
		must(chromedp.Run(tab, chromedp.Evaluate[bool](`!document.body.appendChild(Object.assign(new Image, {src: "data:,last"}))`)))
		for message, err := range console {
			if err != nil {
				r.Fatal(err)
			}
			if strings.Contains(message.Text, "data:,last") && strings.Contains(message.Text, "Content Security Policy") {
				break
			}
			if message.Source != "network" {
				r.Errorf("the console says: %s", message)
			}
		}
	})

	_, page := s.get(details)
	events, err := s.client.Get(server.URL + regexp.MustCompile(`data-events="(.*?)"`).FindStringSubmatch(page)[1])
	must(0, err)
	defer events.Body.Close()
	if err := server.Stop(); err != nil {
		t.Error(err)
	}
	if said, err := io.ReadAll(events.Body); err != nil || !strings.Contains(string(said), "alive") {
		t.Errorf("a shutdown cut the stream off: %q, %v", said, err)
	}
}
