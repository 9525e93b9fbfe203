package fakehub

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"
)

// checkRunWrite is the body that creates or updates a check run.
type checkRunWrite struct {
	Name, Status, Conclusion string
	HeadSHA                  string `json:"head_sha"`
	DetailsURL               string `json:"details_url"`
	Output                   *checkOutput
	Actions                  []checkAction
}

type checkOutput struct {
	Title, Summary, Text *string
	Annotations          []Annotation
}

type checkAction struct{ Label, Description, Identifier string }

// An Annotation marks lines of a file.
type Annotation struct {
	Path, Title, Message string
	Level                string `json:"annotation_level"`
	StartLine            int    `json:"start_line"`
	EndLine              int    `json:"end_line"`
}

func readCheckRunWrite(c *call) (checkRunWrite, error) {
	var w checkRunWrite
	if err := json.Unmarshal(c.body, &w); err != nil {
		return w, err
	}
	conclusions := []string{"", "success", "failure", "neutral", "skipped", "cancelled", "timed_out", "action_required"}
	switch {
	case !slices.Contains([]string{"", "queued", "in_progress", "completed"}, w.Status):
		return w, fmt.Errorf("an App cannot set the status %q", w.Status)
	case !slices.Contains(conclusions, w.Conclusion):
		return w, fmt.Errorf("an App cannot set the conclusion %q", w.Conclusion)
	case w.Conclusion == "" && w.Status == "completed":
		return w, errors.New("a completed check run needs a conclusion")
	case w.Conclusion != "":
		w.Status = "completed"
	}
	return w, errors.Join(w.Output.validate(), validateActions(w.Actions))
}

func (o *checkOutput) validate() error {
	const limit = 65535 // bytes
	switch {
	case o == nil:
		return nil
	case o.Title == nil || o.Summary == nil:
		return errors.New("output needs a title and a summary")
	case len(*o.Summary) > limit || (o.Text != nil && len(*o.Text) > limit):
		return fmt.Errorf("summary and text hold at most %d bytes each", limit)
	case len(o.Annotations) > 50:
		return errors.New("a request holds at most 50 annotations")
	}
	for _, a := range o.Annotations {
		if err := a.validate(); err != nil {
			return err
		}
	}
	return nil
}

func (a Annotation) validate() error {
	switch {
	case a.Path == "" || a.Message == "" || a.StartLine < 1 || a.EndLine < a.StartLine:
		return errors.New("an annotation needs a path, a message and a range of lines")
	case !slices.Contains([]string{"notice", "warning", "failure"}, a.Level):
		return fmt.Errorf("unknown annotation_level %q", a.Level)
	case len(a.Message) > 64<<10 || utf8.RuneCountInString(a.Title) > 255:
		return errors.New("an annotation's message or title is too long")
	}
	return nil
}

func validateActions(actions []checkAction) error {
	if len(actions) > 3 {
		return errors.New("a check run has at most 3 actions")
	}
	fits := func(s string, limit int) bool { return s != "" && utf8.RuneCountInString(s) <= limit }
	for _, a := range actions {
		if !fits(a.Label, 20) || !fits(a.Description, 40) || !fits(a.Identifier, 20) {
			return errors.New("an action needs a label, description and identifier of at most 20, 40 and 20 characters")
		}
	}
	return nil
}

// apply changes the fields that w sets, and keeps the others.
func (w checkRunWrite) apply(run *CheckRun) {
	run.Name = cmp.Or(w.Name, run.Name)
	run.Status = cmp.Or(w.Status, run.Status)
	run.Conclusion = cmp.Or(w.Conclusion, run.Conclusion)
	run.DetailsURL = cmp.Or(w.DetailsURL, run.DetailsURL)
	if w.Status == "completed" {
		run.completed = time.Now()
	}
	if o := w.Output; o != nil {
		run.Title = *o.Title
		run.Summary = *o.Summary
		if o.Text != nil {
			run.Text = *o.Text
		}
		run.Annotations = append(run.Annotations, o.Annotations...)
	}
	if w.Actions != nil {
		run.Buttons = nil
		for _, a := range w.Actions {
			run.Buttons = append(run.Buttons, a.Identifier)
		}
	}
	run.History = append(run.History, run.CheckState)
}
