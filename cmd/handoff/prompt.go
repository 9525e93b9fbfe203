package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"time"
)

// inviteTimeout keeps an operator who has walked away from leaving the test's ruleset in place.
const inviteTimeout = time.Minute

// A prompter asks questions whose answer is yes or no.
type prompter struct {
	in  *bufio.Reader
	out io.Writer
	// gaveUp is set once a question has gone unanswered. Its read is still under way.
	gaveUp bool
}

func newPrompter(in io.Reader, out io.Writer) *prompter {
	return &prompter{in: bufio.NewReader(in), out: out}
}

// confirm takes anything but a yes for a no, also the end of the input and Ctrl-C.
func (p *prompter) confirm(ctx context.Context, question string) bool {
	if p.gaveUp {
		return false
	}
	fmt.Fprint(p.out, question+" [y/N] ")
	defer fmt.Fprintln(p.out)
	answers := make(chan string, 1)
	go func() {
		line, _ := p.in.ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		p.gaveUp = true
		return false
	}
}

// invite offers to wait while the operator does a task.
func (p *prompter) invite(ctx context.Context, task string) bool {
	ctx, cancel := context.WithTimeout(ctx, inviteTimeout)
	defer cancel()
	return p.confirm(ctx, "\n"+task+"\nWait for that?")
}
