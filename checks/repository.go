package checks

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

const (
	// maxOfAKind bounds the checks of one kind in one project: CI often repeats its tests with other options.
	maxOfAKind = 8
	// maxRepositoryChecks bounds those that are run for one pull request.
	maxRepositoryChecks = 40
)

// A need is one kind of evidence about one project.
type need struct {
	project string
	kind    shell.Kind
	// checks are those chosen for it. fallback holds the manifest's, if the workflows' were chosen.
	checks   suite
	fallback []RepositoryCheck
	// isPartial is set if the project has more such checks than are run.
	isPartial bool
}

// A selection is the repository's own checks that one pull request needs.
type selection struct {
	*decision
	recorded suite
	needs    []*need
	// checks leaves out those that the handoff records itself.
	checks suite
}

// selectChecks chooses the tests of the projects that the change touches, and the other checks that its claims need.
func selectChecks(d *decision, recorded suite) *selection {
	s := &selection{decision: d, recorded: recorded}
	if d.policy.Checks != nil {
		return s
	}
	s.require(shell.Test, paths(d.codeChanges()))
	for _, part := range d.checkParts(recorded) {
		s.requireFor(part)
	}
	return s
}

// codeChanges leaves out the documentation.
func (d *decision) codeChanges() []Change {
	return filter(d.facts.Patch, func(c Change) bool { return !d.facts.isDocumentation(c) })
}

// require adds a need for each project that holds one of the files.
func (s *selection) require(kind shell.Kind, files []string) {
	repository := s.facts.Repository
	projects := map[string]bool{}
	for _, file := range files {
		projects[repository.projectOf(file)] = true
	}
	// A file at the root, beside projects in folders, may concern any of them.
	everyProject := projects["."] && len(repository.checksOf(".", kind)) == 0
	for _, project := range repository.Projects {
		if !everyProject && !projects[project] {
			continue
		}
		for _, dir := range lang.Upward(project) {
			if offered := repository.checksOf(dir, kind); len(offered) > 0 {
				s.addNeed(dir, kind, offered)
				break
			}
		}
	}
}

func (s *selection) addNeed(project string, kind shell.Kind, offered []RepositoryCheck) {
	if slices.ContainsFunc(s.needs, func(n *need) bool { return n.project == project && n.kind == kind }) {
		return
	}
	chosen := filter(offered, func(c RepositoryCheck) bool { return !c.FromManifest() })
	n := &need{project: project, kind: kind, fallback: filter(offered, RepositoryCheck.FromManifest)}
	// One folder may hold two languages, of which the workflows test only one.
	usesOtherTools := func(c RepositoryCheck) bool {
		return kind == shell.Test && len(c.Tools) > 0 && all(chosen, c.sharesNoTool)
	}
	if len(chosen) == 0 {
		chosen = n.fallback
	} else {
		chosen = append(chosen, filter(n.fallback, usesOtherTools)...)
	}
	// Where the tests compile the code, a second build shows nothing more.
	if tests := filter(chosen, func(c RepositoryCheck) bool { return c.kind()&shell.Test != 0 }); kind != shell.Lint {
		chosen = firstNonEmpty(tests, chosen)
	}
	s.needs = append(s.needs, n)
	s.choose(n, chosen)
}

// choose prefers the plainest commands, which are the likeliest to run everything.
func (s *selection) choose(n *need, offered []RepositoryCheck) {
	slices.SortStableFunc(offered, func(a, b RepositoryCheck) int {
		return cmp.Compare(len(strings.Fields(a.Run)), len(strings.Fields(b.Run)))
	})
	n.isPartial = n.isPartial || len(offered) > maxOfAKind
	for _, own := range offered[:min(len(offered), maxOfAKind)] {
		n.checks = lang.AppendNew(n.checks, s.stateOf(own))
	}
}

var pointsAtService = regexp.MustCompile(`localhost|127\.0\.0\.1|://`)

