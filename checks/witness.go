package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A witness is a command, run here or in CI, with what is known of how far it reaches.
type witness struct {
	Command
	// isOwn is set if the maintainers wrote it. isPlain is set for a manifest's, which is all that a plain run means.
	isOwn, isPlain bool
	// result is nil for a command in CI, and for one that has not run yet.
	result *Result
}

var taskRunner = regexp.MustCompile(`\b(make|just|task|rake|nox|mise|npm|pnpm|yarn|bun|deno|composer)\b`)

// kind trusts what ran over what it is called: a name counts only for the project's own script or task.
func (c *checkState) kind() shell.Kind {
	kind := shell.KindOf(c.Run)
	if described := c.command(); len(described.Shows) > 0 || described.Hollow != "" {
		kind = described.kind()
	}
	if c.head != nil && c.head.Tests != nil {
		kind |= shell.Test
	}
	ownCommand := len(shell.Scripts(c.Run)) > 0 || taskRunner.MatchString(c.Run)
	if kind != 0 || !ownCommand {
		return kind
	}
	return claim.KindsIn(c.Name) | lang.KindOfName(c.Name)
}

// command is what the head's scripts say about the check, or else the default branch's.
func (c *checkState) command() Command {
	switch {
	case c.described != nil:
		return *c.described
	case c.own != nil:
		return c.own.Command
	}
	return Command{Run: c.Run, Dir: c.Dir}
}

// describe gives the checks what the facts know of their commands.
func (d *decision) describe(checks suite) {
	for _, c := range checks {
		isSame := func(other Command) bool { return other.Run == c.Run && other.Dir == c.Dir }
		if i := slices.IndexFunc(d.facts.Commands, isSame); i >= 0 {
			c.described = &d.facts.Commands[i]
		}
	}
}

func (c *checkState) witness() witness {
	w := witness{Command: c.command(), result: c.head, isOwn: c.own != nil || c.source == SourcePolicy}
	// A script that the pull request has narrowed is no longer the manifest's own.
	w.isPlain = c.own != nil && c.own.FromManifest() && w.words() == witness{Command: c.own.Command}.words()
	return w.showing(c.kind())
}

// showing gives a command that was not understood one scope, of the kinds that its name or its output shows.
func (w witness) showing(kind shell.Kind) witness {
	for _, scope := range w.Scopes {
		kind &^= scope.kind()
	}
	if kind != 0 {
		w.Scopes = append(slices.Clone(w.Scopes), Scope{Words: w.Run, Shows: kind.Names(), Projects: w.Projects})
	}
	return w
}

func ownWitness(own RepositoryCheck) witness {
	return witness{Command: own.Command, isOwn: true, isPlain: own.FromManifest()}.showing(own.kind())
}

func (s Scope) kind() shell.Kind { return lang.KindNamed(s.Shows...) }

func (w witness) scopes(kind shell.Kind) []Scope {
	return filter(w.Scopes, func(s Scope) bool { return s.kind()&kind != 0 })
}

func (w witness) words() string {
	words := w.Run + " " + strings.Join(w.Tools, " ")
	for _, scope := range w.Scopes {
		words += " " + scope.Words
	}
	return words
}

var formatters = regexp.MustCompile(`(?i)fmt|format|prettier|black|biome|spotless|pre-commit`)

// names reports whether the command, or a script that it starts, has a name such as a tool's.
func (w witness) names(name string) bool {
	if lang.OneOf(name, "format formatting formatter fmt") {
		return formatters.MatchString(w.words())
	}
	return slices.ContainsFunc(w.Scopes, func(s Scope) bool { return claim.Mentions(s.Words, name) }) ||
		slices.ContainsFunc(w.Tools, func(tool string) bool { return claim.Mentions(tool, name) })
}

func (w witness) namesSuite(suite string) bool {
	return slices.ContainsFunc(w.scopes(shell.Test), func(s Scope) bool { return s.namesSuite(suite) })
}

func (s Scope) namesSuite(suite string) bool { return slices.Contains(claim.SuitesIn(s.Words), suite) }

// isOnlySlow reports whether the call is that of a slower suite, whose runner chooses the files.
func (s Scope) isOnlySlow() bool { return len(s.Globs) == 0 && s.namesSlowSuite() }

func (s Scope) namesSlowSuite() bool {
	return slices.ContainsFunc(claim.SuitesIn(s.Words), claim.IsSlowSuite) && !s.namesSuite("unit")
}

// isUnfiltered reports whether it runs all the tests that its tool finds.
func (w witness) isUnfiltered() bool {
	return w.isPlain || slices.ContainsFunc(w.scopes(shell.Test), func(s Scope) bool {
		namesFile := slices.ContainsFunc(s.Globs, func(glob string) bool { return !strings.Contains(glob, "*") })
		return w.isOwn || (s.Filter == "" && !namesFile)
	})
}

// inProject reports whether a scope checks a project. One that is not known to be in any is in that of its folder.
func (d *decision) inProject(w witness, s Scope, project string) bool {
	if len(s.Projects) == 0 {
		return d.projectOf(w.Dir) == project
	}
	// The default branch's workspace does not list a member that the pull request adds.
	joins := len(s.Projects) > 1 && !slices.Contains(d.facts.Repository.Projects, project) && lang.Within(project, w.Dir)
	return joins || slices.Contains(s.Projects, project)
}

// runs reports whether a command runs every test of a file.
func (d *decision) runs(w witness, file TestFile) bool {
	suite := claim.SlowSuiteOf(file.Path)
	return slices.ContainsFunc(w.scopes(shell.Test), func(s Scope) bool {
		inLanguage := s.Language == "" || s.Language == file.Language
		if !inLanguage || !d.inProject(w, s, d.projectOf(file.Path)) || claim.Excludes(s.Excludes, file.Path) {
			return false
		}
		isAskedFor := (suite != "" && s.namesSuite(suite)) || slices.Contains(s.Globs, file.Path)
		isSeen := w.result != nil && strings.Contains(w.result.Output, path.Base(file.Path)) && w.skipsNone()
		switch {
		case !s.holds(file.Path), s.isOnlySlow() && !isAskedFor:
			return false
		case s.Filter != "" && !w.isPlain && !slices.Contains(claim.SuitesIn(s.Filter), suite):
			return false
		case s.Excludes != "" && !w.isOwn:
			return false
		case suite != "" && s.Language == "" && !isAskedFor:
			return isSeen // an unknown script may well leave it out
		}
		return !file.SetApart || isAskedFor || isSeen
	})
}

// holds reports whether a file is among those that the call names, if it names any.
func (s Scope) holds(file string) bool {
	return len(s.Globs) == 0 || slices.ContainsFunc(s.Globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, file)
	})
}

func (w witness) skipsNone() bool { return w.skipsAtMost(0) }

// skipsAtMost is false if the run does not say.
func (w witness) skipsAtMost(n int) bool {
	return w.result != nil && w.result.Tests != nil && w.result.Tests.Totals != nil && w.result.Tests.Skipped <= n
}

func witnesses(checks suite) (all []witness) {
	for _, c := range checks {
		all = append(all, c.witness())
	}
	return all
}
