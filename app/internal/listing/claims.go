package listing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// What became of a claim.
const (
	Held     = "held"
	Unproven = "unproven"
	Refuted  = "refuted"
	// AnyClaim stands for all three.
	AnyClaim = "any"
)

// claimResults go from the best to the worst.
func claimResults() []string { return []string{Held, Unproven, Refuted} }

// A claim is what one account said about one content of a pull request.
type claim struct {
	// agent is the account that posted the handoff: unlike its `from`, that cannot be made up.
	agent, content string
	week, result   string
}

// claims counts each account once for each content. Of several wordings the worst counts, so rewording gains nothing.
func (h history) claims() (all []claim) {
	for _, c := range h.handoffs() {
		i := slices.IndexFunc(all, func(other claim) bool { return other.agent == c.agent && other.content == c.content })
		switch {
		case c.result == "":
		case i < 0:
			all = append(all, c)
		case slices.Index(claimResults(), c.result) > slices.Index(claimResults(), all[i].result):
			all[i].result = c.result
		}
	}
	return all
}

// handoffs judges each wording by the last verdict on the commit for which it was written.
// What anyone pushes after that, even a merge of the base, is no part of the claim.
func (h history) handoffs() (all []claim) {
	type place struct {
		index  int
		commit string
	}
	places := map[string]place{}
	// A receipt of the first release has no content, so its commit stands in unless a later one gives it.
	contents := map[string]string{}
	for _, r := range h.receipts {
		if r.Handoff != nil && r.Handoff.Content != "" {
			contents[r.Commit] = r.Handoff.Content
		}
	}
	for _, r := range h.receipts {
		if r.Handoff == nil {
			continue
		}
		wording := digest.Of(r.Handoff.URL, r.Handoff.Said)
		first, known := places[wording]
		switch {
		case known && first.commit == r.Commit:
			all[first.index].result = resultOf(r)
		case !known && describesCommit(r):
			places[wording] = place{len(all), r.Commit}
			content := cmp.Or(contents[r.Commit], r.Commit)
			all = append(all, claim{r.Handoff.Sender.Login, content, weekOf(r.DecidedAt), resultOf(r)})
		}
	}
	return all
}

func describesCommit(r receipt.Receipt) bool {
	namesIt := func(link receipt.Link) bool {
		return link.URL == r.Handoff.URL && strings.HasPrefix(r.Commit, strings.ToLower(link.Commit))
	}
	return r.Handoff.Content != "" || slices.ContainsFunc(r.Chain, namesIt)
}

// resultOf is empty for a handoff that claims nothing. An approval or an override makes no claim true.
func resultOf(r receipt.Receipt) string {
	found := func(codes ...string) bool {
		return slices.ContainsFunc(r.Findings, func(f receipt.Finding) bool { return slices.Contains(codes, f.Code) })
	}
	claimed := slices.DeleteFunc(slices.Clone(r.Checks), func(c receipt.Check) bool {
		return c.Claimed != comments.Passed && c.Claimed != comments.Failed
	})
	doubtful := func(c receipt.Check) bool {
		return string(c.Observed) != string(c.Claimed) || (c.Observed == checks.ObservedPassed && c.Reason != "")
	}
	isVerified := func(c receipt.Claim) bool { return c.Status == checks.ClaimVerified }
	switch {
	case found("claim_refuted", "statement_contradicted"):
		return Refuted
	case found("unverified_claim", "hollow_check", "tests_weakened", "file_mismatch", "artifact_missing"),
		slices.ContainsFunc(claimed, doubtful):
		return Unproven
	case len(claimed) > 0, slices.ContainsFunc(r.Claims, isVerified):
		return Held
	}
	return ""
}
