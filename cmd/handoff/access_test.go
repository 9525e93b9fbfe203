package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/handoff-gate/handoff/internal/browser"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

var revokeFails = fakehub.Fault{Method: "DELETE", Path: "/token", Status: http.StatusBadGateway}

func TestBrowserAccess(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newShop(t)
	hub, server := s.bed.Hub, must(s.bed.Serve(s.ctx, "data", "HANDOFF_PUBLIC_PAGES=true"))
	defer func() { must(0, server.Stop()) }()
	maintainer := hub.User("maintainer")
	s.repo.SetRole(maintainer, "admin")
	pull := s.open("soak", "for i in $(seq 600); do echo batch $i; sleep 0.3; done")
	must(0, hub.Wait(s.ctx, func() bool { _, started := pull.CheckRun("handoff / unit"); return started }))
	live := fmt.Sprint(server.URL, "/r/acme/shop/pull/", pull.Number)
	// Strangers are told of a change within a minute, so the public repository is public from the start.
	must(s.repo.Installation.AddRepo("open")).Publish()

	tab := browser.Start(t)
	step := func(name string, run func(reader)) { t.Run(name, func(t *testing.T) { run(reader{t, tab}) }) }

	step("a public repository needs no sign-in", func(r reader) {
		r.opens(server.URL+"/r/acme/open/pull/1/?a=b", http.StatusOK, "acme/open", "Sign in")
		r.holds(`location.pathname + location.search == "/r/acme/open/pull/1?a=b"`)
		r.clicks(".brand")
		r.sees("Sign in to see this page", "private App")
		r.opens(server.URL+"/absent", http.StatusNotFound, "Not found", "Sign in")
	})

	step("a cancelled sign-in can be tried again", func(r reader) {
		r.opens(live, http.StatusForbidden, "Sign-in was cancelled")
		hub.SignInAs(hub.User("stranger"))
		r.clicks(".primary")
		r.holds(fmt.Sprintf("location.href == %q", live))
	})

	step("a 404 shows who is signed in, and lets them switch", func(r reader) {
		r.sees("Not found", "You are signed in as stranger", "Sign out")
		hub.SignInAs(maintainer)
		r.clicks("a[href*=switch]")
		r.holds(fmt.Sprintf("location.href == %q", live))
		r.sees("maintainer", "soak")
	})

	// awaitSignedOut polls, as no query survives the page's move.
	awaitSignedOut := func(r reader) {
		s.until("the tab showed that it is signed out", func() bool {
			text, _ := chromedp.Run(tab, chromedp.Evaluate[string]("document.body.textContent"))
			return strings.Contains(text, "You are signed out")
		})
		r.do(chromedp.WaitReady(chromedp.CSS(".primary")))
		r.holds(`!document.body.textContent.includes("batch")`)
	}
	hub.Fail(revokeFails)

	step("a streaming tab ends with its session", func(r reader) {
		r.do(chromedp.WaitReady(chromedp.CSS(`#live pre`)))
		// No other page loads, so only the end of the stream can tell this one.
		must(chromedp.Run(tab, chromedp.Evaluate[bool](`Boolean(fetch("/logout", {method: "POST"}))`)))
		awaitSignedOut(r)
		r.clicks(".primary")
		r.holds(fmt.Sprintf("location.href == %q", live))
	})

	step("signing out in one tab shows in another", func(r reader) {
		r.opens(server.URL+"/r/acme/shop", http.StatusOK, "maintainer")
		second, closeTab := chromedp.NewContext(tab)
		defer closeTab()
		other := reader{r.T, second}
		other.opens(server.URL, http.StatusOK)
		other.clicks(".masthead button")
		other.sees("You are signed out")
		awaitSignedOut(r)
	})
}

// A visitor is a browser that runs no script, and follows no redirect once it is signed in.
type visitor struct {
	ctx    context.Context
	client *http.Client
}

func signInAt(ctx context.Context, root string) visitor {
	v := visitor{ctx, &http.Client{Jar: must(cookiejar.New(nil))}}
	v.ask("GET", root+"/login")
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return v
}

func (v visitor) send(method, address string) *http.Response {
	return must(v.client.Do(must(http.NewRequestWithContext(v.ctx, method, address, nil))))
}

func (v visitor) ask(method, address string) (status int, body string) {
	response := v.send(method, address)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestSignOutHoldsInEveryProcess(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newShop(t)
	postgres := must(testbed.StartPostgres(s.ctx))
	defer func() { _ = postgres.Stop() }()
	shared := "HANDOFF_DATABASE_URL=" + must(postgres.NewDatabase(s.ctx))
	first, second := must(s.bed.Serve(s.ctx, "first", shared)), must(s.bed.Serve(s.ctx, "second", shared))
	defer first.Kill()
	defer func() { second.Kill() }()
	expect := func(v visitor, server *testbed.Process, want int) {
		t.Helper()
		if status, body := v.ask("GET", server.URL+"/r/acme/shop"); status != want {
			t.Errorf("status %d, want %d:\n%s", status, want, body)
		}
	}

	s.bed.Hub.SignInAs(s.bed.Hub.User("builder"))
	laptop, phone := signInAt(s.ctx, first.URL), signInAt(s.ctx, first.URL)
	address := must(url.Parse(first.URL)) // cookies ignore ports
	cookies := laptop.client.Jar.Cookies(address)
	_, page := laptop.ask("GET", second.URL+"/r/acme/shop/pull/1")
	events := laptop.send("GET", second.URL+regexp.MustCompile(`data-events="(.*?)"`).FindStringSubmatch(page)[1])
	defer events.Body.Close()
	d := desk{t, s.bed.Dir, []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}}
	d.sh(`env '` + shared + `' handoff backup --data-dir first before; handoff restore --data-dir restored before`)

	s.bed.Hub.Fail(revokeFails)
	laptop.ask("POST", first.URL+"/logout")
	laptop.client.Jar.SetCookies(address, cookies)
	expect(laptop, first, http.StatusSeeOther)
	expect(laptop, second, http.StatusSeeOther)
	if said, err := io.ReadAll(events.Body); err != nil || !strings.Contains(string(said), "alive") {
		t.Errorf("the stream on the other server did not end: %q, %v", said, err)
	}

	second.Kill()
	second = must(s.bed.Serve(s.ctx, "second", shared))
	expect(laptop, second, http.StatusSeeOther)
	expect(phone, second, http.StatusOK)

	restored := must(s.bed.Serve(s.ctx, "restored"))
	defer restored.Kill()
	expect(laptop, restored, http.StatusSeeOther)
}
