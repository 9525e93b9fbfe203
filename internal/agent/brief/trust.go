package brief

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/report"
)

const downloadTimeout = 30 * time.Second

// A gate is what the App says of the head.
type gate struct {
	// receipt is nil if there is no verdict to trust, and missing then says why.
	receipt *receipt.Receipt
	missing string
	// outage is set if GitHub failed to list the check runs. Only a brief can do without them.
	outage error
	// app names the App, and why it is taken to be ours.
	app   string
	trust Trust
}

// Trust says whose `handoff` check on the head counts.
type Trust struct {
	// Run is our App's newest, or nil. Untrusted then holds the other Apps', apart from those of GitHub Actions.
	Run       *github.PostedRun
	Untrusted []github.PostedRun
	// AboutOther is set if Run is about another pull request at the same commit.
	AboutOther bool
	// Expected is set if the user, a rule or a report names an App.
	Expected bool
	// Hopeless is set if no later check could be trusted either.
	Hopeless bool
}

// Receipt returns the receipt of the App's verdict on the head, or nil if there is none to trust.
func Receipt(ctx context.Context, pull *remote.Pull, app string) (*receipt.Receipt, error) {
	conversation, err := pull.Client.Comments(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	g, err := readGate(ctx, pull, conversation, app)
	return g.receipt, cmp.Or(err, g.outage)
}

func readGate(ctx context.Context, pull *remote.Pull, conversation []github.Comment, app string) (gate, error) {
	runs, err := pull.Client.RunsNamed(ctx, pull.Head, publish.GateName)
	if github.Unavailable(err) {
		const hidden = "GitHub does not show you the check runs. Use a token that can read checks."
		return gate{trust: Trust{Hopeless: true}, missing: hidden}, nil
	}
	if err != nil {
		return gate{outage: err, missing: unread("The App's check", err) + " Run this again shortly."}, nil
	}
	var pinned []int64
	if app == "" {
		if pinned, err = pull.Client.PinnedApps(ctx, pull.BaseBranch, publish.GateName); err != nil {
			return gate{}, err
		}
	}
	anyoneCanPost := func(run github.PostedRun) bool { return run.AppSlug == github.ActionsApp || run.AppID == 0 }
	runs = slices.DeleteFunc(runs, anyoneCanPost)
	pinsApp := slices.ContainsFunc(pinned, func(id int64) bool { return id != github.ActionsAppID })
	reporting := reporters(conversation)
	run, why := ownRun(runs, app, pinned, reporting)
	g := gate{trust: Trust{Run: run, Expected: app != "" || pinsApp || len(reporting) > 0}}
	if run == nil {
		g.trust.Untrusted = runs
		g.trust.Hopeless = app == "" && len(pinned) != 1 && len(reporting) > 1 && len(runs) > 0
		g.missing = why
		return g, nil
	}
	g.app = fmt.Sprintf("%s (id %d), %s", plain(run.AppSlug), run.AppID, why)
	g.takeVerdict(ctx, pull, *run)
	return g, nil
}

// takeVerdict reads the receipt in our App's check run, or says why it has none for this pull request.
func (g *gate) takeVerdict(ctx context.Context, pull *remote.Pull, run github.PostedRun) {
	if run.Conclusion == github.InProgress {
		g.missing = "The App is still checking this commit. Run this again when it has finished."
		return
	}
	signed, err := receiptOf(ctx, run.Text)
	switch {
	case err != nil:
		g.missing = fmt.Sprintf("The App's check concluded %s, but its receipt cannot be read: %s.",
			data(run.Conclusion), plain(err.Error()))
	case signed.RepositoryID != pull.Repo.ID || signed.Commit != pull.Head:
		g.missing = "The receipt in the App's check is for another repository or commit."
	case signed.PullRequest != pull.Number:
		g.missing = fmt.Sprintf("The App's check on this commit is about pull request %d, which shares it.",
			signed.PullRequest)
		g.trust.AboutOther = true
	default:
		g.receipt = &signed
	}
}

// ownRun returns our App's newest run and why that App is ours, or nil and why there is none.
func ownRun(runs []github.PostedRun, app string, pinned []int64, reporters []string) (*github.PostedRun, string) {
	const absent = "The App has no `handoff` check on this commit: it has yet to see the last push, or is not installed."
	var ours func(github.PostedRun) bool
	var why string
	app = strings.TrimSuffix(strings.TrimSpace(app), "[bot]")
	switch {
	case app != "":
		why = "as you asked"
		ours = func(run github.PostedRun) bool {
			return strings.EqualFold(run.AppSlug, app) || strconv.FormatInt(run.AppID, 10) == app
		}
		if !slices.ContainsFunc(runs, ours) {
			return nil, fmt.Sprintf("The App %s has no `handoff` check on this commit.", data(app))
		}
	case len(runs) == 0:
		return nil, absent
	case len(pinned) == 1:
		why = "to which the base branch pins the check"
		ours = func(run github.PostedRun) bool { return run.AppID == pinned[0] }
	case len(reporters) > 1:
		return nil, fmt.Sprintf("Several Apps report as Handoff here (%s), so none is trusted. Name yours with --app, "+
			"or pin the check to it in a ruleset.", list(reporters))
	case len(reporters) == 0:
		return nil, "No rule pins the `handoff` check to one App, and no App has left a report, so none is trusted. " +
			"Name yours with --app."
	default:
		why = "which wrote the report; no rule pins the check to it"
		ours = func(run github.PostedRun) bool {
			return strings.EqualFold(run.AppSlug, reporters[0]) && (len(pinned) == 0 || slices.Contains(pinned, run.AppID))
		}
	}
	if i := slices.IndexFunc(runs, ours); i >= 0 {
		return &runs[i], why
	}
	return nil, absent + " Another App's check of that name is ignored."
}

// reporters lists the slugs of the Apps that wrote a comment with our marker. No person's login can end in "[bot]".
func reporters(conversation []github.Comment) (slugs []string) {
	for _, comment := range conversation {
		slug, isApp := strings.CutSuffix(comment.Author.Login, "[bot]")
		isReport := strings.HasPrefix(comment.Body, report.Marker)
		if isApp && isReport && slug != github.ActionsApp && !slices.Contains(slugs, slug) {
			slugs = append(slugs, slug)
		}
	}
	return slugs
}

// receiptOf checks no signature: GitHub vouches for who wrote the check run.
func receiptOf(ctx context.Context, text string) (receipt.Receipt, error) {
	envelope, link := receipt.InGate(text)
	if envelope == nil && link == "" {
		return receipt.Receipt{}, errors.New("the check carries none")
	}
	if envelope == nil {
		var err error
		if envelope, err = download(ctx, link); err != nil {
			return receipt.Receipt{}, err
		}
	}
	return receipt.Read(envelope)
}

// download sends no token, and follows no redirect.
func download(ctx context.Context, link string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered HTTP %d", request.URL.Host, response.StatusCode)
	}
	return io.ReadAll(io.LimitReader(response.Body, receipt.MaxBytes))
}
