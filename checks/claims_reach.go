package checks

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

var (
	// otherPlatform is where the sandbox never runs.
	otherPlatform = regexp.MustCompile(`(?i)\b(on|under) (windows|mac ?os|mac|ios|android|all platforms)\b`)
	// namedTool is a tool whose result no other tool of the same kind gives.
	namedTool = regexp.MustCompile(`(?i)\b` +
		ecosystem.Pattern(lang.NamedChecker, `playwright|cypress|eslint|golangci|pytest|jest|vitest|race`) + `\b`)
	testCount   = regexp.MustCompile(`(?i)\b(\d[\d,]*) (?:\w+ )?(?:tests|specs|passed|passing)\b`)
	projectFile = ecosystem.Exactly(lang.ProjectFile)
)

// beyondReach is a platform, project, suite or tool that the claim names and that none of the checks is seen to cover.
func (s *selection) beyondReach(claim string, backers suite) string {
	if platform := otherPlatform.FindString(claim); platform != "" {
		return platform
	}
	for _, project := range s.facts.Repository.namedIn(claim) {
		if !slices.ContainsFunc(backers, func(c *checkState) bool { return slices.Contains(c.own.Projects, project) }) {
			return project
		}
	}
	// A tool may be named for another part of the claim, so all the checks that passed count.
	var seen strings.Builder
	for _, c := range filter(slices.Concat(s.recorded, s.checks), (*checkState).proves) {
		seen.WriteString(strings.Join([]string{c.Run, c.ci, c.head.Output}, " "))
		if c.own != nil {
			seen.WriteString(" " + strings.Join(c.own.Tools, " "))
		}
	}
	text := strings.ToLower(seen.String())
	names := slices.Concat(suiteName.FindAllString(claim, -1), namedTool.FindAllString(claim, -1))
	for _, c := range s.checks {
		names = append(names, filter(c.own.Tools, func(tool string) bool { return strings.Contains(claim, tool) })...)
	}
	for _, name := range names {
		if !strings.Contains(text, strings.ToLower(name)) {
			return name
		}
	}
	return ""
}

// newProjectWithTests is a project that the pull request adds. The default branch has no check for it yet,
// unless it joins a workspace.
func (s *selection) newProjectWithTests(backers suite) string {
	for _, added := range s.facts.Patch {
		dir := path.Dir(added.Path)
		isProject := projectFile.MatchString(path.Base(added.Path)) && !lang.IsAuxiliary(dir)
		if !added.Added || !isProject || added.Test || slices.Contains(s.facts.Repository.Projects, dir) {
			continue
		}
		isItsTest := func(c Change) bool { return c.Test && lang.Within(c.Path, dir) }
		isItsWorkspace := func(c *checkState) bool { return len(c.own.Projects) > 1 && lang.Within(dir, c.Dir) }
		if dir != "." && slices.ContainsFunc(s.facts.Patch, isItsTest) && !slices.ContainsFunc(backers, isItsWorkspace) {
			return dir
		}
	}
	return ""
}

// countBeyond is a number of tests in the claim that is more than the checks counted.
func countBeyond(claim string, backers suite) string {
	counted := 0
	for _, c := range backers {
		if c.head.Tests == nil || len(c.head.Tests.Totals) == 0 {
			return ""
		}
		counted += slices.Max(c.head.Tests.Totals)
	}
	for _, m := range testCount.FindAllStringSubmatch(claim, -1) {
		if claimed, err := strconv.Atoi(strings.ReplaceAll(m[1], ",", "")); err != nil || claimed > counted {
			return m[0]
		}
	}
	return ""
}
