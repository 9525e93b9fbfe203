// Package workflow reads GitHub Actions workflows, and works out the jobs that they run for a pull request.
// It runs nothing.
package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
	"gopkg.in/yaml.v3"
)

const (
	maxBytes = 512 << 10
	// maxNodes bounds a file's size once its aliases are expanded.
	maxNodes = 100_000
	// maxJobs is GitHub's limit for one matrix. Here it applies to a whole workflow.
	maxJobs = 256
	// maxCallDepth bounds the chain of reusable workflows.
	maxCallDepth = 4
	// maxWorkflows bounds the files that are read.
	maxWorkflows = 100
)

// A Workflow is one file of .github/workflows.
type Workflow struct {
	Path string
	// Jobs has one entry for each combination of a matrix, in the file's order.
	// It leaves out the jobs and steps that never run for a pull request.
	Jobs []Job

	events []*actionlint.WebhookEvent
	// written holds each job's name as the file has it, whether or not the job runs for a pull request.
	written []string
}

// MayShow reports whether one of the workflow's check runs could have this name, whatever starts the workflow.
func (w Workflow) MayShow(name string) bool {
	return slices.ContainsFunc(w.written, func(written string) bool {
		// A matrix or a called workflow adds to the name.
		fixed, _, isComputed := strings.Cut(written, "${{")
		rest, starts := strings.CutPrefix(name, strings.TrimSpace(fixed))
		return starts && (isComputed || rest == "" || strings.HasPrefix(rest, " (") || strings.HasPrefix(rest, " / "))
	})
}

// A Job is what GitHub shows as one check run.
type Job struct {
	// ID is the job's key, after that of the job which calls its workflow.
	ID string
	// Name is the check run's name. It is empty if that depends on something that is only known when the job runs.
	Name string
	// Variant holds the matrix values that are not just a platform or the version of a toolchain.
	Variant string
	// OS is "Linux", "macOS" or "Windows", or empty if the runner's label does not say.
	OS string
	// Files are the workflows that define the job.
	Files []string
	// Needs holds the keys of the jobs that must end before it starts.
	Needs []string
	// Deploys is set for a job with an `environment`.
	Deploys bool
	// HasServices is set for a job with service containers, or a container of its own.
	HasServices bool
	// HasPermissions is set if it asks for more than to read the contents.
	HasPermissions bool
	Steps          []Step

	// key is its name in the last of Files, and given holds its values of the matrix and the inputs.
	key   string
	given scope
}

// A Step has either Run or Uses. Its texts have their expressions replaced, as far as those are known.
type Step struct {
	// Index counts from 0, and includes the steps that are left out.
	Index int
	Name  string
	Run   string
	// Dir is relative to the workspace, and "." for the workspace itself.
	Dir string
	// Shell is empty for the runner's default.
	Shell string
	Uses  string
	// With has its keys in lower case.
	With map[string]string
	// Env holds the variables whose values are known, the job's and the workflow's included.
	Env map[string]string
	// NeedsSecret is set if a secret reaches the step.
	NeedsSecret bool
	// MaySkip is set if it is not known whether the step runs, and MayFail if its failure does not fail the job.
	MaySkip, MayFail bool
}

// RunsHandoff reports whether the step is Handoff's Action, from any owner's copy.
func (s Step) RunsHandoff() bool {
	action, _, _ := strings.Cut(s.Uses, "@")
	return strings.EqualFold(path.Base(action), "handoff")
}

// IsWorkflow reports whether GitHub Actions reads the file as a workflow.
func IsWorkflow(file string) bool {
	ext := path.Ext(file)
	return path.Dir(file) == ".github/workflows" && (ext == ".yml" || ext == ".yaml")
}

// Load reads a workflow, and the repository's reusable workflows that it calls. read returns nil for a missing file.
func Load(file string, read func(file string) []byte) (Workflow, error) {
	tree, err := parse(read(file))
	if err != nil {
		return Workflow{}, fmt.Errorf("%s: %w", file, err)
	}
	w := Workflow{Path: file}
	for _, event := range tree.On {
		if hook, ok := event.(*actionlint.WebhookEvent); ok {
			w.events = append(w.events, hook)
		}
	}
	for _, job := range tree.Jobs {
		w.written = append(w.written, cmp.Or(text(job.Name), text(job.ID)))
	}
	e := expander{read: read, event: w.eventName()}
	e.expand(tree, caller{files: []string{file}})
	w.Jobs = e.jobs
	return w, nil
}

// LoadAll reads the workflows among a commit's files. It leaves out those that GitHub could not run either.
func LoadAll(files []string, read func(file string) []byte) (workflows []Workflow) {
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !IsWorkflow(file) })
	for _, file := range files[:min(len(files), maxWorkflows)] {
		if w, err := Load(file, read); err == nil {
			workflows = append(workflows, w)
		}
	}
	return workflows
}

// Parse is Load for one file on its own.
func Parse(file string, content []byte) (Workflow, error) {
	return Load(file, func(name string) []byte {
		if name != file {
			return nil
		}
		return content
	})
}

// parseYAML gives a tree with no aliases.
func parseYAML(content []byte) (*yaml.Node, error) {
	if len(content) > maxBytes {
		return nil, errors.New("it is over the limit of 512 KiB")
	}
	root := yaml.Node{Kind: yaml.MappingNode} // for an empty file
	if err := yaml.Unmarshal(content, &root); err != nil {
		return nil, err
	}
	if budget := maxNodes; !expandAliases(&root, &budget) {
		return nil, errors.New("its aliases make it too large")
	}
	return &root, nil
}

// parse accepts a workflow with mistakes, since GitHub may know a key that actionlint does not.
func parse(content []byte) (*actionlint.Workflow, error) {
	root, err := parseYAML(content)
	if err != nil {
		return nil, err
	}
	if content, err = yaml.Marshal(root); err != nil {
		return nil, err
	}
	tree, _ := actionlint.Parse(content)
	if tree == nil || len(tree.Jobs) == 0 {
		return nil, errors.New("it has no jobs")
	}
	return tree, nil
}

// expandAliases does what GitHub does, and this version of actionlint does not.
// It takes one from the budget for each node, and reports false if that runs out.
func expandAliases(node *yaml.Node, budget *int) bool {
	*budget--
	node.Anchor = ""
	for i, child := range node.Content {
		node.Content[i] = cmp.Or(child.Alias, child)
		if *budget < 0 || !expandAliases(node.Content[i], budget) {
			return false
		}
	}
	return true
}

func text(s *actionlint.String) string {
	if s == nil {
		return ""
	}
	return s.Value
}
