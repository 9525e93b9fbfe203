package brief

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/publish"
	"github.com/handoff-gate/handoff/internal/receipt"
)

const otherApp = 77

type fixture struct {
	*testing.T
	hub               *fakehub.Hub
	repo              *fakehub.Repo
	pull              *fakehub.Pull
	builder, reviewer *fakehub.User
	options           struct{ Dir, Pull, App string }
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func block(yaml string) string { return "```yaml handoff\n" + yaml + "\n```\n" }

var firstHandoff = block(`from: builder
to: reviewer
objective: Stop duplicate charges
brief: Fixed and covered.
verification: [{run: make test, result: passed}, {run: make integration, result: passed}]
claims: [{claim: Timeouts are unaffected, kind: inference}]
decisions: [{decision: Key per payment, standing: proposed}]
blockers: [{id: refund, blocker: Refund the customers}]
authority: {forbidden: ["edit:migrations/**"]}
next: {action: Run the integration suite, gates: [make e2e]}`)

func newFixture(t *testing.T) *fixture {
	hub := must(fakehub.Start(t.TempDir()))
	t.Cleanup(hub.Close)
	f := &fixture{T: t, hub: hub, repo: must(hub.Install("acme").AddRepo("shop")), builder: hub.User("builder"), reviewer: hub.User("reviewer")}
	f.repo.SetRole(f.reviewer, "write")
	must(f.repo.Push(fakehub.Commit{Branch: "main", Author: f.reviewer, Message: "Start", Write: map[string]string{".github/handoff.yml": "forbidden: [force_push]\n"}}))
	f.push("one")
	f.pull = must(f.repo.OpenPull(fakehub.NewPull{Author: f.builder, Branch: "fix", Body: firstHandoff}))
	f.options.Dir = t.TempDir()
	f.options.Pull = "acme/shop#1"
	t.Setenv("HANDOFF_GITHUB_URL", hub.URL)
	t.Setenv("HANDOFF_GITHUB_API_URL", hub.APIURL)
	t.Setenv("GH_TOKEN", hub.UserToken(f.reviewer))
	return f
}

func (f *fixture) push(content string) {
	must(f.repo.Push(fakehub.Commit{Branch: "fix", Author: f.builder, Message: "Fix", Write: map[string]string{"pay.txt": content}}))
}

// receipt is a verdict on the first handoff, whose second check could not run.
func (f *fixture) receipt(outcome checks.Outcome) receipt.Receipt {
	url := f.hub.URL + "/acme/shop/pull/1"
	return receipt.Receipt{
		Outcome: outcome, Repository: "acme/shop", RepositoryID: f.repo.ID, PullRequest: 1, Commit: f.pull.Head(),
		Handoff: &receipt.Handoff{Sender: checks.Account{Login: "builder"}, URL: url, Said: must(comments.Read(firstHandoff))},
		Chain:   []receipt.Link{{Sender: "builder", URL: url, Status: comments.StatusDone}},
		Checks: []receipt.Check{
			{Run: "make test", Claimed: comments.Passed, Observed: checks.ObservedPassed},
			{Run: "make integration", Claimed: comments.Passed, Observed: checks.CouldNotRun, Reason: "no database"},
		},
		Claims:    []receipt.Claim{{Text: "Timeouts are unaffected", Kind: comments.KindInference}},
		Authority: []receipt.Rule{{Kind: "forbidden", Action: "deploy", Source: "the handoff in a comment by `builder`"}},
		Findings: []receipt.Finding{
			{ID: "a1", Code: "could_not_verify", Level: checks.LevelReview, Message: "`make integration` could not run.", Fix: "Add the service."},
			{ID: "b2", Code: openBlocker, Level: checks.LevelReview, Message: "The blocker `old` is open: `From a deleted handoff`."},
		},
	}
}

func (f *fixture) sign(r receipt.Receipt) []byte {
	return must(receipt.NewKey([32]byte{1}).Sign(f.Context(), r))
}

func (f *fixture) conclude(app int64, r receipt.Receipt) {
	f.pull.AddCheckRun(app, publish.GateName, fakehub.CheckState{Status: "completed", Conclusion: "success", Text: receipt.GateText(f.sign(r), "", "")})
}

func (f *fixture) git(args ...string) {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), "git", append([]string{"-c", "user.name=reviewer", "-c", "user.email=reviewer@example.com"}, args...)...)
	cmd.Dir, cmd.Env = f.options.Dir, append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "NO_PROXY=127.0.0.1")
	if out, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("git %v: %v: %s", args, err, out)
	}
}

func (f *fixture) read() (Brief, error) {
	pull := must(remote.Open(f.Context(), f.options.Dir, f.options.Pull))
	return Read(f.Context(), pull, f.options.Dir, f.options.App)
}

func (f *fixture) brief() string {
	f.Helper()
	b, err := f.read()
	if err != nil {
		f.Fatal(err)
	}
	return b.Text
}

// expect looks in the section with this heading, or above them all, for each text; for its absence if it starts with "!".
func (f *fixture) expect(brief, heading string, texts ...string) {
	f.Helper()
	part := brief
	if heading != "" {
		_, part, _ = strings.Cut(brief, "\n## "+heading)
	}
	part, _, _ = strings.Cut(part, "\n## ")
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(part, text) == absent {
			f.Errorf("section %q: want %q there: %t\n%s", heading, text, !absent, brief)
		}
	}
}
