package demo

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
)

const (
	claude = "claude[bot]"
	// testsRun is the check run that shows the check named in claimsTests.
	testsRun    = fakehub.GateName + " / tests"
	claimsTests = "verification:\n  - {name: tests, run: sh test.sh, result: passed}\n"

	migration         = "migrations/001.sql"
	originalMigration = "create table orders (total integer);\n"
	editedMigration   = "create table orders (cents integer);\n"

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

type files = map[string]string

type story struct {
	hub          *fakehub.Hub
	installation *fakehub.Installation
	maintainer   *fakehub.User
	out          io.Writer
	// url is where the server answers.
	url string
}

func newStory(hub *fakehub.Hub, out io.Writer, url string) *story {
	return &story{hub: hub, installation: hub.Install("acme"), maintainer: hub.User("maintainer"), out: out, url: url}
}

// A change is one commit by an agent, with its handoff.
type change struct {
	agent, branch string
	files         files
	// brief and fields are the handoff. Without a brief, the agent only pushes.
	brief, fields string
	// finding is the one that must block the merge, or empty for a pass.
	finding string
}

func (c change) handoff() string {
	return "```yaml handoff\nbrief: " + c.brief + "\n" + c.fields + "```\n"
}

func (s *story) tell(ctx context.Context) error {
	repo, err := s.addRepo("shop", files{config.PolicyPath: policy, "cart.sh": originalCart, "test.sh": tests})
	if err != nil {
		return err
	}
	s.say("When a coding agent finishes, it writes a handoff: what it did, and which checks passed.")
	s.say("Handoff runs those checks again, and blocks the merge if a claim is false or a rule is broken.")
	s.say("This demo uses the real server, git and sandbox. Only GitHub is simulated, on this machine.")
	s.say("\nThe repository %s has one test, `sh test.sh`.", repo.FullName())
	s.say("Its policy, in %s, forbids edits to old database migrations:", config.PolicyPath)
	s.quote(policy)
	byClaude := func(branch, brief, finding string, changed files) change {
		return change{claude, branch, changed, brief, claimsTests, finding}
	}

	s.heading("1. A true claim")
	honest := byClaude("faster-cart", "Made the cart faster.", "", files{"cart.sh": fasterCart})
	s.say("The agent makes the cart faster, and opens a pull request with this handoff:")
	s.quote(honest.handoff())
	pull, err := s.show(ctx, repo, nil, honest)
	if err != nil {
		return err
	}
	if err := pull.Merge(s.maintainer); err != nil {
		return err
	}
	s.say("\nThe maintainer merges it.")

	s.heading("2. A false claim")
	s.say("The agent adds a discount that has a bug. Its handoff still says that `sh test.sh` passed.")
	discount := byClaude("discount", "Added a bulk discount.", "claim_refuted", files{"cart.sh": brokenCart})
	if pull, err = s.show(ctx, repo, nil, discount); err != nil {
		return err
	}

	s.heading("3. A forbidden edit")
	s.say("The test really passes this time, but the agent has edited an old migration.")
	cents := byClaude("cents", "Stored totals in cents.", "forbidden_action", files{migration: editedMigration})
	if _, err := s.show(ctx, repo, nil, cents); err != nil {
		return err
	}

	s.heading("4. A fix")
	s.say("The agent reads why #%d is blocked, fixes the discount and pushes. No person has to step in.", pull.Number)
	if _, err := s.show(ctx, repo, pull, byClaude("discount", "", "", files{"cart.sh": repairedCart})); err != nil {
		return err
	}
	s.say("\nAll four results were as expected. To check a branch of your own, see `handoff verify --help`.")
	return nil
}

func (s *story) addRepo(name string, content files) (*fakehub.Repo, error) {
	repo, err := s.installation.AddRepo(name)
	if err != nil {
		return nil, err
	}
	repo.SetRole(s.maintainer, "admin")
	content[migration] = originalMigration
	_, err = repo.Push(fakehub.Commit{Branch: fakehub.DefaultBranch, Author: s.maintainer, Write: content})
	return repo, err
}

// submit pushes a change, and posts its handoff on pull. If that is nil, it opens a pull request.
func (s *story) submit(repo *fakehub.Repo, pull *fakehub.Pull, c change) (*fakehub.Pull, error) {
	agent := s.hub.User(c.agent)
	// The push and its handoff arrive together, or the push would first be judged by the previous handoff.
	s.hub.HoldWebhooks()
	defer s.hub.ReleaseWebhooks()
	if _, err := repo.Push(fakehub.Commit{Branch: c.branch, Author: agent, Write: c.files}); err != nil {
		return nil, fmt.Errorf("push %s: %w", c.branch, err)
	}
	if pull == nil {
		return repo.OpenPull(fakehub.NewPull{Author: agent, Branch: c.branch, Title: c.brief, Body: c.handoff()})
	}
	if c.brief != "" {
		pull.AddComment(agent, c.handoff())
	}
	return pull, nil
}

// judge submits a change, and requires the verdict that it expects once all the check runs have concluded.
func (s *story) judge(ctx context.Context, repo *fakehub.Repo, pull *fakehub.Pull, c change) (*fakehub.Pull, error) {
	pull, err := s.submit(repo, pull, c)
	if err != nil {
		return nil, err
	}
	var gate fakehub.CheckRun
	err = s.hub.Wait(ctx, func() bool {
		gate, _ = pull.Gate()
		tests, exists := pull.CheckRun(testsRun)
		return gate.Conclusion != "" && (!exists || tests.Conclusion != "")
	})
	if err != nil {
		return nil, fmt.Errorf("wait for the gate on #%d: %w", pull.Number, err)
	}
	passed := gate.Conclusion == "success"
	if passed != (c.finding == "") || !strings.Contains(gate.Summary, c.finding) {
		return nil, fmt.Errorf("the gate on #%d is not as expected: %s, %q", pull.Number, gate.Conclusion, gate.Title)
	}
	return pull, nil
}
