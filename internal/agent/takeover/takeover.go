// Package takeover tells an agent what another one left half done in a folder.
package takeover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/agent/transcript"
)

// Options say what to print.
type Options struct {
	Dir        string
	List, Full bool
	Transcript string // a file to read in place of the one that we would pick
	Agent      string // whose transcripts to choose from
	Page       int    // 0 means the first
	SHA256     string // from an earlier page
	Draft      string // the handoff that a hook saved for the branch, if any
}

// Run prints one page of the brief, or nothing if it gives an error.
func Run(ctx context.Context, out io.Writer, o Options) error {
	o, err := o.normalize()
	if err != nil {
		return err
	}
	p := newPager(o.Page)
	if o.List {
		err = printList(ctx, p, o)
	} else {
		o.Transcript, err = printBrief(ctx, p, o)
	}
	if err != nil {
		return err
	}
	sum := p.sum()
	switch {
	case o.SHA256 != "" && o.SHA256 != sum:
		return fmt.Errorf("page %d refused: the transcript or the working tree has changed since that sha256 was "+
			"printed; start again with: %s", o.Page, o.command())
	case o.Page > p.pages():
		return fmt.Errorf("there is no page %d: the last is page %d", o.Page, p.pages())
	case o.Page > 1 && o.SHA256 == "":
		return fmt.Errorf("page %d needs --sha256, which page 1 prints", o.Page)
	}
	text := p.kept.String()
	if p.pages() > 1 || o.SHA256 != "" {
		next := "This is the last page."
		if o.Page < p.pages() {
			next = fmt.Sprintf("Next page: %s --page %d --sha256 %s", o.command(), o.Page+1, sum)
		}
		if o.Page > 1 {
			text = dataNotice + "\n\n" + text
		}
		text = fmt.Sprintf("Page %d of %d, sha256 %s\n\n%s\n%s\n", o.Page, p.pages(), sum, text, next)
	}
	_, err = io.WriteString(out, text)
	return err
}

// normalize validates the options and fills in their defaults.
func (o Options) normalize() (_ Options, err error) {
	o.Page = cmp.Or(o.Page, 1)
	o.SHA256 = strings.ToLower(strings.TrimSpace(o.SHA256))
	switch strings.ReplaceAll(strings.ToLower(o.Agent), " ", "-") {
	case "":
	case "claude", transcript.Claude:
		o.Agent = transcript.Claude
	case transcript.Codex:
		o.Agent = transcript.Codex
	default:
		return o, fmt.Errorf("unknown agent %q: use %s or %s", o.Agent, transcript.Claude, transcript.Codex)
	}
	if o.Transcript == "auto" {
		o.Transcript = ""
	}
	switch {
	case o.Page < 1:
		return o, errors.New("--page must be 1 or more")
	case o.SHA256 != "" && (len(o.SHA256) != 64 || strings.Trim(o.SHA256, "0123456789abcdef") != ""):
		return o, errors.New("--sha256 must be the 64 hexadecimal digits that page 1 prints")
	case o.List && (o.Full || o.Transcript != ""):
		return o, errors.New("--list cannot be combined with --full or --transcript")
	}
	o.Dir, err = filepath.Abs(o.Dir)
	if o.Transcript != "" && !filepath.IsAbs(o.Transcript) {
		o.Transcript = filepath.Join(o.Dir, o.Transcript)
	}
	return o, err
}

// command is the command line for page 1. It names the transcript, so that a newer one cannot replace it.
func (o Options) command() string {
	line := "handoff resume"
	if o.List {
		line += " --list"
	}
	if o.Full {
		line += " --full"
	}
	if o.Transcript != "" {
		quoted, _ := syntax.Quote(o.Transcript, syntax.LangBash) // no path has a NUL
		line += " --transcript " + quoted
	} else if o.Agent != "" {
		line += " --agent " + o.Agent
	}
	return line
}

// printBrief writes the whole brief, and gives the path of its transcript.
func printBrief(ctx context.Context, p *pager, o Options) (path string, err error) {
	var s transcript.Session
	if o.Transcript != "" {
		s, err = transcript.Read(ctx, o.Transcript)
	} else {
		s, err = choose(ctx, o)
	}
	if err != nil {
		return "", err
	}
	if s.Path == "" {
		heading := "Nothing to take over"
		if o.Draft != "" {
			heading = "Only a draft to take over"
		}
		p.printf("# %s\n\n%s\n\n%s", heading, noTranscript(o), dataNotice)
		printDraft(p, o.Draft)
		return "", printGit(ctx, p, o.Dir)
	}
	p.addToHash(s.SHA256)
	printSummary(p, s, o.Full)
	printDraft(p, o.Draft)
	if err := printGit(ctx, p, o.Dir); err != nil || !o.Full {
		return s.Path, err
	}
	p.printf("\n## Whole transcript")
	_, err = transcript.Walk(ctx, s.Path, func(e transcript.Entry) { p.quote("\n"+entryHeading(e), e.Text) })
	return s.Path, err
}

func printDraft(p *pager, draft string) {
	if draft != "" {
		p.quote("\n## The draft handoff that a hook saved\n\nNothing in it is verified.", excerpt(draft, longText))
	}
}
