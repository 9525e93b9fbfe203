// Package setup plans how to install a tree's dependencies, by asking each language. It runs nothing.
package setup

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Plan is what a tree needs before its checks run.
type Plan struct {
	// Commands need the network. One that fails does not stop the others.
	Commands []lang.Command
	// Builds fill build caches, after Commands. They run no test.
	Builds []lang.Command
	// Cacheable lists the commands that a cache may add for these checks. Key does not cover them.
	Cacheable []lang.Command
	// Key is a hash of the manifests, lock files and commands.
	Key string
	// Inputs are the only files that the Standalone commands need, by path. Audits confirm that, after them.
	Inputs map[string][]byte
	Audits []lang.Command

	path, env, offlineEnv []string
	importPaths           []lang.ImportPath
}

// Detect makes the plan from the manifests. With no checks, it prepares for any check.
// It calls jobs, for the default branch's workflows, only if a check may need what they install.
func Detect(tree *lang.Tree, checks []lang.Check, machine lang.Machine, jobs func() []lang.Job) Plan {
	plan := Plan{Inputs: map[string][]byte{}}
	scripts := sync.OnceValue(func() []lang.Check { return reachableScripts(tree, checks) })
	calls := sync.OnceValue(func() []lang.Call { return callsOf(tree, scripts()...) })
	needs := anyLanguage
	if checks != nil {
		needs = languagesOf(checks...)
	}
	for _, l := range ecosystem.All {
		if l.Install != nil && !needs.isEmpty() {
			plan.add(l, &lang.Planner{
				Tree: tree, Machine: machine, Wanted: needs.has(l.Name),
				Checks: checks, Scripts: scripts, Calls: calls, Jobs: jobs,
			})
		}
	}
	plan.Key = digest.Of(plan.Commands, plan.Builds)
	return plan
}

func (p *Plan) add(l lang.Language, planner *lang.Planner) {
	commands := l.Install(planner)
	manifests := planner.ManifestDigests()
	complete := func(c lang.Command) lang.Command {
		c.Language = l.Name
		if c.Key == "" {
			c.Key = digest.Of(c.Script, c.Dir, manifests)
		}
		return c
	}
	for _, c := range commands {
		p.Commands = lang.AppendNew(p.Commands, complete(c))
	}
	for _, c := range planner.Cacheable {
		p.Cacheable = lang.AppendNew(p.Cacheable, complete(c))
	}
	maps.Copy(p.Inputs, planner.Inputs)
	p.Audits = append(p.Audits, planner.Audits...)
	p.Builds = append(p.Builds, planner.Builds...)
	p.path = append(p.path, planner.Path...)
	p.env = append(p.env, planner.Env...)
	p.offlineEnv = append(p.offlineEnv, planner.OfflineEnv...)
	p.importPaths = append(p.importPaths, planner.ImportPaths...)
}

// IsEmpty reports whether there is nothing to install or build.
func (p Plan) IsEmpty() bool { return len(p.Commands) == 0 && len(p.Builds) == 0 }

// WithScripts replaces the detected commands with a policy's. They run in order, and stop at a failure.
func (p Plan) WithScripts(scripts []string) Plan {
	plan := Plan{Builds: p.Builds, Key: digest.Of(p.Key, scripts)}
	for _, script := range scripts {
		command := lang.Command{Script: script, Name: script, Dir: ".", Key: digest.Of(plan.Key, script)}
		plan.Commands = append(plan.Commands, command)
	}
	return plan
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
	toRoot := strings.Repeat("../", len(lang.Upward(path.Clean(dir)))-1)
	for _, entry := range p.importPaths {
		name := entry.Variable
		prelude += "export " + name + `="${` + name + ":+$" + name + `:}$PWD"/` + lang.Quote(toRoot+entry.Dir) + "; "
	}
	if offline && len(p.offlineEnv) > 0 {
		prelude += "export " + strings.Join(p.offlineEnv, " ") + "; "
	}
	return prelude
}

// Affects reports whether a check could fail because a command of the plan did.
func (p Plan) Affects(c lang.Command, check lang.Check) bool {
	needs := languagesOf(check)
	switch {
	case needs.isEmpty(), c.Language != "" && !needs.has(c.Language):
		return false
	case check.Enters(c.Dir), needs.unknown && lang.Within(c.Dir, check.Dir):
		return true
	}
	// A check that has a project of its own in this language is taken to stay in it.
	return !slices.ContainsFunc(p.Commands, func(own lang.Command) bool {
		return own.Language == c.Language && check.Enters(own.Dir)
	})
}

// languages are those whose dependencies some checks may need.
type languages struct {
	names []string
	// unknown is true if a check runs a program that we do not know, which may need any.
	unknown bool
}

var anyLanguage = languages{unknown: true}

func (l languages) has(name string) bool { return l.unknown || slices.Contains(l.names, name) }

func (l languages) isEmpty() bool { return !l.unknown && len(l.names) == 0 }

// plainPrograms need no language's dependencies.
const plainPrograms = "true false : exit cd echo printf test [ grep cat ls head tail wc sort diff cmp tee git " +
	"sleep export set mkdir rm touch"

// ownPrograms has a pattern for each of ecosystem.All.
var ownPrograms = ecosystem.List(func(l lang.Language) []*regexp.Regexp {
	return []*regexp.Regexp{l.Exactly(lang.OwnProgram)}
})

func languagesOf(checks ...lang.Check) (needs languages) {
	for _, check := range checks {
		if len(check.Calls) == 0 {
			return anyLanguage
		}
		for _, call := range check.Calls {
			program := path.Base(call[0])
			i := slices.IndexFunc(ownPrograms, func(own *regexp.Regexp) bool { return own.MatchString(program) })
			if i >= 0 {
				needs.names = append(needs.names, ecosystem.All[i].Name)
			} else if !lang.OneOf(program, plainPrograms) {
				return anyLanguage
			}
		}
	}
	return needs
}
