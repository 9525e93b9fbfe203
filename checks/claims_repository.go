package checks

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/shell"
)

var (
	claimWord = regexp.MustCompile(`[\pL\d][\pL\d_-]*`)
	clauseEnd = regexp.MustCompile(`[,;:()—–]|\.( |$)| - `)
	// plainWords are those of a claim about all the checks of a kind, and not about some of them.
	plainWords = setOf(`a all and are as build builds check checks clean cleanly code compiles continue entire errors
		existing full green is lint linter linting locally no now ok pass passed passes passing project ran run s specs
		still succeeded succeeds successful successfully suite test tests that the to type typecheck types unit
		verified warnings whole with without`)
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// claimsWithoutCheck lists the latest handoff's claims of success that name no check.
func claimsWithoutCheck(d *decision, recorded suite) (claims []string) {
	if d.verdict.Current == nil {
		return nil
	}
	for _, claim := range d.verdict.Current.Handoff.Claims {
		namesCheck := claim.By != "" || len(cited(claim, recorded)) > 0
		if claim.Kind == comments.KindVerified && !namesCheck && isRepeatable(claim.Claim) {
			claims = append(claims, claim.Claim)
		}
	}
	return claims
}

// isRepeatable reports whether a claim tells of a success that a rerun could show.
// A bare "Unit tests" or "Ran the test suite" does, as under a heading such as "Testing".
func isRepeatable(claim string) bool {
	return (succeeds.MatchString(claim) || isSweeping(strings.ToLower(claim), "")) && !elsewhere.MatchString(claim)
}

func claimedKinds(claim string) (kinds []shell.Kind) {
	for _, row := range claimKinds {
		if row.words.MatchString(claim) || allChecks.MatchString(claim) {
			kinds = append(kinds, row.kind)
		}
	}
	return kinds
}

// backers returns the repository's checks that show one kind of thing in a claim, or why they do not.
// Every project that the change touches must have one that passes, and none that fails.
func (s *selection) backers(claim string, kind shell.Kind) (backers suite, why string) {
	for _, n := range s.needs {
		if n.kind != kind {
			continue
		}
		for _, c := range n.checks {
			if c.failed() && c.gaveResult() {
				return nil, "The repository's check " + code(c.label()) + " fails."
			}
		}
		if n.isPartial {
			return nil, fmt.Sprintf("The repository has more such checks than the %d that are run.", maxOfAKind)
		}
		passed := filter(n.checks, (*checkState).proves)
		if len(passed) == 0 {
			return nil, "The repository's check " + code(n.checks[0].label()) + " gave no result here."
		}
		backers = append(backers, passed...)
	}
	if len(backers) == 0 {
		return nil, noBacking
	}
	beyond := s.beyondReach(claim, backers)
	if kind == shell.Test {
		beyond = cmp.Or(beyond, s.newProjectWithTests(backers), countBeyond(claim, backers))
	}
	if beyond != "" {
		return nil, "No check that passed here is known to cover " + code(beyond) + "."
	}
	return backers, ""
}

// backersOfAll is backers for "all checks pass", which means every kind that the repository has.
func (s *selection) backersOfAll(claim string) (backers suite, why string) {
	for _, row := range claimKinds {
		if !slices.ContainsFunc(s.needs, func(n *need) bool { return n.kind == row.kind }) {
			continue
		}
		found, why := s.backers(claim, row.kind)
		if why != "" {
			return nil, why
		}
		backers = append(backers, found...)
	}
	return backers, ""
}

// refuter is a check of the repository that newly fails, although the claim says that all such checks pass.
func (s *selection) refuter(claim string) *checkState {
	if !s.history.describesHead(s.verdict.Current) || !isRepeatable(claim) {
		return nil
	}
	changesTests := slices.ContainsFunc(s.facts.Patch, func(c Change) bool { return c.Test })
	for _, clause := range clauseEnd.Split(strings.ToLower(claim), -1) {
		// The failing test may be a new one.
		if !succeeds.MatchString(clause) || (changesTests && strings.Contains(clause, "existing")) {
			continue
		}
		named := s.facts.Repository.namedIn(clause)
		for _, n := range s.needs {
			inReach := len(named) == 0 || slices.Contains(named, n.project)
			i := slices.IndexFunc(n.checks, func(c *checkState) bool { return c.failsAs(n.kind) })
			if i >= 0 && inReach && isSweeping(clause, n.project) && slices.Contains(claimedKinds(clause), n.kind) {
				return n.checks[i]
			}
		}
	}
	return nil
}

// failsAs reports whether the check newly fails, and for the reason that this kind of check is about.
func (c *checkState) failsAs(kind shell.Kind) bool {
	if !c.newlyFails() || c.mayBeOtherFailure || c.admitted() {
		return false
	}
	testFails := len(c.head.failures()) > 0
	switch kind {
	case shell.Test:
		return testFails || c.kind()&shell.Lint == 0
	case shell.Lint:
		return c.kind()&shell.Test == 0
	}
	return c.kind()&(shell.Test|shell.Lint) == 0 || (testFails && c.head.didNotLoad())
}

// isSweeping reports whether a clause has no word that narrows it, apart from the project's name.
func isSweeping(clause, project string) bool {
	return all(claimWord.FindAllString(clause, -1), func(word string) bool {
		isNumber := strings.Trim(word, "0123456789") == ""
		return plainWords[word] || isNumber || strings.HasSuffix("/"+strings.ToLower(project), "/"+word)
	})
}
