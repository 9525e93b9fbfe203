package github

import (
	"cmp"
	"context"
	"fmt"

	gh "github.com/google/go-github/v66/github"
)

// The conclusions that the App gives.
const (
	// InProgress stands for no conclusion yet.
	InProgress     = ""
	Success        = "success"
	Failure        = "failure"
	ActionRequired = "action_required"
	Neutral        = "neutral"
	Cancelled      = "cancelled"
)

// AllowsMerge reports whether GitHub lets a merge through when a required check has this conclusion.
func AllowsMerge(conclusion string) bool { return conclusion == Success || conclusion == Neutral }

// A CheckRun is what a check run shows.
type CheckRun struct {
	Name       string `json:"name"`
	Conclusion string `json:"conclusion,omitempty"`
	Title      string `json:"title"`
	Summary    string `json:"summary"`
	Text       string `json:"text,omitempty"`
	// DetailsURL is where its Details link leads.
	DetailsURL string `json:"details_url,omitempty"`
	// Annotations add up over a run's updates, so give them only with its conclusion.
	Annotations []Annotation `json:"annotations,omitempty"`
	// Buttons are three at most, and show once the run has concluded.
	Buttons []Button `json:"buttons,omitempty"`
}

// A Button is an action on a check run. ID comes back in the webhook.
type Button struct {
	ID          string `json:"id"`
	Label       string `json:"label"`
	Description string `json:"description"`
}

// MaxAnnotations is how many one request may carry.
const MaxAnnotations = 50

// The levels of an annotation that marks no failure.
const (
	LevelWarning = "warning"
	LevelNotice  = "notice"
)

// An Annotation marks a line of a file.
type Annotation struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Title   string `json:"title"`
	Message string `json:"message"`
	// Level is empty for a failure.
	Level string `json:"level,omitempty"`
}

// CreateCheckRun starts a check run on a commit, and returns its id.
func (c *Client) CreateCheckRun(ctx context.Context, commit string, run CheckRun) (int64, error) {
	created, _, err := c.api.Checks.CreateCheckRun(ctx, c.repo.Owner, c.repo.Name, gh.CreateCheckRunOptions{
		Name:       run.Name,
		HeadSHA:    commit,
		Status:     run.status(),
		Conclusion: optional(run.Conclusion),
		Output:     run.output(),
		Actions:    run.actions(),
		DetailsURL: optional(run.DetailsURL),
	})
	if err != nil {
		return 0, fmt.Errorf("create the check run %q: %w", run.Name, err)
	}
	return created.GetID(), nil
}

// UpdateCheckRun changes a check run. One that has completed cannot be reopened.
func (c *Client) UpdateCheckRun(ctx context.Context, id int64, run CheckRun) error {
	_, _, err := c.api.Checks.UpdateCheckRun(ctx, c.repo.Owner, c.repo.Name, id, gh.UpdateCheckRunOptions{
		Name:       run.Name,
		Status:     run.status(),
		Conclusion: optional(run.Conclusion),
		Output:     run.output(),
		Actions:    run.actions(),
		DetailsURL: optional(run.DetailsURL),
	})
	if err != nil {
		return fmt.Errorf("update the check run %q: %w", run.Name, err)
	}
	return nil
}

func (r CheckRun) status() *string {
	if r.Conclusion == InProgress {
		return gh.String("in_progress")
	}
	return gh.String("completed")
}

func (r CheckRun) output() *gh.CheckRunOutput {
	output := &gh.CheckRunOutput{Title: &r.Title, Summary: &r.Summary, Text: optional(r.Text)}
	for _, a := range r.Annotations {
		output.Annotations = append(output.Annotations, &gh.CheckRunAnnotation{
			Path:            &a.Path,
			StartLine:       &a.Line,
			EndLine:         &a.Line,
			AnnotationLevel: gh.String(cmp.Or(a.Level, "failure")),
			Title:           &a.Title,
			Message:         &a.Message,
		})
	}
	return output
}

func (r CheckRun) actions() (actions []*gh.CheckRunAction) {
	for _, b := range r.Buttons {
		actions = append(actions, &gh.CheckRunAction{Identifier: b.ID, Label: b.Label, Description: b.Description})
	}
	return actions
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
