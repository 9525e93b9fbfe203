package discover

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A project is a folder with the files of one language's tools. A folder may hold several.
type project struct {
	dir      string
	language *lang.Language
	// hasManifest is unset if nothing but a helper file, such as a Makefile, marks the folder.
	hasManifest bool
}

var (
	// ignoredFolder matches folders whose manifests and tests are not the repository's own.
	ignoredFolder = regexp.MustCompile(`(^|/)(\.[^/]+|node_modules|vendor|third_party|testdata|_*fixtures?_*|` +
		`examples?|samples?|templates?|docs?|venv)(/|$)|(^|/)src/(it|test)/`)
	helperFile   = regexp.MustCompile(`(?i)makefile$|\.(txt|ini)$`)
	projectFiles = ecosystem.List(func(l lang.Language) []*regexp.Regexp {
		return []*regexp.Regexp{l.Exactly(lang.ProjectFile)}
	})
	anyProjectFile = ecosystem.Exactly(lang.ProjectFile)
)

func (f *finder) ownTree() *lang.Tree {
	isIgnored := func(file string) bool { return ignoredFolder.MatchString(path.Dir(file)) }
	return lang.NewTree(slices.DeleteFunc(slices.Clone(f.files), isIgnored), f.read)
}

// findProjects lists the shallowest first. The root is always there, since tests need no manifest.
func findProjects(tree *lang.Tree) []project {
	var projects []project
	for i := range ecosystem.All {
		projects = append(projects, project{dir: ".", language: &ecosystem.All[i]})
	}
	for _, file := range tree.Files {
		name := path.Base(file)
		if !anyProjectFile.MatchString(name) {
			continue
		}
		l := &ecosystem.All[slices.IndexFunc(projectFiles, func(p *regexp.Regexp) bool { return p.MatchString(name) })]
		dir := path.Dir(file)
		i := slices.IndexFunc(projects, func(p project) bool { return p.dir == dir && p.language == l })
		if i < 0 {
			i = len(projects)
			projects = append(projects, project{dir: dir, language: l})
		}
		projects[i].hasManifest = projects[i].hasManifest || !helperFile.MatchString(name)
	}
	slices.SortStableFunc(projects, func(a, b project) int {
		return cmp.Or(len(lang.Upward(a.dir))-len(lang.Upward(b.dir)), strings.Compare(a.dir, b.dir),
			slices.IndexFunc(ecosystem.All, a.isIn)-slices.IndexFunc(ecosystem.All, b.isIn))
	})
	return projects
}

func (p project) isIn(l lang.Language) bool { return l.Name == p.language.Name }

// nearest is the folder of the project that holds a path.
func (f *finder) nearest(name string) string {
	for _, dir := range lang.Upward(path.Clean(name)) {
		if slices.ContainsFunc(f.projects, func(p project) bool { return p.dir == dir }) {
			return dir
		}
	}
	return "."
}

func (f *finder) addManifests() {
	var offered []offer
	for _, p := range f.projects {
		if p.language.FindChecks == nil {
			continue
		}
		var builds []checks.Step
		for _, task := range p.language.FindChecks(f.own, p.dir) {
			checksNothing := task.Script != "" &&
				(shell.Hollow(task.Script) != "" || shell.PurposeOf(task.Script) != shell.Verifies)
			command := f.describe(task.Run, p.dir)
			next := offer{Task: task, project: p, projects: command.Projects}
			if checksNothing || command.deploys || slices.ContainsFunc(offered, next.repeats) {
				continue
			}
			offered = append(offered, next)
			check := checks.RepositoryCheck{Command: command.Command, Name: next.name(), Before: builds}
			check.File = f.manifestOf(p)
			if task.OnDemand {
				f.found.OnDemand = append(f.found.OnDemand, check)
				continue
			}
			f.add(check)
			if task.Name == "build" {
				builds = []checks.Step{{Script: check.Run, Dir: check.Dir}} // the tests may need what it makes
			}
		}
	}
}

func (f *finder) manifestOf(p project) string {
	pattern := projectFiles[slices.IndexFunc(ecosystem.All, p.isIn)]
	for _, file := range f.files {
		if path.Dir(file) == p.dir && pattern.MatchString(path.Base(file)) {
			return file
		}
	}
	return ""
}

// An offer is a task of one project, and the projects that it checks.
type offer struct {
	lang.Task
	project  project
	projects []string
}

func (o offer) name() string { return path.Join(o.project.dir, o.Tool+"-"+o.Name) }

// repeats reports whether an earlier task does this one's job: a
// workspace's root runs its members, and a Makefile wraps its folder's tools.
func (o offer) repeats(earlier offer) bool {
	if o.Name != earlier.Name || !slices.Contains(earlier.projects, o.project.dir) {
		return false
	}
	return o.Wrapper || o.project.dir != earlier.project.dir
}
