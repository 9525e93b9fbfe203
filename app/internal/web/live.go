package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/digest"
)

// A liveLog is some output of a running step, with the step's state.
type liveLog struct {
	logHead
	ID string `json:"id"`
	// Check identifies the step's row in the table of checks. It is empty for a retry, or a run on the base.
	Check string `json:"check"`
	// Start is set if Spans replace all that was shown under the ID, and Redraw if they replace its unfinished line.
	Start  bool   `json:"start"`
	Redraw bool   `json:"redraw"`
	Spans  []span `json:"spans"`
}

func checkID(script, dir string) string { return digest.Of(script, dir) }

// A terminal keeps what one piece of a log means for the next.
type terminal struct {
	pen
	// returned is set after a carriage return, when more text replaces the line.
	returned bool
	ended    bool
}

// terminals has one for each log, by its ID.
type terminals map[string]*terminal

func (all terminals) paint(piece store.LogPiece) *liveLog {
	log := &liveLog{
		logHead: headOf(piece.Script, piece.Dir, piece.Purpose, piece.End),
		ID:      fmt.Sprintf("live-%d-%d", piece.Job, piece.Step),
	}
	if piece.Purpose == "" {
		log.Check = checkID(piece.Script, piece.Dir)
	}
	log.Start = (piece.Text == "" && piece.End == nil) || all[log.ID] == nil
	if log.Start {
		all[log.ID] = &terminal{}
	}
	t := all[log.ID]
	t.ended = piece.End != nil
	log.Redraw = t.redraws(piece.Text)
	log.Spans = t.paint(piece.Text)
	return log
}

// redraws reports whether a piece writes over the line that the last one left unfinished.
func (t *terminal) redraws(piece string) bool {
	text := escapeCode.ReplaceAllString(piece, "")
	if t.returned {
		text = "\r" + text
	}
	t.returned = strings.HasSuffix(text, "\r")
	first, _, _ := strings.Cut(text, "\n")
	return strings.Contains(strings.TrimRight(first, "\r"), "\r")
}

func (all terminals) anyRunning() bool {
	for _, t := range all {
		if !t.ended {
			return true
		}
	}
	return false
}

// joinPieces joins pieces into one log for each step.
func joinPieces(pieces []store.LogPiece) (logs []*liveLog) {
	painter := terminals{}
	for _, piece := range pieces {
		log := painter.paint(piece)
		if log.Start {
			logs = append(logs, log)
			continue
		}
		last := logs[len(logs)-1]
		if log.Redraw {
			last.Spans = withoutLastLine(last.Spans)
		}
		last.logHead = log.logHead
		last.Spans = append(last.Spans, log.Spans...)
	}
	return logs
}

func withoutLastLine(spans []span) []span {
	for i, last := range slices.Backward(spans) {
		if end := strings.LastIndexByte(last.Text, '\n'); end >= 0 {
			return append(spans[:i], span{last.Class, last.Text[:end+1]})
		}
	}
	return nil
}

// LiveCheck gives the state of a check that the verdict still awaits. Its own run may have ended already.
func (p pullView) LiveCheck(i int) *liveLog {
	check := p.Verdict.Checks[i]
	if !p.Running() || check.Observed != "" || check.CI != "" {
		return nil
	}
	found := &liveLog{logHead: headOf(check.Run, check.Dir, "", nil), Check: checkID(check.Run, check.Dir)}
	for _, log := range p.Live {
		if log.Check == found.Check {
			found = log
		}
	}
	return found
}

// NoLog is the empty log that the page's script copies for each step.
func (pullView) NoLog() liveLog { return liveLog{} }
