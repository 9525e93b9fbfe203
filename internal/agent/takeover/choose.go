package takeover

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/agent/transcript"
)

// The lower its rank, the sooner a session is taken over.
const (
	rankFinished = 2 // added to the two below
	rankOther    = 0
	rankOwn      = 1
	rankCurrent  = 4 // never
)

var resumeCall = regexp.MustCompile(`^(?:\S*handoff\S*resume\b|resume\b)|(?:^|[\s/;&(])handoff resume\b`)

func rank(s transcript.Session) int {
	n := rankOther
	if s.Agent == transcript.Caller() {
		n = rankOwn
	}
	switch {
	case isCurrent(s):
		return rankCurrent
	case s.State == transcript.Finished:
		return n + rankFinished
	}
	return n
}

// isCurrent reports whether s is the session that runs us, which is always the newest and unfinished.
func isCurrent(s transcript.Session) bool {
	for _, name := range []string{"CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"} {
		if id := os.Getenv(name); len(id) >= 32 && strings.Contains(filepath.Base(s.Path), id) {
			return true
		}
	}
	return s.State == transcript.Unfinished && s.Awaiting && resumeCall.MatchString(s.LastStep.Text)
}

// sessions reads the folder's transcripts, newest first, until visit returns false.
func sessions(ctx context.Context, o Options, visit func(transcript.Candidate, transcript.Session) bool) error {
	found, err := transcript.Find(o.Dir)
	if err != nil {
		return err
	}
	for _, c := range slices.DeleteFunc(found, func(c transcript.Candidate) bool { return o.Agent != "" && c.Agent != o.Agent }) {
		s, err := transcript.Walk(ctx, c.Path, func(transcript.Entry) {})
		if err != nil {
			return err
		}
		if (s.Task != "" || s.LastStep.Kind != "") && !visit(c, s) {
			break
		}
	}
	return nil
}

// choose gives a Session with no Path if there is none to take over.
func choose(ctx context.Context, o Options) (best transcript.Session, err error) {
	bestRank := rankCurrent
	err = sessions(ctx, o, func(_ transcript.Candidate, s transcript.Session) bool {
		if r := rank(s); r < bestRank {
			best, bestRank = s, r
		}
		return bestRank != rankOther
	})
	return best, err
}

func list(ctx context.Context, p *pager, o Options) error {
	var heads, tasks []string
	best, bestRank := -1, rankCurrent
	err := sessions(ctx, o, func(c transcript.Candidate, s transcript.Session) bool {
		r, state := rank(s), string(s.State)+", "+c.Updated.UTC().Format(timeLayout)
		if r < bestRank {
			best, bestRank = len(heads), r
		}
		if r == rankCurrent { // its time would change between two pages
			state = "this session"
		}
		heads = append(heads, fmt.Sprintf("%s, %s\n  %s", agentName(s.Agent), state, oneLine(s.Path)))
		tasks = append(tasks, excerpt(s.Task, 200))
		return true
	})
	if len(heads) == 0 {
		p.say("%s", noTranscript(o))
		return err
	}
	p.say("# Transcripts for %s\n\nNewest first. `handoff resume` picks the one marked *; choose another with --transcript FILE.\n%s", oneLine(o.Dir), dataNotice)
	for i, head := range heads {
		mark := "- "
		if i == best {
			mark = "* "
		}
		p.quote("\n"+mark+head, tasks[i])
	}
	return err
}

func noTranscript(o Options) string {
	whose := "Claude Code or Codex"
	if o.Agent != "" {
		whose = agentName(o.Agent)
	}
	return fmt.Sprintf("No transcript of earlier %s work was found for %s.\nName one with --transcript FILE, or set CLAUDE_CONFIG_DIR or CODEX_HOME if you keep them elsewhere.", whose, oneLine(o.Dir))
}

func agentName(agent string) string {
	if agent == transcript.Claude {
		return "Claude Code"
	}
	return "Codex"
}
