package takeover

import (
	"context"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/agent/transcript"
)

// A rank orders the sessions to take over. The lowest is chosen.
type rank int

const (
	otherAgentUnfinished rank = iota
	sameAgentUnfinished
	otherAgentFinished
	sameAgentFinished
	currentSession // never chosen
)

func rankOf(s transcript.Session) rank {
	sameAgent := s.Agent == transcript.CallingAgent()
	switch {
	case s.IsCaller("resume"):
		return currentSession
	case s.State == transcript.Finished && sameAgent:
		return sameAgentFinished
	case s.State == transcript.Finished:
		return otherAgentFinished
	case sameAgent:
		return sameAgentUnfinished
	}
	return otherAgentUnfinished
}

// eachSession reads the folder's transcripts, newest first, until visit returns false.
func eachSession(ctx context.Context, o Options, visit func(transcript.Candidate, transcript.Session) bool) error {
	found, err := transcript.Find(o.Dir)
	if err != nil {
		return err
	}
	for _, c := range found {
		if o.Agent != "" && c.Agent != o.Agent {
			continue
		}
		s, err := transcript.Read(ctx, c.Path)
		if err != nil {
			return err
		}
		isEmpty := s.Task == "" && s.LastStep.Kind == ""
		if !isEmpty && !visit(c, s) {
			break
		}
	}
	return nil
}

// choose gives a Session with no Path if there is none to take over.
func choose(ctx context.Context, o Options) (best transcript.Session, err error) {
	bestRank := currentSession
	err = eachSession(ctx, o, func(_ transcript.Candidate, s transcript.Session) bool {
		if r := rankOf(s); r < bestRank {
			best = s
			bestRank = r
		}
		return bestRank != otherAgentUnfinished
	})
	return best, err
}

func printList(ctx context.Context, p *pager, o Options) error {
	var headings, tasks []string
	var ranks []rank
	err := eachSession(ctx, o, func(c transcript.Candidate, s transcript.Session) bool {
		state := string(s.State) + ", " + c.Updated.UTC().Format(timeLayout)
		if s.IsCaller("resume") { // its time would change between two pages
			state = "this session"
		}
		headings = append(headings, fmt.Sprintf("%s, %s\n  %s", agentName(s.Agent), state, oneLine(s.Path)))
		tasks = append(tasks, excerpt(s.Task, 200))
		ranks = append(ranks, rankOf(s))
		return true
	})
	if len(headings) == 0 {
		p.printf("%s", noTranscript(o))
		return err
	}
	p.printf("# Transcripts for %s\n", oneLine(o.Dir))
	p.printf("The newest is first. `handoff resume` picks the one marked *. To choose another, use --transcript FILE.")
	p.printf("%s", dataNotice)
	best := slices.Index(ranks, slices.Min(ranks))
	for i, heading := range headings {
		bullet := "- "
		if i == best && ranks[i] != currentSession {
			bullet = "* "
		}
		p.quote("\n"+bullet+heading, tasks[i])
	}
	return err
}

func noTranscript(o Options) string {
	whose := "Claude Code or Codex"
	if o.Agent != "" {
		whose = agentName(o.Agent)
	}
	return fmt.Sprintf("No transcript of earlier %s work was found for %s.\nName one with --transcript FILE, "+
		"or set CLAUDE_CONFIG_DIR or CODEX_HOME if your transcripts are in another place.", whose, oneLine(o.Dir))
}

func agentName(agent string) string {
	if agent == transcript.Claude {
		return "Claude Code"
	}
	return "Codex"
}