// stateOf returns the check that runs a command of the repository, and adds one if there is none yet.
func (s *selection) stateOf(own RepositoryCheck) *checkState {
	signature := shell.Signature(own.Run, own.Dir)
	isSame := func(c *checkState) bool { return shell.Signature(c.Run, c.Dir) == signature }
	if i := slices.IndexFunc(s.checks, isSame); i >= 0 {
		return s.checks[i]
	}
	for _, c := range filter(s.recorded.untampered(), isSame) {
		// Variables that point at CI's services would fail the handoff's own command.
		if c.skipped == "" && !pointsAtService.MatchString(own.Prelude) {
			c.own = &own
			c.step.Script = own.Prelude + c.Run
			return c
		}
	}
	c := newCheck(comments.Check{Name: own.Name, Run: own.Run, Dir: own.Dir}, SourceRepository)
	c.own = &own
	c.step.Script = own.Prelude + own.Run
	forbids := func(rule action.Action) bool { return runs(rule, own.Run) }
	switch {
	case slices.ContainsFunc(actions(slices.Concat(s.policy.Forbidden, s.policy.NeedsApproval)), forbids):
		c.skipped = "the policy restricts it"
	case len(s.checks) >= maxRepositoryChecks:
		c.skipped = "the pull request touches too many projects"
	case s.verdict.AwaitsPermit:
		c.skipped = skippedAsUntrusted
	}
	s.checks = append(s.checks, c)
	return c
}

// untampered returns a handoff's checks up to the first step that may change what the later ones test.
func (s suite) untampered() suite {
	end := slices.IndexFunc(s, func(c *checkState) bool {
		writes := strings.Contains(strings.ReplaceAll(c.Run, "2>&1", ""), ">") || movesTree.MatchString(c.Run)
		return writes || (c.verifies() && c.kind() == 0)
	})
	if end < 0 {
		return s
	}
	return s[:end+1]
}

// addFallbacks turns to the manifests where the workflows' checks gave no result. It returns the checks that it adds.
func (s *selection) addFallbacks() suite {
	known := len(s.checks)
	for _, n := range s.needs {
		if !slices.ContainsFunc(n.checks, (*checkState).gaveResult) {
			s.choose(n, n.fallback)
		}
	}
	return s.checks[known:]
}

// apart gives each check a copy of its own, so that adding one does not run the others again.
func (s suite) apart() (suites []suite) {
	for _, c := range s {
		suites = append(suites, suite{c}.prepared())
	}
	return suites
}

// prepared puts before each check the steps that the repository runs to prepare it.
func (s suite) prepared() (steps suite) {
	for _, c := range s {
		for _, step := range c.preparation() {
			isStep := func(other *checkState) bool { return other.Run == step.Script && other.Dir == step.Dir }
			if !slices.ContainsFunc(steps, isStep) {
				before := newCheck(comments.Check{Run: step.Script, Dir: step.Dir}, SourceRepository)
				before.role = rolePreparation
				steps = append(steps, before)
			}
		}
		steps = append(steps, c)
	}
	return steps
}

func (c *checkState) preparation() []Step {
	if c.own == nil || c.skipped != "" {
		return nil
	}
	return c.own.Before
}

func (c Command) kind() shell.Kind { return lang.KindNamed(c.Shows...) }

// sharesNoTool is false where the other check's tools are not known.
func (c Command) sharesNoTool(other RepositoryCheck) bool {
	isShared := func(tool string) bool { return slices.Contains(c.Tools, tool) }
	return len(other.Tools) > 0 && !slices.ContainsFunc(other.Tools, isShared)
}

// projectOf is the folder of the nearest project that holds a path, or else the root.
func (r Repository) projectOf(name string) string {
	for _, dir := range lang.Upward(path.Clean(name)) {
		if slices.Contains(r.Projects, dir) {
			return dir
		}
	}
	return "."
}

func (r Repository) checksOf(project string, kind shell.Kind) []RepositoryCheck {
	return filter(r.Checks, func(c RepositoryCheck) bool {
		return c.kind()&kind != 0 && slices.Contains(c.Projects, project)
	})
}
