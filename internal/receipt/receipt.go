// Package receipt signs verdicts, as in-toto statements in DSSE envelopes. See docs/receipts.md.
package receipt

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
)

// A Receipt is the statement's predicate. Fields may be added, never changed.
type Receipt struct {
	// Verdict is "pass" or "blocked", and Outcome "pass", "review" or "fail".
	Verdict string         `json:"verdict"`
	Outcome checks.Outcome `json:"outcome"`
	// Exempt is set for a person's pull request, to which the policy does not apply.
	Exempt       bool   `json:"exempt,omitempty"`
	Repository   string `json:"repository"`
	RepositoryID int64  `json:"repository_id"`
	// PullRequest is 0 for a merge group.
	PullRequest int    `json:"pull_request,omitempty"`
	Author      string `json:"author,omitempty"`
	Branch      string `json:"branch,omitempty"`
	BaseBranch  string `json:"base_branch,omitempty"`
	Commit      string `json:"commit"`
	MergeBase   string `json:"merge_base,omitempty"`
	Policy      Policy `json:"policy"`
	// Handoff is nil if the latest one is absent or invalid.
	Handoff *Handoff `json:"handoff,omitempty"`
	Chain   []Link   `json:"chain,omitempty"`
	// Authority is the rules in force, from the policy and every handoff.
	Authority  []Rule            `json:"authority"`
	Checks     []Check           `json:"checks"`
	Claims     []Claim           `json:"claims,omitempty"`
	Statements []Statement       `json:"statements,omitempty"`
	Findings   []Finding         `json:"findings"`
	Approvals  []checks.Approval `json:"approvals"`
	// TestChanges is nil if the tests were not compared. TestSummary is the reports' line, which counts them all.
	TestChanges *TestChanges `json:"test_changes,omitempty"`
	TestSummary string       `json:"test_summary,omitempty"`
	// TestNamesOmitted counts the names that TestChanges has no room for.
	TestNamesOmitted int `json:"test_names_omitted,omitempty"`
	// Probes is nil until they have ended.
	Probes *checks.ProbeRecord `json:"probes,omitempty"`
	// Merged is set for a verdict that was reached, or changed, after the merge.
	Merged bool `json:"merged,omitempty"`
	// PermittedBy is who allowed an untrusted commit to run.
	PermittedBy string    `json:"permitted_by,omitempty"`
	DecidedAt   time.Time `json:"decided_at"`
}

// Policy identifies the rules of the repository.
type Policy struct {
	// SHA256 is the hash of the policy file, or of an empty file if the defaults apply.
	SHA256 string `json:"sha256"`
	Mode   string `json:"mode"`
}

// A Handoff is the latest one. Said is what its sender wrote, and has not been verified.
type Handoff struct {
	ID string `json:"id"`
	// Sender is the GitHub account that posted it, and Receiver its `to`.
	Sender   checks.Account    `json:"sender"`
	Receiver string            `json:"receiver,omitempty"`
	URL      string            `json:"url,omitempty"`
	PostedAt time.Time         `json:"posted_at"`
	Form     comments.Form     `json:"form"`
	Said     *comments.Handoff `json:"said"`
	// Content is a hash of the changes that it was written about. It is empty if the commit has others.
	Content string `json:"content,omitempty"`
}

// A Link is one handoff of the chain. Its Status is empty if it is invalid.
type Link struct {
	Sender  string          `json:"sender"`
	From    string          `json:"from,omitempty"`
	To      string          `json:"to,omitempty"`
	Commit  string          `json:"commit,omitempty"`
	URL     string          `json:"url,omitempty"`
	Status  comments.Status `json:"status,omitempty"`
	Edited  bool            `json:"edited,omitempty"`
	Deleted bool            `json:"deleted,omitempty"`
}

// A Rule is a restriction: "forbidden", "needs approval" or "allowed".
type Rule struct {
	Kind   string `json:"kind"`
	Action string `json:"action"`
	Source string `json:"source"`
}

