package lang

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handoff-gate/handoff/internal/digest"
)

// ToolsDir holds the programs that setup has to fetch.
const ToolsDir = "$HOME/.cache/handoff-tools"

// maxProjects bounds the folders that are set up for one language.
const maxProjects = 32

// A Command is a bash script and its folder, relative to the tree. Its JSON is hashed into the keys of caches.
type Command struct {
	Script, Dir string
	// Name is what a reader would call it, such as "npm ci".
	Name string
	// HomeOnly is true if it writes nothing to the tree.
	HomeOnly bool
	// Key covers the script, its folder, and the manifests and lock files that it may read.
	Key string
	// Language is the name of the language that it serves, or empty for any.
	Language string `json:"-"`
	// Standalone is true if it needs only the files that Planner.Standalone was given.
	Standalone bool `json:"-"`
}

// ExitUnfinished is the status of a setup command that the project's own fault stopped, such as code that does
// not compile. That is no failure of setup, since the check will meet the same fault. But no cache may stand in for it.
const ExitUnfinished = 75

// Fetch is a command that writes only to the home folder, so that a cache can stand in for it.
func Fetch(name, dir, script string) Command {
	return Command{Name: name, Dir: dir, Script: script, HomeOnly: true}
}

// FetchTool is a Fetch in which no manifest has a say, so that its key leaves them out.
func FetchTool(name, script string) Command {
	return Command{Name: name, Dir: ".", Script: script, HomeOnly: true, Key: digest.Of(script)}
}

// A Machine is where the checks will run.
type Machine struct {
	// Installed reports whether a program is known to be installed.
	Installed func(program string) bool
	// Ask returns what a command such as `node --version` prints, or "" if that is not known.
	Ask func(command ...string) string
	// Unconfined is true if commands have the user's own network and home folder, whose settings must not be touched.
	Unconfined bool
}

// A Planner is what one language's Install works with.
type Planner struct {
	*Tree
	Machine
	// Checks is nil to prepare for any check.
	Checks []Check
	// Scripts lists the checks and the scripts that they lead to. It goes by names, and so may list too many.
	Scripts func() []Check
	// Calls lists the simple commands of Scripts.
	Calls func() []Call
	// Jobs lists the jobs of the default branch's workflows. Reading them takes time, so ask only when in need.
	Jobs func() []Job
	// Wanted is true if a check may use the language.
	Wanted bool

	// Install adds to the fields below.

	// Builds fill build caches once the dependencies are installed. They run no test.
	Builds []Command
	// Cacheable lists commands that only some checks need, and that may fill the cache when a run first has such
	// a check. They run on the default branch, so they must hold nothing that lets a check's author choose code.
	Cacheable []Command
	// Path lists the folders that go on PATH.
	Path []string
	// Env and OfflineEnv hold shell assignments, for every command and for those with no network.
	Env, OfflineEnv []string
	// ImportPaths are folders of the tree in which code looks for modules.
	ImportPaths []ImportPath

	// Inputs and Audits are set by Standalone.
	Inputs map[string][]byte
	Audits []Command

	manifests map[string][]byte
}

// An ImportPath is a folder to append to a variable like PATH.
type ImportPath struct{ Variable, Dir string }

// Cached adds commands to Cacheable, and returns them.
func (p *Planner) Cached(commands ...Command) []Command {
	p.Cacheable = append(p.Cacheable, commands...)
	return commands
}

// Standalone marks commands that give the same result in a tree of only the manifests read so far and some
// placeholders, which are empty there. What they install then serves every commit with those files. The audit
// runs after them at the root, and exits with ExitUnfinished if what they installed may depend on other files.
func (p *Planner) Standalone(commands []Command, placeholders []string, audit string) {
	writesTree := func(c Command) bool { return !c.HomeOnly }
	if !slices.ContainsFunc(commands, writesTree) {
		return // the cache of the home folder serves them
	}
	for i := range commands {
		commands[i].Standalone = true
	}
	p.Inputs = map[string][]byte{}
	for _, file := range placeholders {
		p.Inputs[file] = []byte{}
	}
	maps.Copy(p.Inputs, p.manifests)
	p.Audits = []Command{{Name: "checking that the install can be reused", Script: audit, Dir: "."}}
}

