package discover

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

// projectsOf lists the projects that a statement checks: those that it names, or else
// the one that it runs in, and the members of their workspaces.
func (f *finder) projectsOf(s shell.Statement) []string {
	dirs := f.namedBy(s)
	if len(dirs) == 0 {
		dirs = []string{f.nearest(s.Dir)}
	}
	for _, dir := range dirs {
		for _, l := range languagesOf(s.Text) {
			if l.RunsMembers == nil || !l.RunsMembers(f.own, dir, s.Text) {
				continue
			}
			for _, member := range f.projects {
				if member.isIn(l) && lang.Within(member.dir, dir) {
					dirs = lang.AppendNew(dirs, member.dir)
				}
			}
		}
	}
	return dirs
}

var (
	// choosesFolder and choosesMember are the words before a project's folder, and before its name.
	choosesFolder = regexp.MustCompile(`^(cd|-C|-f|--(prefix|cwd|dir|directory|file|project|manifest-path|package-path))$`)
	choosesMember = regexp.MustCompile(`^(-F|-w|-p|-pl|--filter|--package|(--)?workspace)$`)
)

// namedBy finds the projects in `npm --prefix web test`, `pnpm --filter @shop/web test` or `pytest api/tests`.
func (f *finder) namedBy(s shell.Statement) (dirs []string) {
	words := lang.Check{Script: strings.ReplaceAll(s.Text, "=", " ")}.Words()
	for i := 1; i < len(words); i++ {
		named := path.Join(s.Dir, strings.TrimSuffix(words[i], "..."))
		isOperand := !strings.HasPrefix(words[i], "-") && !strings.Contains(s.Text, "="+words[i])
		for _, p := range slices.Backward(f.projects) {
			isChosen := choosesFolder.MatchString(words[i-1]) && lang.Within(named, p.dir)
			isMember := choosesMember.MatchString(words[i-1]) && path.Base(words[i]) == path.Base(p.dir) &&
				lang.Within(p.dir, s.Dir)
			// A bare word such as "test" is usually a subcommand, even where a folder has that name.
			isPath := isOperand && (strings.Contains(words[i], "/") || lang.KindOfName(words[i]) == 0)
			isBelow := p.hasManifest && p.dir != "." && !lang.Within(s.Dir, p.dir) && lang.Within(named, p.dir)
			if isChosen || isMember || (isPath && isBelow) {
				dirs = lang.AppendNew(dirs, p.dir)
				break
			}
		}
	}
	return dirs
}

var ownPrograms = ecosystem.List(func(l lang.Language) []*regexp.Regexp {
	return []*regexp.Regexp{l.Exactly(lang.OwnProgram, lang.RunsAlone, lang.NeedsArguments)}
})

func languagesOf(script string) (languages []lang.Language) {
	calls, _ := shell.Calls(script)
	for i, l := range ecosystem.All {
		if slices.ContainsFunc(calls, func(call shell.Call) bool { return ownPrograms[i].MatchString(call.Program()) }) {
			languages = append(languages, l)
		}
	}
	return languages
}
