package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/handoff-gate/handoff/internal/discover"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/words"
	"github.com/handoff-gate/handoff/internal/workflow"
)

// WorkflowPath is the file that InitAction writes.
const WorkflowPath = ".github/workflows/handoff.yml"

const maxFileBytes = 1 << 20

var actionName = regexp.MustCompile(`^(\./[\w./-]*|[\w.-]+/[\w./-]+@[\w./+-]+)$`)

const nextSteps = `
Commit it, and open a pull request. To block merges, require the check "handoff" in a ruleset.
Plain "handoff init" adds a policy, and instructions for your agents.
`

// InitAction writes a workflow that runs the Action named by uses. It runs nothing, and replaces nothing.
func InitAction(ctx context.Context, dir, uses string, out io.Writer) error {
	if !actionName.MatchString(uses) {
		return fmt.Errorf("--uses must be OWNER/NAME@REF or a folder such as ./tools/handoff, and not %q", uses)
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(repo.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	files, read, err := committedFiles(ctx, repo)
	if err != nil {
		return err
	}
	if existing := existingWorkflow(root, files, read); existing != "" {
		_, err := fmt.Fprintf(out, "%s is already there, and was kept.\n", existing)
		return err
	}
	job, remarks, err := actionJob(discover.FindTestJob(files, read), read, uses)
	if err != nil {
		return err
	}
	text, err := workflowText(job)
	if err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(WorkflowPath), 0o755); err != nil {
		return err
	}
	if err := root.WriteFile(WorkflowPath, text, 0o644); err != nil {
		return err
	}
	fmt.Fprintf(out, "Wrote %s, which uses %s.\n", WorkflowPath, uses)
	if _, ref, _ := strings.Cut(uses, "@"); !semver.IsValid(ref) {
		remarks = append(remarks, "That is no release, so a fresh runner first builds Handoff, which takes some minutes. "+
			"docs/action.md shows how to cache it.")
	}
	for _, remark := range remarks {
		fmt.Fprintln(out, "  "+words.Printable(remark))
	}
	_, err = fmt.Fprint(out, nextSteps)
	return err
}

// committedFiles reads what is checked out, since the workflow will be committed beside it.
func committedFiles(ctx context.Context, repo *git.Repo) (files []string, read func(string) []byte, err error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if err == nil {
		files, err = repo.Files(ctx, head)
	}
	if err != nil && !errors.Is(err, git.ErrNotFound) {
		return nil, nil, err
	}
	return files, func(file string) []byte {
		content, _ := repo.ReadFile(ctx, head, file, maxFileBytes) // what cannot be read is no model
		return content
	}, nil
}

func existingWorkflow(root *os.Root, files []string, read func(string) []byte) string {
	if _, err := root.Lstat(WorkflowPath); err == nil {
		return WorkflowPath
	}
	runsHandoff := func(job workflow.Job) bool { return slices.ContainsFunc(job.Steps, workflow.Step.RunsHandoff) }
	for _, w := range workflow.LoadAll(files, read) {
		if _, err := root.Lstat(w.Path); err == nil && slices.ContainsFunc(w.Jobs, runsHandoff) {
			return w.Path
		}
	}
	return ""
}