// CallsTo lists the calls of some programs, whose names spaces separate.
func (p *Planner) CallsTo(programs string) []Call {
	return slices.DeleteFunc(slices.Clone(p.Calls()), func(c Call) bool { return !OneOf(c.Program(), programs) })
}

// shellWords are built into the shell.
const shellWords = "cd export set exit source . : unset shift local return eval exec trap wait read command shopt"

// Lacks reports whether a program may have to be fetched.
func (p *Planner) Lacks(program string) bool {
	return !OneOf(program, shellWords) && !p.Installed(program)
}

// AddPath puts a folder on PATH.
func (p *Planner) AddPath(dir string) { p.Path = AppendNew(p.Path, dir) }

// SetEnv adds shell assignments for every command.
func (p *Planner) SetEnv(assignments string) { p.Env = AppendNew(p.Env, assignments) }

// SetOfflineEnv adds shell assignments for the commands that have no network.
func (p *Planner) SetOfflineEnv(assignments string) {
	p.OfflineEnv = AppendNew(p.OfflineEnv, assignments)
}

// Manifest is Read for a file that decides what gets installed. The file becomes part of the commands' keys.
func (p *Planner) Manifest(dir, name string) []byte {
	file := path.Join(dir, name)
	if _, known := p.manifests[file]; !known && p.Has(dir, name) {
		if p.manifests == nil {
			p.manifests = map[string][]byte{}
		}
		p.manifests[file] = p.Read(dir, name)
	}
	return p.manifests[file]
}

// ManifestPaths lists the files that Manifest has read.
func (p *Planner) ManifestPaths() []string { return slices.Sorted(maps.Keys(p.manifests)) }

// ManifestDigests identifies all that Manifest has read.
func (p *Planner) ManifestDigests() []string {
	var digests []string
	for file, content := range p.manifests {
		digests = append(digests, digest.Of(file, content))
	}
	slices.Sort(digests)
	return digests
}

// AnyCheckEnters reports whether a check runs in or below dir, or names it.
func (p *Planner) AnyCheckEnters(dir string) bool {
	return slices.ContainsFunc(p.Checks, func(c Check) bool { return c.Enters(dir) })
}

// AnyCheckRuns reports whether a check runs a program.
func (p *Planner) AnyCheckRuns(program string) bool {
	return slices.ContainsFunc(p.Checks, func(c Check) bool { return c.Runs(program) })
}

// Projects lists the folders to set up that hold one of the manifests, the outermost first.
func (p *Planner) Projects(manifests ...string) []string {
	var dirs []string
	for _, name := range manifests {
		for _, dir := range p.DirsWith(name) {
			relevant := p.Wanted && (!IsAuxiliary(dir) || p.AnyCheckEnters(dir))
			if dir == "." || relevant {
				dirs = append(dirs, dir)
			}
		}
	}
	rank := func(dir string) int {
		switch {
		case dir == ".":
			return -2
		case len(dirs) > maxProjects && p.AnyCheckEnters(dir):
			return -1 // must not be cut off
		}
		return strings.Count(dir, "/")
	}
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
	dirs = slices.Compact(dirs)
	return dirs[:min(len(dirs), maxProjects)]
}

// Workspaces maps each workspace's root to the globs for its members. A glob that starts with "!" excludes.
type Workspaces map[string][]string

// Contains reports whether dir is a member of any workspace.
func (w Workspaces) Contains(dir string) bool {
	for root, globs := range w {
		if dir != root && Within(dir, root) && isMember(strings.TrimPrefix(dir, root+"/"), globs) {
			return true
		}
	}
	return false
}

func isMember(dir string, globs []string) bool {
	found := false
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		matches, _ := doublestar.Match(path.Clean(glob), dir) // a bad glob matches nothing
		if matches && excludes {
			return false
		}
		found = found || matches
	}
	return found
}
