package starter

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/shell"
)

// maxChecks is a policy's limit.
const maxChecks = 20

var (
	projectFile = ecosystem.Exactly(lang.ProjectFile)
	// ignoredFolder matches folders whose manifests and tests are not the project's own.
	ignoredFolder = regexp.MustCompile(`(^|/)(\.[^/]+|node_modules|vendor|third_party|testdata|_*fixtures?_*|` +
		`examples?|samples?|templates?|docs?|venv)(/|$)`)
)

// A task is a check that a folder offers.
type task struct {
	lang.Task
	dir string
}

// detect lists the checks that a tree's manifests offer, the shallowest first.
func detect(files []string, read func(name string) []byte) (found []config.Check) {
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		return ignoredFolder.MatchString(path.Dir(name))
	})
	tree := lang.NewTree(files, read)
	var tasks []task
	for _, dir := range projectFolders(files) {
		for _, t := range tasksIn(tree, dir) {
			if slices.ContainsFunc(tasks, t.repeats) {
				continue
			}
			tasks = append(tasks, t)
			found = append(found, t.check())
			if len(found) == maxChecks {
				return found
			}
		}
	}
	return found
}

// tasksIn leaves out the tasks whose script is known to check nothing.
func tasksIn(tree *lang.Tree, dir string) (tasks []task) {
	for _, l := range ecosystem.All {
		if l.FindChecks == nil {
			continue
		}
		for _, t := range l.FindChecks(tree, dir) {
			if t.Script == "" || (shell.Hollow(t.Script) == "" && shell.PurposeOf(t.Script) == shell.Verifies) {
				tasks = append(tasks, task{Task: t, dir: dir})
			}
		}
	}
	return tasks
}

// repeats reports whether an earlier task does this one's job: a
// workspace's root runs its members, and a Makefile wraps its folder's tools.
func (t task) repeats(earlier task) bool {
	if t.Name != earlier.Name {
		return false
	}
	if t.dir == earlier.dir && t.Wrapper {
		return true
	}
	return t.Tool == earlier.Tool && !t.Standalone && lang.Within(t.dir, earlier.dir)
}

func (t task) check() config.Check {
	name := t.Tool + "-" + t.Name
	if t.dir == "." {
		return config.Check{Name: name, Run: t.Run}
	}
	return config.Check{Name: t.dir + "/" + name, Run: "cd " + lang.QuoteDir(t.dir) + " && " + t.Run}
}

func projectFolders(files []string) []string {
	dirs := []string{"."}
	for _, name := range files {
		if projectFile.MatchString(path.Base(name)) && strings.Contains(name, "/") {
			dirs = append(dirs, path.Dir(name))
		}
	}
	slices.SortFunc(dirs[1:], func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	return slices.Compact(dirs)
}
