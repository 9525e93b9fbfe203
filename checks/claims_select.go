package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/shell"
)

// maxOtherProjects bounds the projects outside the change whose tests are run for "all tests pass".
const maxOtherProjects = 8

// checkParts lists what the claims say about checks, one kind at a time.
func (d *decision) checkParts(recorded suite) []claim.Part {
	parts := d.claimed(claim.Check)
	if !slices.ContainsFunc(recorded, (*checkState).verifies) {
		for _, part := range d.claimed(claim.AllChecks) {
			for _, kind := range everyKind {
				parts = append(parts, partOfKind(part, kind))
			}
		}
	}
	for i := range parts {
		parts[i].Kind = mainKind(parts[i].Kind)
	}
	return parts
}

// requireFor adds the repository's checks that a claim needs, unless those that run anyway cover it.
func (s *selection) requireFor(part claim.Part) {
	repository := s.facts.Repository
	offered := slices.Concat(repository.Checks, repository.OnDemand)
	if len(part.Commands) > 0 && len(s.recorded.quotedIn(part)) == 0 {
		s.addFirst(offered, func(own RepositoryCheck) bool { return slices.Contains(part.Commands, own.Run) })
	}
	if part.Kind == 0 || part.InCI {
		return
	}
	r := s.reachOf(part)
	planned := func() []witness {
		return witnesses(filter(slices.Concat(s.recorded, s.checks), func(c *checkState) bool {
			return c.skipped == "" && !c.admitted()
		}))
	}
	isCovered := func() bool { return r.gap(planned()) == "" }
	if !isCovered() && r.needsName() {
		// Of a workspace's many checks of that name, those of the changed projects come first.
		touched := s.touchedProjects(paths(s.facts.Patch), part.Kind)
		named := filter(offered, func(own RepositoryCheck) bool { return r.isNamedBy(ownWitness(own)) })
		inChange := filter(named, func(own RepositoryCheck) bool { return slices.Contains(touched, own.Projects[0]) })
		for _, own := range firstNonEmpty(inChange, named) {
			if !isCovered() && len(s.checks) < maxOfAKind {
				s.stateOf(own)
			}
		}
	}
	if !isCovered() && len(r.Tools)+len(r.unplaced) == 0 {
		s.require(part.Kind, slices.Concat(r.projects, r.projectsWith(r.files)))
	}
	if !isCovered() && part.Kind == shell.Test {
		// The workflows may run only some of a project's tests.
		for _, n := range filter(s.needs, func(n *need) bool { return n.kind == shell.Test }) {
			s.choose(n, filter(n.fallback, func(own RepositoryCheck) bool { return r.concerns(ownWitness(own)) }))
		}
	}
	if others := r.projectsWith(r.notRun(planned(), r.beyond)); len(others) <= maxOtherProjects {
		s.require(shell.Test, others)
	}
	for _, suite := range r.slowSuites() {
		s.requireFor(suite)
	}
}

func (s *selection) addFirst(offered []RepositoryCheck, fits func(RepositoryCheck) bool) {
	if i := slices.IndexFunc(offered, fits); i >= 0 {
		s.stateOf(offered[i])
	}
}

func (d *decision) projectsWith(files []TestFile) (projects []string) {
	for _, file := range files {
		projects = appendNew(projects, d.projectOf(file.Path))
	}
	return projects
}
