package app

import (
	"flag"
	"fmt"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// The commands that move, queue and ship a pull request's commits.

func (s *scenario) rebase(args []string) {
	by, _ := s.actor(new(flag.FlagSet), args, 0)
	s.ts.Setenv("OLD", s.pull.Head())
	head, err := s.pull.Rebase(by)
	s.ts.Check(err)
	s.ts.Setenv("HEAD", head)
}

func (s *scenario) retarget(args []string) {
	by, args := s.actor(new(flag.FlagSet), args, 1)
	s.repo.RequireGateOn(args[0])
	s.ts.Check(s.pull.Retarget(by, args[0]))
}

func (s *scenario) autoMerge(args []string) {
	by, _ := s.actor(new(flag.FlagSet), args, 0)
	s.pull.EnableAutoMerge(by)
}

func (s *scenario) deploy(args []string) {
	var flags flag.FlagSet
	environment := flags.String("to", "production", "")
	flagged := flags.Bool("flagged", false, "")
	by, args := s.actor(&flags, args, 1)
	s.repo.Deploy(by, args[0], *environment, *flagged)
}

func (s *scenario) release(args []string) {
	by, args := s.actor(new(flag.FlagSet), args, 2)
	s.ts.Check(s.repo.Release(by, args[0], args[1]))
}

func (s *scenario) enqueue(args []string) {
	var flags flag.FlagSet
	squash := flags.Bool("squash", false, "")
	by, _ := s.maintainer(&flags, args, 0)
	group, err := s.pull.Enqueue(by, *squash)
	s.ts.Check(err)
	s.groups[s.pull.Pull] = group
}

func (s *scenario) dequeue([]string) { s.ts.Check(s.groups[s.pull.Pull].Dequeue()) }

func (s *scenario) group(args []string) {
	gate, _ := s.groups[s.pull.Pull].Gate()
	s.showRun("the group's "+fakehub.GateName, gate, s.arguments(args, 1, 1)[0])
}

// stack opens pull requests that each build on the one before. Called again, it rebases them all on main.
func (s *scenario) stack(args []string) {
	agent, below, isNew := s.hub.User(scenarioAgent), fakehub.DefaultBranch, len(s.pulls) == 0
	for i := range s.number(s.arguments(args, 1, 1)[0]) {
		branch := fmt.Sprint("layer-", i)
		s.commit(fakehub.Commit{Branch: branch, From: below, Force: true, Author: agent, Write: map[string]string{branch: "work\n"}})
		if isNew {
			s.openPull([]string{"-body", "passed.md", branch})
			s.ts.Check(s.pull.Retarget(agent, below))
		}
		below = branch
	}
}
