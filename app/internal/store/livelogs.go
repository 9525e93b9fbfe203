package store

import (
	"context"

	"github.com/handoff-gate/handoff/checks"
)

// A LogPiece is some of a running step's output, with secrets removed.
type LogPiece struct {
	// Job and Step identify the log that it continues. Position counts the job's pieces from 1.
	Job      int64 `json:"-"`
	Position int64 `json:"-"`
	Step     int   `json:"step"`
	// Script and Dir are the step's. Purpose says why it runs, and is empty for a first try at the head.
	Script  string `json:"script"`
	Dir     string `json:"dir,omitempty"`
	Purpose string `json:"purpose,omitempty"`
	// Text is empty in a step's first piece and in its last, which has End.
	Text string   `json:"text"`
	End  *StepEnd `json:"end,omitempty"`
}

// A StepEnd says how a step ended.
type StepEnd struct {
	Passed bool `json:"passed"`
	// NotRun is set if the command was never started.
	NotRun   bool    `json:"not_run,omitempty"`
	TimedOut bool    `json:"timed_out,omitempty"`
	ExitCode int     `json:"exit_code"`
	Seconds  float64 `json:"seconds"`
}

// EndOf leaves out of a result all that may hold a secret.
func EndOf(result checks.Result) *StepEnd {
	return &StepEnd{
		Passed: result.Passed(), NotRun: result.Trouble != "" || result.Unready != "" || result.NoImage != "",
		TimedOut: result.TimedOut, ExitCode: result.ExitCode, Seconds: result.Seconds,
	}
}

// LiveLogs holds the output of runs until their verdict holds it.
type LiveLogs struct{ conn }

// Start deletes what an interrupted try of the job wrote, and returns the function that adds a piece.
// Errors are ignored, because a lost piece changes no verdict.
func (t LiveLogs) Start(ctx context.Context, key Key, job int64) func(LogPiece) {
	// Positions go on from the old ones, which a browser may have seen.
	old, _ := list(ctx, t.conn, "delete an old log", column[int64],
		`DELETE FROM live_logs WHERE `+thisPull+` AND job = $4 RETURNING position`, key.args(job)...)
	var position int64
	for _, used := range old {
		position = max(position, used)
	}
	return func(piece LogPiece) {
		position++
		_ = t.exec(ctx, "store a piece of a log",
			`INSERT INTO live_logs (`+keyColumns+`, job, position, piece) VALUES ($1, $2, $3, $4, $5, $6)`,
			key.args(job, position, asJSON{piece})...)
	}
}

// After returns the pieces of a pull request's runs that follow each job's position in seen, oldest first.
func (t LiveLogs) After(ctx context.Context, key Key, seen map[int64]int64) ([]LogPiece, error) {
	runs, err := Runs(t).List(ctx, key)
	if err != nil {
		return nil, err
	}
	fields := func(p *LogPiece) []any { return []any{&p.Job, &p.Position, asJSON{p}} }
	var all []LogPiece
	for _, run := range runs {
		pieces, err := list(ctx, t.conn, "read a live log", fields,
			`SELECT job, position, piece FROM live_logs WHERE `+thisPull+` AND job = $4 AND position > $5 ORDER BY position`,
			key.args(run.Job, seen[run.Job])...)
		if err != nil {
			return nil, err
		}
		all = append(all, pieces...)
	}
	return all, nil
}

// Delete deletes all of a pull request's pieces.
func (t LiveLogs) Delete(ctx context.Context, key Key) error {
	return t.exec(ctx, "delete the live logs", `DELETE FROM live_logs WHERE `+thisPull, key.args()...)
}
