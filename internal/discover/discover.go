// Package discover finds out how a repository checks its code, from its workflows and then its manifests.
// It runs nothing.
package discover

import (
	"cmp"
	"path"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/workflow"
)

// Found is what one commit says. It does not depend on any pull request.
type Found struct {
	Projects []string
	// Checks lists the workflows' checks, and then the manifests'. None is listed twice.
	Checks []checks.RepositoryCheck
	// OnDemand are the manifests' other checks, which run only for a claim that names them.
	OnDemand []checks.RepositoryCheck
	Jobs     []Job
}

// A Job is a workflow's job whose check run has a known name.
type Job struct {
	checks.CIJob
	workflow workflow.Workflow
	// calls are the files that decide what the job does, and the folders of its own actions.
	calls []string
}

// A finder holds the state of one call of In.
type finder struct {
	files    []string
	read     func(file string) []byte
	projects []project
	found    Found
	// own leaves out samples and other people's code.
	own *lang.Tree
	// tree adds each file that is read through it to opened.
	tree   *lang.Tree
	opened []string
	// described saves following one command again for each job of a matrix.
	described map[[2]string]command
	// listed holds the signatures of the checks that were found.
	listed map[string]bool
}

// In reads a commit's files. read returns nil for a file that it cannot read.
func In(files []string, read func(file string) []byte) Found {
	f := newFinder(files, read)
	f.addWorkflows()
	f.addManifests()
	f.correctGuesses()
	for _, p := range f.projects {
		// A Makefile or a list of requirements often stands in a folder that is no project of its own.
		isChecked := func(c checks.RepositoryCheck) bool { return slices.Contains(c.Projects, p.dir) }
		if p.hasManifest || slices.ContainsFunc(f.found.Checks, isChecked) {
			f.found.Projects = lang.AppendNew(f.found.Projects, p.dir)
		}
	}
	return f.found
}

// Describe follows some commands through a commit's files.
func Describe(files []string, read func(file string) []byte, commands []checks.Step) (described []checks.Command) {
	f := newFinder(files, read)
	for _, c := range commands {
		described = append(described, f.describe(c.Script, path.Clean(c.Dir)).Command)
	}
	return described
}

func newFinder(files []string, read func(file string) []byte) *finder {
	f := &finder{files: files, read: lang.ReadOnce(read), described: map[[2]string]command{}, listed: map[string]bool{}}
	f.tree = lang.NewTree(files, func(file string) []byte {
		f.opened = lang.AppendNew(f.opened, file)
		return f.read(file)
	})
	f.own = f.ownTree()
	f.projects = findProjects(f.own)
	return f
}

// correctGuesses takes a task such as `check` for a linter where its project has other tests.
func (f *finder) correctGuesses() {
	isGuess := func(c checks.RepositoryCheck) bool { return f.describe(c.Run, cmp.Or(c.Dir, ".")).isGuess }
	for i, c := range f.found.Checks {
		runsItsTests := func(other checks.RepositoryCheck) bool {
			return slices.Contains(other.Projects, c.Projects[0]) && slices.Contains(other.Shows, "test") &&
				!isGuess(other)
		}
		// In a workflow, a script of that name is how the project runs everything.
		isOwnScript := !c.FromManifest() && len(shell.Scripts(c.Run)) > 0
		if isGuess(c) && !isOwnScript && slices.ContainsFunc(f.found.Checks, runsItsTests) {
			f.found.Checks[i].Shows = (lang.Lint | lang.Types).Names()
		}
	}
}

// add lists a check unless the same command is listed already.
func (f *finder) add(check checks.RepositoryCheck) {
	signature := shell.Signature(check.Run, check.Dir)
	if !f.listed[signature] {
		f.listed[signature] = true
		f.found.Checks = append(f.found.Checks, check)
	}
}

// covered reports whether a listed check shows this kind of thing for a project.
func (f *finder) covered(dir string, kind lang.Kind) bool {
	return slices.ContainsFunc(f.found.Checks, func(c checks.RepositoryCheck) bool {
		return slices.Contains(c.Projects, dir) && lang.KindNamed(c.Shows...)&kind == kind
	})
}
