package main

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/handoff-gate/handoff/internal/browser"
	"github.com/handoff-gate/handoff/internal/fakehub"
)

// inLogView is true if a log is scrolled so that its first failure can be seen.
const inLogView = `((line, log) => line.top >= log.top && line.bottom <= log.bottom)(
	document.querySelector(".log mark").getBoundingClientRect(),
	document.querySelector(".log:has(mark)").getBoundingClientRect())`

func TestBrowserLogs(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newServedShop(t)
	open := func(branch, body string, files map[string]string) (*fakehub.Pull, string) {
		pull := s.propose(branch, strings.Repeat("A very long title. ", 13), body, files)
		return pull, fmt.Sprint(s.server.URL, "/r/acme/shop/pull/", pull.Number)
	}
	handoff := func(commands ...string) string {
		return "```yaml handoff\nbrief: Done\nverification: ['" + strings.Join(commands, "', '") + "']\n```\n"
	}
	const tokenStart, tokenEnd = "ghp_a1B2c3D4e5F6g7H8", "i9J0k1L2m3N4o5P6q7R8"
	longCommand := "sh test.sh" + strings.Repeat(" --with-a-long-option", 30)
	s.push("main", map[string]string{
		"test.sh": "test -f test.sh\n", "slow.sh": "test -f slow.sh\n", "tax.js": "exports.tax = 42\n",
		"package.json": `{"scripts": {"test": "node --test"}}`,
		"tax.test.js":  `require("node:test")("adds the tax", () => require("node:assert").equal(require("./tax").tax, 42))`,
	})
	sentence, sentencePage := open("sentence", handoff()+"All tests pass.", map[string]string{"tax.js": "exports.tax = 41\n"})
	long, longPage := open("long", handoff(longCommand), map[string]string{"test.sh": `
		pass() { seq -f 'ok %g - reports an error: FAILED is shown to the user as it should be' $1 $2; }
		pass 1 10000
		printf '\033[31m%s\033[0m%s\n' ` + tokenStart + " " + tokenEnd + `
		echo 'FAIL: refund ` + markup + `'
		pass 10002 20000
		exit 1`})
	s.awaitVerdict(sentence)
	s.awaitVerdict(long)
	slow, slowPage := open("slow", handoff("sh test.sh", "sh slow.sh"), map[string]string{"test.sh": "printf 'no newline'; exit 3", "slow.sh": `
		printf '%s PRIVATE KEY-----\n' '-----BEGIN RSA'
		printf 'after the key\n10%%'
		sleep 0.6
		printf '\r99%% waiting... ` + tokenStart + `'
		sleep 600`})

	tab := browser.Start(t)
	step := func(name string, run func(reader)) { t.Run(name, func(t *testing.T) { run(reader{t, tab}) }) }
	s.hub.SignInAs(s.maintainer)
	const onFirstScreen = `scrollY == 0 && document.querySelector("#verdict .failure").getBoundingClientRect().bottom <= 700`

	step("a refuted sentence shows its failing test on a phone's first screen", func(r reader) {
		r.do(chromedp.EmulateViewport(360, 700))
		r.opens(sentencePage, http.StatusOK)
		r.holds(`/adds the tax\s+41 == 42/.test(document.querySelector("#verdict").textContent)`)
		r.holds(onFirstScreen)
	})

	step("a log that was cut opens at its first failure", func(r reader) {
		r.opens(longPage, http.StatusOK, "bytes of output cut")
		r.holds(`document.querySelector("#verdict pre").textContent.startsWith("FAIL: refund </pre>")`)
		r.holds(`document.querySelector(document.querySelector("#verdict a").hash).textContent.startsWith("FAIL: refund")`)
		r.holds(onFirstScreen)
		r.holds(inLogView)
		r.holds(`document.querySelector("#log-0 .log").offsetWidth == document.documentElement.clientWidth`)
		r.holds(`document.documentElement.scrollWidth <= innerWidth`)
		r.holds(`document.querySelector("#log-0 summary").offsetHeight < 100`)
		r.holds(fmt.Sprintf(`document.querySelector("#log-0 .command:not([open]) code").textContent == %q`, longCommand))
	})

	step("a reader can download it, and nobody else", func(r reader) {
		address := evaluate[string](r, `document.querySelector("#log-0 a[download]").href`)
		response, log := s.get(address)
		gate, _ := long.Gate()
		if got, want := response.Header.Get("Content-Disposition"), `attachment; filename="shop-`+gate.HeadSHA[:7]+`-log-0.txt"`; got != want ||
			response.Header.Get("Content-Type") != "text/plain; charset=utf-8" || !strings.HasSuffix(address, "?commit="+gate.HeadSHA) {
			r.Errorf("%s has the headers %v", address, response.Header)
		}
		if !strings.Contains(log, "\nREDACTED\nFAIL: refund "+markup+"\n") || !strings.HasPrefix(log, "ok 1 ") {
			r.Errorf("the log has %d bytes, and starts %.80q", len(log), log)
		}
		for _, absent := range []string{"/logs/9", "/logs/-1", "/logs/x", "/logs/0?commit=" + strings.Repeat("0", 40)} {
			if response, _ := s.get(longPage + absent); response.StatusCode != http.StatusNotFound {
				r.Errorf("%s gives %s", absent, response.Status)
			}
		}
		s.hub.SignInAs(s.hub.User("stranger"))
		defer s.hub.SignInAs(s.maintainer)
		s.client.Jar = must(cookiejar.New(nil))
		if response, _ := s.get(address); response.StatusCode != http.StatusNotFound {
			r.Errorf("a stranger gets %s", response.Status)
		}
		s.client.Jar = must(cookiejar.New(nil))
	})

	step("unfinished lines stream, and a finished check says so", func(r reader) {
		s.awaitCheck(slow, "handoff / sh slow.sh")
		r.opens(slowPage, http.StatusOK)
		r.do(chromedp.WaitReady(chromedp.CSS(`#live span[class=""]`))) // only the script makes these
		r.shows("#live", "after the key 99% waiting...")
		// The script plays each log again from its start.
		r.awaits(`/failed\s+exit status 3 · \d/.test(live.children[0].textContent) && live.children[1].querySelector(".running")`)
		r.holds(`[...document.querySelectorAll("[data-check]")].map(badge => badge.textContent).join() == "failed,running"`)
		_, page := s.get(slowPage)
		for _, want := range []string{"no newline", `<span class="badge fail">failed</span>`, "exit status 3 · ", "after the key\n99% waiting... </pre>"} {
			if !strings.Contains(page, want) {
				r.Errorf("without a script, the page lacks %q:\n%s", want, page)
			}
		}
		if strings.Contains(page+r.sees("no newline"), "ghp_") {
			r.Error("the start of a token is shown")
		}
	})
}
