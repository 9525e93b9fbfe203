package brief

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

// progress is what can be seen of the work besides its handoffs.
type progress struct {
	feedback
	toDo, ci                   part
	files, issues, description []string
}

// A part is the lines of a section, and what they show to be unfinished.
type part struct {
	lines []string
	// open has a few words for the header, such as "2 failing CI checks".
	open []string
}

// readProgress never fails: what GitHub will not show costs only its own section, which says so.
func (s *state) readProgress(ctx context.Context, dir string) progress {
	description := s.pull.Description
	p := progress{toDo: s.toDo(), description: prose(description.Body, s.forms[description.URL])}
	var reads sync.WaitGroup
	reads.Go(func() { p.feedback = s.readFeedback(ctx) })
	reads.Go(func() { p.ci = s.readCI(ctx) })
	reads.Go(func() { p.files = s.readFiles(ctx, dir) })
	reads.Go(func() { p.issues = s.readIssues(ctx) })
	reads.Wait()
	return p
}

// stillOpen names all that shows the work to be unfinished, whatever its handoff says.
func (s *state) stillOpen(p progress) string {
	blockers := counted(len(s.blockers), "blocker", "")
	return strings.Join(slices.Concat(p.reviews.open, p.threads.open, p.toDo.open, p.ci.open, blockers), "; ")
}

func (s *state) toDo() part {
	all := stillToDo("in the description", s.pull.Description.Body)
	isLatest := func(c github.Comment) bool { return s.url != "" && c.URL == s.url }
	if i := slices.IndexFunc(s.conversation, isLatest); i >= 0 {
		latest := stillToDo("in the latest handoff", s.conversation[i].Body)
		all.lines = append(all.lines, latest.lines...)
		all.open = append(all.open, latest.open...)
	}
	return all
}

// prose is the start of a text, of which a handoff keeps only some fields. A block would only repeat the brief.
func prose(markdown string, form comments.Form) []string {
	if form == comments.FormBlock {
		var texts []string
		for _, p := range passages(markdown) {
			texts = append(texts, p.text)
		}
		markdown = strings.Join(texts, "\n")
	}
	return []string{excerpt(markdown, maxText)}
}

// counted is empty for none.
func counted(n int, noun, rest string) []string {
	if n == 0 {
		return nil
	}
	return []string{words.Count(n, noun) + rest}
}

// unread says why something is missing from the brief.
func unread(what string, err error) string {
	return fmt.Sprintf("%s could not be read: %s.", what, cause(err))
}

func cause(err error) string {
	switch {
	case github.Unavailable(err):
		return fmt.Sprintf("GitHub does not have it, or does not show it to you (HTTP %d)", github.Status(err))
	case github.Status(err) != 0:
		return fmt.Sprintf("GitHub answered HTTP %d", github.Status(err))
	}
	return excerpt(err.Error(), shortText)
}
