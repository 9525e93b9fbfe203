package app

import (
	"flag"
	"regexp"
	"strings"
)

// The commands by which people approve, and see the App's answers.

// reportedFinding matches a finding's code and id in the report.
var reportedFinding = regexp.MustCompile("\\*\\*`(\\w+)`\\*\\* · \\w+ · id `([0-9a-f]{20})`")

func (s *scenario) finding(args []string) {
	code := s.arguments(args, 1, 1)[0]
	ours, err := s.ourComment()
	s.ts.Check(err)
	for _, match := range reportedFinding.FindAllStringSubmatch(ours.Body, -1) {
		if match[1] == code {
			s.ts.Setenv("ID", match[2])
			return
		}
	}
	s.ts.Fatalf("the report has no %s:\n%s", code, ours.Body)
}

func (s *scenario) say(args []string) {
	var flags flag.FlagSet
	by := flags.String("by", "maintainer", "")
	s.ts.Check(flags.Parse(args))
	s.commentID = s.pull.AddComment(s.hub.User(*by), strings.Join(flags.Args(), " "))
}

func (s *scenario) review(args []string) {
	by, args := s.maintainer(new(flag.FlagSet), args, 1)
	s.pull.Review(by, strings.ToUpper(args[0]))
}

func (s *scenario) dismiss([]string) { s.ts.Check(s.pull.DismissReview(s.hub.User("admin"))) }

func (s *scenario) team(args []string) {
	args = s.arguments(args, 2, 2)
	s.repo.Installation.AddToTeam(args[0], s.hub.User(args[1]))
}

func (s *scenario) keepGate([]string) {
	gate, _ := s.pull.Gate()
	s.keptGate = gate.ID
}

func (s *scenario) press(args []string) {
	var flags flag.FlagSet
	kept := flags.Bool("kept", false, "")
	by, args := s.maintainer(&flags, args, 1)
	id := s.keptGate
	if !*kept {
		gate, _ := s.pull.Gate()
		id = gate.ID
	}
	s.ts.Check(s.repo.Press(by, id, args[0]))
}

func (s *scenario) buttons([]string) {
	gate, _ := s.pull.Gate()
	s.printLines(gate.Buttons)
}

func (s *scenario) labels([]string) { s.printLines(s.pull.Labels()) }

func (s *scenario) reactions([]string) {
	for _, c := range s.pull.Comments() {
		if c.ID == s.commentID {
			s.printLines(c.Reactions)
			return
		}
	}
	s.ts.Fatalf("the latest comment is gone")
}

func (s *scenario) replies([]string) {
	var bodies []string
	for _, c := range s.pull.Comments() {
		if c.ByApp && !isReport(c) {
			bodies = append(bodies, c.Body)
		}
	}
	s.printLines(bodies)
}

func (s *scenario) printLines(lines []string) {
	s.printf("")
	for _, line := range lines {
		s.printf("%s\n", line)
	}
}
