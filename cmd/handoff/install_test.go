package main

import (
	"context"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// TestInstallGuide follows docs/install.md and docs/agents.md with a plain HTTP client. Of GitHub, only the API is named.
func TestInstallGuide(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	bed := newBed(t)
	hub, server := bed.Hub, must(bed.Start(ctx, "serve", "data", "HANDOFF_APP_ID=", "HANDOFF_PRIVATE_KEY_FILE=", "HANDOFF_WEBHOOK_SECRET=",
		"HANDOFF_CLIENT_ID=", "HANDOFF_CLIENT_SECRET=", "HANDOFF_PUBLIC_URL=", "HANDOFF_GITHUB_URL="))
	defer func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	}()
	find := func(pattern, text string) string {
		return html.UnescapeString(regexp.MustCompile(pattern).FindStringSubmatch(text)[1])
	}
	// read gets a page, or posts a form to it.
	read := func(client *http.Client, address string, form url.Values, status int) string {
		t.Helper()
		request := must(http.NewRequest(http.MethodGet, address, nil))
		if form != nil {
			request = must(http.NewRequest(http.MethodPost, address, strings.NewReader(form.Encode())))
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		}
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body := string(must(io.ReadAll(response.Body)))
		if response.StatusCode != status {
			t.Fatalf("%s answers %d, want %d: %s", response.Request.URL, response.StatusCode, status, body)
		}
		return body
	}
	form := read(http.DefaultClient, find(`(http://\S+/setup\S+)`, string(must(os.ReadFile(server.Log)))), nil, http.StatusOK)
	action := find(`method="post" action="([^"]+)"`, form)
	if !strings.HasPrefix(action, hub.URL+"/") {
		t.Fatalf("the form leads to %s", action)
	}
	read(http.DefaultClient, action, url.Values{"manifest": {find(`name="manifest" value="([^"]+)"`, form)}}, http.StatusOK)

	repo, maintainer := must(hub.Install("acme").AddRepo("shop")), hub.User("maintainer")
	repo.SetRole(maintainer, "admin")
	repo.Protect(fakehub.Protection{})
	must(repo.Push(fakehub.Commit{Branch: "main", Author: maintainer, Message: "Start", Write: map[string]string{"README": "Shop"}}))
	d := newDesk(t, hub, maintainer)
	d.env = append(d.env, "HANDOFF_DATA_DIR="+filepath.Join(bed.Dir, "data"), "HANDOFF_GITHUB_URL=", "HANDOFF_GITHUB_API_URL="+hub.APIURL)
	d.sh(`handoff doctor acme/shop || true`, "FAIL  gate", "1 failure,", `"integration_id": 4242`)

	guide := string(must(os.ReadFile("../../docs/install.md")))
	must(repo.Push(fakehub.Commit{Branch: "try", Author: maintainer, Message: "Try", Write: map[string]string{"THE-NEW-FILE": "New"}}))
	pull := must(repo.OpenPull(fakehub.NewPull{Author: maintainer, Branch: "try", Title: "Try", Body: find("(?s)````markdown\n(.*?)````", guide)}))
	var gate fakehub.CheckRun
	await := func(state string) {
		t.Helper()
		if err := hub.Wait(ctx, func() bool { gate, _ = pull.Gate(); return gate.State() == state }); err != nil {
			t.Fatalf("the gate is %s, want %s:\n%s", gate.State(), state, gate.Summary)
		}
	}
	await("failure")
	if !strings.Contains(gate.Summary, "claim_refuted") || !strings.Contains(gate.Summary, "not required") || !pull.CanMerge() {
		t.Errorf("the gate says:\n%s", gate.Summary)
	}
	d.sh(`git clone -q -b try "$HUB/acme/shop.git" .; git remote set-url origin /srv/mirrors/acme/shop.git; handoff resume 1`, "Verdict: BLOCKED", "no rule pins")
	d.sh(`handoff draft --base origin/main --run 'test -s README' >"$HOME/handoff.md"; handoff verify --base origin/main "$HOME/handoff.md"`)
	d.sh(`handoff draft --base origin/main --run 'test -s README' --post`, "posted")
	d.sh(`handoff resume --agent "$GH_TOKEN" || true`, `unknown agent "REDACTED"`)
	repo.Protect(fakehub.Protection{Rulesets: []int64{fakehub.AppID}})
	d.sh(`handoff doctor acme/shop`, "ok    gate")

	hub.SignInAs(maintainer)
	read(&http.Client{Jar: must(cookiejar.New(nil))}, gate.DetailsURL, nil, http.StatusOK)
	read(http.DefaultClient, gate.DetailsURL, nil, http.StatusBadRequest) // with no cookie, the state belongs to nobody
	hub.SignInAs(hub.User("stranger"))
	stranger := &http.Client{Jar: must(cookiejar.New(nil))}
	for _, address := range []string{gate.DetailsURL, gate.DetailsURL + "/events", server.URL + "/r/acme/shop"} {
		read(stranger, address, nil, http.StatusNotFound)
	}
	for _, path := range []string{"/", "/metrics"} {
		if body := read(stranger, server.URL+path, nil, http.StatusOK); strings.Contains(body, "shop") {
			t.Errorf("%s names the repository to a stranger", path)
		}
	}
}