// A Check is a command as claimed and as observed. Claimed is empty if the handoff does not record it.
type Check struct {
	Name     string             `json:"name"`
	Run      string             `json:"run"`
	Dir      string             `json:"dir,omitempty"`
	Required bool               `json:"required,omitempty"`
	Claimed  comments.Result    `json:"claimed"`
	Observed checks.Observation `json:"observed"`
	// Reason says why it could not run, or why its pass proves nothing.
	Reason string        `json:"reason,omitempty"`
	CI     string        `json:"ci,omitempty"`
	Source checks.Source `json:"source,omitempty"`
	// Tests gives the runner's counts in words.
	Tests   string  `json:"tests,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

// A Claim is of the kind "verified" only if the checks in By prove it.
type Claim struct {
	Text   string             `json:"claim"`
	Kind   comments.ClaimKind `json:"kind"`
	By     []string           `json:"by,omitempty"`
	Status checks.ClaimStatus `json:"status,omitempty"`
	// Found says what the evidence shows, or what is missing.
	Found string `json:"found,omitempty"`
}

// A Statement describes the change. Found is what git says about it.
type Statement struct {
	Text   string                 `json:"statement"`
	Status checks.StatementStatus `json:"status"`
	Found  string                 `json:"found,omitempty"`
}

// A Finding blocks unless it is a notice or has been lifted.
type Finding struct {
	ID       string       `json:"id"`
	Code     string       `json:"code"`
	Level    checks.Level `json:"level"`
	Message  string       `json:"message"`
	Fix      string       `json:"fix"`
	LiftedBy string       `json:"lifted_by,omitempty"`
}

// New describes a verdict that has an outcome. The caller sets DecidedAt.
func New(v checks.Verdict, facts checks.Facts, policy config.Policy, policySHA256 string) Receipt {
	pull := facts.Pull
	r := Receipt{
		Verdict: "blocked", Outcome: v.Outcome, Exempt: v.Exempt,
		RepositoryID: pull.RepositoryID, PullRequest: max(pull.Number, 0), Author: pull.Author.Login,
		Branch: pull.Branch, BaseBranch: pull.BaseBranch, Commit: v.Commit, MergeBase: pull.MergeBase,
		Policy:      Policy{SHA256: policySHA256, Mode: policy.Mode},
		Chain:       each(v.Chain, linkOf),
		Authority:   each(v.Rules, func(r checks.Rule) Rule { return Rule(r) }),
		Claims:      each(v.Claims, func(c checks.Claim) Claim { return Claim(c) }),
		Statements:  each(v.Statements, func(s checks.Statement) Statement { return Statement(s) }),
		Checks:      each(v.Checks, checkOf),
		Findings:    each(v.Findings, findingOf),
		Approvals:   []checks.Approval{},
		PermittedBy: v.PermittedBy,
	}
	if v.Outcome == checks.Pass {
		r.Verdict = "pass"
	}
	if len(pull.Repositories) > 0 {
		r.Repository = pull.Repositories[0]
	}
	if v.TestChanges != nil {
		r.setTestChanges(*v.TestChanges)
	}
	r.Probes = v.Probes.Record(maxProbeListBytes)
	if c := v.Current; c != nil {
		r.Handoff = &Handoff{
			ID: HandoffID(c.Handoff), Sender: c.Sender, Receiver: c.Handoff.To, URL: c.URL,
			PostedAt: time.Unix(c.At, 0).UTC(), Form: c.Form, Said: c.Handoff, Content: v.ClaimedContent,
		}
	}
	for _, approval := range facts.Approvals {
		liftedByIt := func(f checks.Finding) bool {
			return f.Lifted != nil && f.Lifted.By == approval.By && slices.Contains(approval.Findings, f.ID)
		}
		if slices.ContainsFunc(v.Findings, liftedByIt) {
			r.Approvals = append(r.Approvals, approval)
		}
	}
	return r
}

// HandoffID is the handoff's own id, or else a hash of what it says.
func HandoffID(h *comments.Handoff) string {
	said, _ := json.Marshal(h) // plain data cannot fail
	sum := sha256.Sum256(said)
	return cmp.Or(h.ID, hex.EncodeToString(sum[:8]))
}

func linkOf(l checks.Link) Link {
	return Link{l.Sender, l.From, l.To, l.Commit, l.URL, l.Status, l.Edited, l.Deleted}
}

func checkOf(c checks.Check) Check {
	check := Check{
		Name: c.Name, Run: c.Run, Dir: c.Dir, Required: c.Required, Source: c.Source,
		Claimed: c.Claimed, Observed: c.Observed, Reason: c.Reason, CI: c.CI,
	}
	if c.Result != nil {
		check.Tests = c.Result.Tests.String()
		check.Seconds = c.Result.Seconds
	}
	return check
}

func findingOf(f checks.Finding) Finding {
	finding := Finding{ID: f.ID, Code: f.Code, Level: f.Level, Message: f.Message, Fix: f.Fix}
	if f.Lifted != nil {
		finding.LiftedBy = f.Lifted.By
	}
	return finding
}

func each[From, To any](items []From, convert func(From) To) []To {
	all := make([]To, len(items))
	for i, item := range items {
		all[i] = convert(item)
	}
	return all
}
