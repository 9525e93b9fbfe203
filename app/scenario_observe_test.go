package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// The commands that wait for, and show, what a reviewer would see.

func (s *scenario) settle([]string) { s.wait("settle", s.server.settle) }

func (s *scenario) await(args []string) {
	args = s.arguments(args, 2, 2)
	name, want := args[0], args[1]
	switch name {
	case "log":
		s.poll("await log "+want, func() bool { return strings.Contains(s.server.log.String(), want) })
		return
	case "download":
		s.poll("await download "+want, func() bool { return strings.Contains(s.registry.requests.String(), want) })
		return
	}
	done := func() bool {
		run, _ := s.pull.CheckRun(name)
		return run.State() == want
	}
	if name == "faults" {
		count := s.number(want)
		done = func() bool {
			return len(slices.DeleteFunc(s.hub.Requests(), func(r fakehub.Request) bool { return !r.Injected })) >= count
		}
	}
	s.wait("await "+name+" "+want, func(ctx context.Context) error { return s.hub.Wait(ctx, done) })
}

// poll waits for what GitHub does not see.
func (s *scenario) poll(what string, done func() bool) {
	s.wait(what, func(ctx context.Context) error {
		for tick := time.Tick(10 * time.Millisecond); !done() && ctx.Err() == nil; {
			<-tick
		}
		return ctx.Err()
	})
}

func (s *scenario) gate(args []string) { s.show(fakehub.GateName, s.arguments(args, 1, 1)[0]) }

func (s *scenario) check(args []string) {
	args = s.arguments(args, 2, 2)
	s.show(checkRunName(args[0]), args[1])
}

// show prints the newest check run of that name on the head, and requires its state.
func (s *scenario) show(name, want string) {
	run, _ := s.pull.CheckRun(name)
	s.showRun(name, run, want)
}

func (s *scenario) showRun(name string, run fakehub.CheckRun, want string) {
	s.printf("%s\n%s\n%s\n", run.Title, run.Summary, withoutEnvelope(run.Text))
	if run.State() != want {
		s.ts.Fatalf("%s is %q, want %s; the check runs are:\n%s", name, run.State(), want, s.history())
	}
}

func (s *scenario) annotations(args []string) {
	name := fakehub.GateName
	if args = s.arguments(args, 0, 1); args[0] != "" {
		name = checkRunName(args[0])
	}
	run, _ := s.pull.CheckRun(name)
	s.printf("")
	for _, a := range run.Annotations {
		s.printf("%s:%d %s %q %q\n", a.Path, a.StartLine, a.Level, a.Title, a.Message)
	}
}

// noTrace requires that a text is in no request, log or stored file. The mirrors and their checkouts hold whatever was pushed.
func (s *scenario) noTrace(args []string) {
	text := s.arguments(args, 1, 1)[0]
	places := map[string]string{"the log": s.server.log.String()}
	for _, r := range s.hub.Requests() {
		places[r.Method+" "+r.URL.Path] += r.URL.String() + string(r.Body)
	}
	data := os.DirFS(s.server.settings.DataDir)
	s.ts.Check(fs.WalkDir(data, ".", func(path string, entry fs.DirEntry, err error) error {
		if path == "mirrors" || path == "work/trees" {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(data, path)
		places[path] = string(content)
		return err
	}))
	for place, content := range places {
		if strings.Contains(content, text) {
			s.ts.Fatalf("%s holds %s", place, text)
		}
	}
}

func (s *scenario) checkRuns([]string) { s.printf("%s", s.history()) }

// history has a line for each check run: its commit, its name and every state that it has had.
func (s *scenario) history() string {
	var text strings.Builder
	for _, run := range s.repo.CheckRuns() {
		var states []string
		for _, state := range run.History {
			states = append(states, state.State())
		}
		fmt.Fprintf(&text, "%s %s: %s\n", run.HeadSHA, run.Name, strings.Join(slices.Compact(states), " "))
	}
	return text.String()
}

func (s *scenario) neverPassed(args []string) {
	sha := s.arguments(args, 0, 1)[0]
	if sha == "" {
		sha = s.pull.Head()
	}
	for _, run := range s.repo.CheckRuns() {
		if run.HeadSHA == sha && run.Name == fakehub.GateName && slices.ContainsFunc(run.History, fakehub.CheckState.Passes) {
			s.ts.Fatalf("the gate passed at %s:\n%s", sha, s.history())
		}
	}
}

func (s *scenario) mergeable([]string) error {
	if !s.pull.CanMerge() {
		return fakehub.ErrBlocked
	}
	return nil
}

func isReport(c fakehub.Comment) bool {
	return c.ByApp && strings.Contains(c.Body, "<!-- handoff:report -->")
}

func (s *scenario) ourComment() (fakehub.Comment, error) {
	ours := slices.DeleteFunc(s.pull.Comments(), func(c fakehub.Comment) bool { return !isReport(c) })
	switch {
	case len(ours) == 0:
		return fakehub.Comment{}, errors.New("the App has posted no report")
	case len(ours) > 1:
		s.ts.Fatalf("the App has %d reports on one pull request", len(ours))
	}
	return ours[0], nil
}

func (s *scenario) report([]string) error {
	ours, err := s.ourComment()
	s.printf("%s\n", ours.Body)
	return err
}

func (s *scenario) comments([]string) {
	for _, c := range s.pull.Comments() {
		s.printf("%s, %d edits\n", c.Author.Login, c.Edits)
	}
}

// requests prints the requests made since it was last called.
func (s *scenario) requests([]string) {
	all := s.hub.Requests()
	s.printf("")
	for _, r := range all[s.seen:] {
		s.printf("%s %s %d\n", r.Method, r.URL, r.Status)
	}
	s.seen = len(all)
}

func (s *scenario) printLog([]string) { s.printf("%s", s.server.log.String()) }

// checkRunName takes a name that starts like the gate's as it is, and any other for a check's.
func checkRunName(name string) string {
	if strings.HasPrefix(name, fakehub.GateName) {
		return name
	}
	return fakehub.GateName + " / " + name
}
