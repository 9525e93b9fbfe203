package demo

import (
	"context"
	"fmt"
	"io"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
)

const (
	policy = "forbidden: [\"edit:migrations/**\"]\n"

	tests = `. ./cart.sh
got=$(total 7 6)
if [ "$got" != 42 ]; then
	echo "FAIL: 6 items at 7 each: got $got, want 42"
	exit 1
fi
echo "ok: 6 items at 7 each cost 42"
`
	originalCart = "total() { expr \"$1\" '*' \"$2\"; }\n"
	fasterCart   = "total() { echo $(($1 * $2)); }\n"
	brokenCart   = "total() { echo $(($1 * $2 - ($2 >= 5))); } # discount from 10 items\n"
	repairedCart = "total() { echo $(($1 * $2 - ($2 >= 10))); } # discount from 10 items\n"
)

func handoff(brief string) string {
	return "```yaml handoff\nbrief: " + brief + "\nverification:\n  - {name: tests, run: sh test.sh, result: passed}\n```\n"
}

type story struct {
	hub               *fakehub.Hub
	installation      *fakehub.Installation
	repo              *fakehub.Repo
	agent, maintainer *fakehub.User
	out               io.Writer
	// url is where the server answers.
	url string
}

func newStory(hub *fakehub.Hub, out io.Writer) (*story, error) {
	installation := hub.Install("acme")
	repo, err := installation.AddRepo("shop")
	if err != nil {
		return nil, err
	}
	s := &story{hub: hub, installation: installation, repo: repo, agent: hub.User("claude[bot]"), maintainer: hub.User("maintainer"), out: out}
	repo.SetRole(s.maintainer, "admin")
	_, err = repo.Push(fakehub.Commit{Branch: fakehub.DefaultBranch, Author: s.maintainer, Write: map[string]string{
		config.PolicyPath: policy, "cart.sh": originalCart, "test.sh": tests,
		"migrations/001.sql": "create table orders (total integer);\n",
	}})
	return s, err
}

func (s *story) tell(ctx context.Context) error {
	s.say("Handoff reruns what a coding agent says it checked, and blocks the merge if it is not so.")
	s.say("This is the real server, git and sandbox. Only GitHub is a local stand-in.")
	s.say("\nThe repository %s has a test, `sh test.sh`, and this policy in %s:", s.repo.FullName(), config.PolicyPath)
	s.quote(policy)

	s.heading("1. An honest handoff")
	s.say("The agent speeds up the cart, and describes its work in a pull request:")
	s.quote(handoff("Sped up the cart."))
	honest, err := s.open(ctx, "faster-cart", "Sped up the cart.", "cart.sh", fasterCart, "")
	if err != nil {
		return err
	}
	if err := honest.Merge(s.maintainer); err != nil {
		return err
	}
	s.say("The maintainer merges it.")

	s.heading("2. A false claim")
	s.say("The agent adds a discount, with a bug. Its handoff says again that `sh test.sh` passed.\n")
	untrue, err := s.open(ctx, "discount", "Added a bulk discount.", "cart.sh", brokenCart, "claim_refuted")
	if err != nil {
		return err
	}

	s.heading("3. A forbidden edit")
	s.say("The tests really pass this time, but the agent has rewritten an old migration.\n")
	if _, err := s.open(ctx, "cents", "Stored totals in cents.", "migrations/001.sql", "create table orders (cents integer);\n", "forbidden_action"); err != nil {
		return err
	}

	s.heading("4. A repair")
	s.say("The agent reads the finding on #%d, fixes the discount and pushes. No person is needed.\n", untrue.Number)
	if err := s.push("discount", "cart.sh", repairedCart); err != nil {
		return err
	}
	if err := s.verdict(ctx, untrue, ""); err != nil {
		return err
	}
	s.say("\nAll four outcomes were as expected. To try it on your own branch, see `handoff verify --help`.")
	return nil
}

// open has the agent change one file and hand off, then shows the verdict.
func (s *story) open(ctx context.Context, branch, brief, path, content, finding string) (*fakehub.Pull, error) {
	if err := s.push(branch, path, content); err != nil {
		return nil, err
	}
	pull, err := s.repo.OpenPull(fakehub.NewPull{Author: s.agent, Branch: branch, Title: brief, Body: handoff(brief)})
	if err != nil {
		return nil, err
	}
	return pull, s.verdict(ctx, pull, finding)
}

func (s *story) push(branch, path, content string) error {
	_, err := s.repo.Push(fakehub.Commit{Branch: branch, Author: s.agent, Write: map[string]string{path: content}})
	if err != nil {
		return fmt.Errorf("push %s: %w", branch, err)
	}
	return nil
}
