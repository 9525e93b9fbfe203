package gather

import (
	"context"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/compare"
	"github.com/handoff-gate/handoff/internal/discover"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/statement"
)

// maxSearches bounds the words of claims that are looked for in the tests.
const maxSearches = 12

// listedCommands are the checks of the policy and of the latest handoff.
func (g Git) listedCommands(facts *checks.Facts) (commands []checks.Step) {
	for _, check := range g.PolicyChecks {
		commands = append(commands, checks.Step{Script: check.Run, Dir: check.Dir})
	}
	if latest := checks.Latest(checks.Counted(*facts)); latest != nil && latest.Handoff != nil {
		for _, check := range latest.Handoff.Verification {
			commands = append(commands, checks.Step{Script: check.Run, Dir: check.Dir})
		}
	}
	return commands
}

// gatherReach finds how far the checks reach, and which tests the claims are about.
func (g Git) gatherReach(ctx context.Context, facts *checks.Facts) error {
	commands := g.listedCommands(facts)
	parts := checks.ClaimParts(checks.Counted(*facts))
	if len(parts)+len(commands) == 0 {
		return nil
	}
	files, err := g.Repo.Files(ctx, facts.Pull.Head)
	if err != nil {
		return err
	}
	reader := fileReader{repo: g.Repo}
	read := reader.at(ctx, facts.Pull.Head)
	facts.Commands = discover.Describe(files, read, commands)
	if len(parts) == 0 {
		return reader.err
	}
	facts.Tests = compare.TestFiles(files)
	if err := g.findMentions(ctx, facts, parts); err != nil {
		return err
	}
	compare.ReadTestFiles(lang.NewTree(files, read), facts.Tests, mayBeMeant(parts, facts.Patch))
	return reader.err
}

// mayBeMeant tells the test files that a claim may single out.
func mayBeMeant(parts []claim.Part, patch []checks.Change) func(checks.TestFile) bool {
	return func(file checks.TestFile) bool {
		isChanged := slices.ContainsFunc(patch, func(c checks.Change) bool { return c.Path == file.Path })
		return slices.ContainsFunc(parts, func(part claim.Part) bool {
			isNamed := slices.ContainsFunc(part.Names, func(name string) bool { return claim.Mentions(file.Path, name) })
			suite := claim.SlowSuiteOf(file.Path)
			inSuite := suite != "" && (suite == part.Suite || part.MeansEverySuite())
			return isNamed || inSuite || len(file.Mentions) > 0 || (part.New && isChanged)
		})
	}
}

// findMentions looks in the tests' text for the names that no test's path has.
func (g Git) findMentions(ctx context.Context, facts *checks.Facts, parts []claim.Part) error {
	var names []string
	for _, part := range parts {
		for _, name := range part.Names {
			inPath := func(file checks.TestFile) bool { return claim.Mentions(file.Path, name) }
			isOfTests := part.Topic == claim.Check && part.Kind == shell.Test
			if isOfTests && claim.SearchWord(name) != "" && !slices.ContainsFunc(facts.Tests, inPath) {
				names = lang.AppendNew(names, name)
			}
		}
	}
	for _, name := range names[:min(len(names), maxSearches)] {
		found, err := g.Repo.FilesWith(ctx, facts.Pull.Head, claim.SearchWord(name))
		if err != nil {
			return err
		}
		slices.Sort(found)
		for i, file := range facts.Tests {
			if _, has := slices.BinarySearch(found, file.Path); has {
				facts.Tests[i].Mentions = append(file.Mentions, name)
			}
		}
	}
	return nil
}

func isAboutNewTests(part claim.Part) bool {
	return part.New || part.Topic == claim.FailsWithoutFix || part.Topic == claim.FailsOnBase
}

// gatherComparison reads the changed files that the statements are about.
func (g Git) gatherComparison(ctx context.Context, facts *checks.Facts) error {
	var statements []statement.Statement
	for _, revision := range checks.Stating(checks.Counted(*facts)) {
		for _, said := range revision.Handoff.Statements {
			for _, clause := range statement.Parse(said.Statement) {
				statements = append(statements, clause.Statements...)
			}
		}
	}
	// Such a claim needs the names of the new tests too.
	if slices.ContainsFunc(checks.ClaimParts(checks.Counted(*facts)), isAboutNewTests) {
		statements = append(statements, statement.Statement{Subjects: []statement.Subject{{Class: statement.Tests}}})
	}
	if len(statements) == 0 {
		return nil
	}
	reader := fileReader{repo: g.Repo}
	before, after, err := reader.trees(ctx, facts.Pull)
	if err != nil {
		return err
	}
	change := compare.Change{Before: before, After: after, Patch: facts.Patch}
	if facts.TestSide != nil {
		change.Side = *facts.TestSide
	}
	facts.Comparison = change.For(statements)
	return reader.err
}
