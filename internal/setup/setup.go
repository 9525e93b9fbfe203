// Package setup works out how to install a tree's dependencies. It runs nothing.
package setup

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/shell"
)

// toolsDir holds the programs that setup has to fetch.
const toolsDir = "$HOME/.cache/handoff-tools"

// Input describes a tree, what will run in it, and the machine.
type Input struct {
	Files []string
	// Read gives nothing for a file that it cannot read.
	Read func(name string) []byte
	// Checks is nil to prepare for any check.
	Checks []Check
	// GoVersion is the installed Go, such as go1.24.1, or empty if unknown.
	GoVersion func() string
	// Has reports whether a program is known to be installed.
	Has func(program string) bool
}

// A Command is a bash script and its folder, relative to the tree.
type Command struct {
	Script, Dir string
	// Name is what a reader would call it, such as "npm ci".
	Name string
	// HomeOnly is set if it writes nothing to the tree.
	HomeOnly bool
	// Key covers the script, its folder, and the manifests and locks that it may read.
	Key string

	language language
}

// A Plan is what a tree needs before its checks run.
type Plan struct {
	// Commands need the network. One that fails does not stop the others.
	Commands []Command
	// Builds fill build caches, after Commands. They run no test.
	Builds []Command
	// Key is a hash of the manifests, locks and commands.
	Key string

	path, env, offline, sources []string
	// nodeVersion is the version or range of Node that the project in nodeDir declares.
	nodeVersion, nodeDir string
}

// Detect makes the plan from the manifests.
func Detect(in Input) Plan {
	t := newTree(in)
	if t.wanted != 0 {
		t.golang()
		t.node()
		t.python()
		t.cargo()
	}
	t.plan.Key = digest.Of(t.plan.Commands, t.plan.Builds)
	return t.plan
}

// Given replaces the detected commands with a policy's. They run in order, and stop at a failure.
func (p Plan) Given(scripts []string) Plan {
	given := Plan{Builds: p.Builds, Key: digest.Of(p.Key, scripts)}
	for _, script := range scripts {
		given.Commands = append(given.Commands, Command{Script: script, Name: script, Dir: ".", Key: digest.Of(given.Key, script), language: anyLanguage})
	}
	return given
}

// Prelude goes before a script that runs in dir, so that it finds what setup
// fetched. An offline script is also pointed at the downloads.
func (p Plan) Prelude(dir string, offline bool) string {
	var prelude string
	if len(p.path) > 0 {
		prelude = `export PATH="` + strings.Join(p.path, ":") + `:$PATH"; `
	}
	if len(p.env) > 0 {
		prelude += "export " + strings.Join(p.env, " ") + "; "
	}
	up := ""
	if dir = path.Clean(dir); dir != "." {
		up = strings.Repeat("../", strings.Count(dir, "/")+1)
	}
	for _, source := range p.sources {
		prelude += `export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$PWD"/` + shell.Quote(up+source) + "; "
	}
	if offline && len(p.offline) > 0 {
		prelude += "export " + strings.Join(p.offline, " ") + "; "
	}
	return prelude
}

// Concerns reports whether a check could fail for want of a command of the plan.
func (p Plan) Concerns(c Command, check Check) bool {
	if check.languages()&c.language == 0 {
		return false
	}
	if within(check.Dir, c.Dir) || check.enters(c.Dir) {
		return true
	}
	// A check that has a project of its own in this language is taken to stay in it.
	return check.languages() == anyLanguage && within(c.Dir, check.Dir) || !slices.ContainsFunc(p.Commands, func(own Command) bool {
		return own.language == c.language && (within(check.Dir, own.Dir) || own.Dir != "." && check.enters(own.Dir))
	})
}

func within(name, dir string) bool {
	name = path.Clean(name)
	dir = path.Clean(dir)
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
