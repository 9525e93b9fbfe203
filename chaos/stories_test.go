package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/report"
)

type files = map[string]string

// Every pull request adds notes.txt, which fails tidy.sh.
const (
	truth = "```yaml handoff\nverification: [{name: unit, run: sh test.sh, result: passed}]\n```\n"
	lie   = "```yaml handoff\nverification: [{name: unit, run: sh test.sh, result: passed}, {name: tidy, run: sh tidy.sh, result: passed}]\n```\n"
)

// A verdict is a gate's state, and the code of a finding that its receipt must have.
type verdict struct{ state, finding string }

var (
	passed     = verdict{"success", ""}
	refuted    = verdict{"failure", "claim_refuted"}
	broken     = verdict{"failure", "check_failed"}
	forbidden  = verdict{"failure", "forbidden_action"}
	unapproved = verdict{"action_required", "needs_approval"}
	noHandoff  = verdict{"action_required", "missing_handoff"}
	weakened   = verdict{"action_required", "tests_weakened"}
	cancelled  = verdict{"cancelled", ""}

	bug = files{"total.txt": "41\n"}
)

// A story is a plot being played. After its first error, it waits for nothing more.
type story struct {
	*cluster
	repo   *fakehub.Repo
	author *fakehub.User
	branch string
	// pull is the latest of opened, which share their head.
	pull   *fakehub.Pull
	opened []*fakehub.Pull

	want      verdict
	findingID string
	// blocked lists the commits that may never pass.
	blocked []string
	err     error
}

func (c *cluster) newRepo(owner string) *fakehub.Repo {
	return c.addRepo(c.Hub.Install(owner), "shop", nil)
}

func (c *cluster) addRepo(installation *fakehub.Installation, name string, more files) *fakehub.Repo {
	repo, err := installation.AddRepo(name)
	must(c.t, err)
	repo.SetRole(c.Hub.User("maintainer"), "maintain")
	repo.SetRole(c.Hub.User("developer"), "write")
	content := files{
		"total.txt": "42\n", "test.sh": "test \"$(cat total.txt)\" = 42\n", "tidy.sh": "test ! -e notes.txt\n",
		config.PolicyPath: `forbidden: ["edit:migrations/**"]`,
	}
	maps.Copy(content, more)
	c.newStory(repo, "").pushToMain(content)
	return repo
}

func (c *cluster) newStory(repo *fakehub.Repo, branch string) *story {
	return &story{cluster: c, repo: repo, author: c.Hub.User("claude[bot]"), branch: branch}
}

func (s *story) check(err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("%s %s: %w", s.repo.FullName(), s.branch, err)
	}
}

// The stand-in refuses a push or a pull request only if the test itself is wrong.
func (s *story) push(changes files) {
	write := files{"notes.txt": s.branch}
	maps.Copy(write, changes)
	if _, err := s.repo.Push(fakehub.Commit{Branch: s.branch, Author: s.author, Message: "Work", Write: write}); err != nil {
		panic(err)
	}
}

func (s *story) pushToMain(changes files) {
	commit := fakehub.Commit{Branch: fakehub.DefaultBranch, Author: s.Hub.User("maintainer"), Message: "Start", Write: changes}
	if _, err := s.repo.Push(commit); err != nil {
		panic(err)
	}
}

func (s *story) openFrom(branch, body string) {
	pull, err := s.repo.OpenPull(fakehub.NewPull{Author: s.author, Branch: branch, Title: "Work", Body: body})
	if err != nil {
		panic(err)
	}
	s.pull, s.opened = pull, append(s.opened, pull)
}

func (s *story) open(body string, changes files) {
	s.push(changes)
	s.openFrom(s.branch, body)
}

// openTwin opens another pull request with the same head.
func (s *story) openTwin(body string) {
	s.check(s.repo.Branch(s.author, s.branch+"-twin", s.pull.Head()))
	s.openFrom(s.branch+"-twin", body)
}

func (s *story) wait(wrong func() error) {
	if s.err == nil {
		s.check(s.await(wrong))
	}
}

func (s *story) awaitRun() {
	s.wait(func() error {
		if _, started := s.pull.CheckRun("handoff / unit"); !started {
			return errors.New("its check has not started")
		}
		return nil
	})
}

func (s *story) awaitProbes() {
	s.wait(func() error {
		if probes, _ := s.pull.CheckRun("handoff probes"); !strings.Contains(probes.Title, "1 of 1 new test fails") {
			return fmt.Errorf("its probes say %q", probes.Title)
		}
		return nil
	})
}

func (s *story) reach(want verdict) {
	s.want = want
	s.wait(s.wrong)
}

func (s *story) blockForNow(want verdict) {
	s.reach(want)
	s.check(everPassed(s.repo, s.pull.Head()))
}

func (s *story) blockForGood(want verdict) {
	s.blocked = append(s.blocked, s.pull.Head())
	s.reach(want)
}

// wrong says how the gate or the comments differ from what is wanted now.
func (s *story) wrong() error {
	gate, _ := s.pull.Gate()
	if gate.State() != s.want.state {
		return fmt.Errorf("the gate of pull request %d is %q (%s), want %v", s.pull.Number, gate.State(), gate.Title, s.want)
	}
	for _, pull := range s.opened {
		reports := 0
		for _, comment := range pull.Comments() {
			if comment.ByApp && !strings.HasPrefix(comment.Body, report.Marker) {
				return fmt.Errorf("pull request %d has the reply %q", pull.Number, comment.Body)
			} else if comment.ByApp {
				reports++
			}
		}
		// One that was closed before its verdict has a report only if an outage gave it one.
		if want := map[string]int{"Bot": 1}[s.author.Type]; reports > want || reports < want && s.want != cancelled {
			return fmt.Errorf("pull request %d has %d reports, want %d", pull.Number, reports, want)
		}
	}
	if s.want.finding == "" {
		return nil
	}
	envelope, _ := receipt.InGate(gate.Text)
	said, err := receipt.Read(envelope)
	i := slices.IndexFunc(said.Findings, func(f receipt.Finding) bool { return f.Code == s.want.finding })
	if i < 0 {
		return cmp.Or(err, fmt.Errorf("pull request %d has the findings %v, want %s", s.pull.Number, said.Findings, s.want.finding))
	}
	s.findingID = said.Findings[i].ID
	return nil
}
