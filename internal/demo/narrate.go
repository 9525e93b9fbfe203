package demo

import (
	"context"
	"fmt"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// show has a change judged, and prints the check runs as GitHub has them.
func (s *story) show(ctx context.Context, repo *fakehub.Repo, pull *fakehub.Pull, c change) (*fakehub.Pull, error) {
	pull, err := s.judge(ctx, repo, pull, c)
	if err != nil {
		return nil, err
	}
	gate, _ := pull.Gate()
	s.say("\n  The checks on pull request #%d, at commit %.7s:", pull.Number, gate.HeadSHA)
	if tests, exists := pull.CheckRun(testsRun); exists {
		s.say("  %s %-16s %s", mark(tests.Passes()), tests.Name, tests.Title)
	}
	s.say("  %s %-16s %s", mark(gate.Passes()), gate.Name, gate.Title)
	if pull.CanMerge() {
		s.say("  The merge is allowed.")
	} else {
		s.say("  The merge is blocked, for this reason:")
		s.quote(findingsIn(gate.Summary))
	}
	return pull, nil
}

// findingsIn turns the Markdown of a gate's summary into plain text, up to its folded parts.
func findingsIn(summary string) string {
	unfolded, _, _ := strings.Cut(summary, "<details")
	source := []byte(unfolded)
	var plain strings.Builder
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.CodeSpan:
			plain.WriteString("`")
		case *ast.Text:
			if entering {
				plain.Write(node.Value(source))
			} else if node.SoftLineBreak() {
				plain.WriteString("\n")
			}
		case *ast.FencedCodeBlock:
			if entering {
				plain.WriteString(indent("    ", string(node.Lines().Value(source))) + "\n")
			}
		case *ast.Paragraph, *ast.Heading:
			if !entering {
				plain.WriteString("\n\n")
			}
		}
		return ast.WalkContinue, nil
	})
	return strings.TrimSpace(plain.String())
}

func indent(prefix, lines string) (indented string) {
	for line := range strings.Lines(lines) {
		indented += strings.TrimRight(prefix+line, " \n") + "\n"
	}
	return indented
}

func mark(good bool) string {
	if good {
		return "✓"
	}
	return "✗"
}

func (s *story) say(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

func (s *story) heading(title string) { s.say("\n%s\n%s", title, strings.Repeat("─", len(title))) }

func (s *story) quote(lines string) {
	fmt.Fprint(s.out, "\n", indent("    │ ", strings.TrimSpace(lines)))
}
