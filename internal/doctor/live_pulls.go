package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/handoff-gate/handoff/internal/github"
)

func (l *liveTest) openPulls(ctx context.Context) (err error) {
	l.rulesetErr = l.requireGate(ctx)
	if l.lie, err = l.openPull(ctx, "lie", "test ! -e"); err != nil {
		return err
	}
	if l.honest, err = l.openPull(ctx, "honest", "test -f"); err != nil {
		return err
	}
	l.pass("pull requests", fmt.Sprintf("opened #%d, which lies, and #%d, which is honest, from the branches %s-*",
		l.lie.Number, l.honest.Number, l.name))
	return nil
}

const description = "`handoff doctor --live` opened this to test the gate, and will close it. Do not merge it.\n\n" +
	"```yaml handoff\nverification:\n  - {run: %s %s, result: passed}\n```\n"

// pushFile starts a branch with one new file, and returns its commit.
func (l *liveTest) pushFile(ctx context.Context, branch, path, content string) (string, error) {
	deleteBranch := func(ctx context.Context) error { return l.operator.DeleteBranch(ctx, branch) }
	err := l.create(ctx, leftover{"the branch " + branch, deleteBranch}, func(ctx context.Context) error {
		return l.operator.CreateBranch(ctx, branch, l.tip)
	})
	if err != nil {
		return "", err
	}
	return l.operator.AddFile(ctx, branch, path, content)
}

// openPull adds a file, and claims that a command on that file has passed.
func (l *liveTest) openPull(ctx context.Context, kind, command string) (pull github.Pull, err error) {
	branch := l.name + "-" + kind
	file := branch
	if _, err := l.pushFile(ctx, branch, file, "Made by handoff doctor --live.\n"); err != nil {
		return pull, err
	}
	closePull := func(ctx context.Context) error {
		if pull.Number != 0 {
			return l.operator.ClosePull(ctx, pull.Number)
		}
		numbers, err := l.operator.OpenPullsFrom(ctx, l.Repo.Owner, branch)
		for _, number := range numbers {
			err = errors.Join(err, l.operator.ClosePull(ctx, number))
		}
		return err
	}
	err = l.create(ctx, leftover{"the pull request from " + branch, closePull}, func(ctx context.Context) (err error) {
		title := "Test Handoff's gate: " + kind
		pull, err = l.operator.OpenPull(ctx, branch, l.base, title, fmt.Sprintf(description, command, file))
		return err
	})
	return pull, err
}
