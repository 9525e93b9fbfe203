package main

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/handoff-gate/handoff/internal/browser"
	"github.com/handoff-gate/handoff/internal/fakehub"
)

// TestBrowserSetup goes from the link in the terminal to a first verdict, with no restart.
func TestBrowserSetup(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	bed := newBed(t)
	unset := []string{"HANDOFF_APP_ID=", "HANDOFF_PRIVATE_KEY_FILE=", "HANDOFF_WEBHOOK_SECRET=", "HANDOFF_CLIENT_ID=", "HANDOFF_CLIENT_SECRET=", "HANDOFF_PUBLIC_URL="}
	hub, server := bed.Hub, must(bed.Start(ctx, "serve", "data", unset...))
	defer func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	}()
	link := regexp.MustCompile(`http://\S+/setup\?token=\w+`).FindString(string(must(os.ReadFile(server.Log))))
	expect := func(url string, status int) {
		t.Helper()
		response, err := http.Get(url)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != status {
			t.Errorf("%s answers %d, want %d", url, response.StatusCode, status)
		}
	}
	expect(link, http.StatusOK) // as a chat's link preview would

	tab := browser.Start(t)
	do := func(steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if err := chromedp.Do(tab, steps...); err != nil {
			t.Fatal(err)
		}
	}
	do(chromedp.Navigate(link), chromedp.SendKeys(chromedp.CSS("#org"), "acme"))
	do(chromedp.Click(chromedp.CSS("#register")), chromedp.WaitVisible(chromedp.CSS("#install")))
	if app := hub.Registered(); app.Organization != "acme" || app.Public || app.Hook.URL != server.URL+"/webhook" {
		t.Errorf("registered %+v", app)
	}

	repo, builder := must(hub.Install("acme").AddRepo("shop")), hub.User("claude[bot]")
	must(repo.Push(fakehub.Commit{Branch: "main", Author: builder, Message: "Start", Write: map[string]string{"total": "41\n"}}))
	await := func(pull *fakehub.Pull, state string) {
		t.Helper()
		var gate fakehub.CheckRun
		if err := hub.Wait(ctx, func() bool {
			gate, _ = pull.Gate()
			return gate.State() == state
		}); err != nil {
			t.Fatalf("the gate is %s, want %s:\n%s\n%s", gate.State(), state, gate.Summary, must(os.ReadFile(server.Log)))
		}
	}
	works := func(branch string) {
		t.Helper()
		must(repo.Push(fakehub.Commit{Branch: branch, Author: builder, Message: "Work", Write: map[string]string{"total": branch}}))
		pull := must(repo.OpenPull(fakehub.NewPull{Author: builder, Branch: branch, Title: "Change the total"}))
		await(pull, "action_required")
		// The rerun passes only if the sandbox hides the saved key.
		key := filepath.Join(bed.Dir, "data", "credentials", "private-key.pem")
		must(os.Stat(key))
		pull.AddComment(builder, "```yaml handoff\nbrief: Changed the total.\nverification: [test ! -e "+key+"]\n```")
		await(pull, "success")
		expect(server.URL+"/setup?"+strings.SplitN(link, "?", 2)[1], http.StatusNotFound)
		expect(server.URL+"/setup/callback", http.StatusNotFound)
	}
	works("claude/first")
	maintainer := hub.User("maintainer")
	repo.SetRole(maintainer, "admin")
	hub.SignInAs(maintainer)
	do(chromedp.Navigate(server.URL + "/r/acme/shop"))
	if text := must(chromedp.Run(tab, chromedp.Text(chromedp.CSS("body")))); !strings.Contains(text, "maintainer") || !strings.Contains(text, "shop") {
		t.Errorf("signing in through the new App shows:\n%s", text)
	}

	if err := server.Stop(); err != nil {
		t.Error(err)
	}
	server = must(bed.Serve(ctx, "data", unset...))
	works("claude/second")
	log := string(must(os.ReadFile(filepath.Join(bed.Dir, "data.log"))))
	if strings.Count(log, "token=") != 1 || strings.Contains(log, hub.ClientSecret) || strings.Contains(log, hub.WebhookSecret) {
		t.Errorf("the log has a second link or a secret:\n%s", log)
	}
}
