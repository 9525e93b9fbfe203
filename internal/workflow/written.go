package workflow

import (
	"fmt"
	"maps"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// Written is a job as its file has it, for a copy in another workflow. It has no matrix and no inputs:
// their values stand in their places. The workflow's own variables and defaults are part of it.
type Written struct {
	RunsOn    yaml.Node            `yaml:"runs-on"`
	Container yaml.Node            `yaml:"container,omitempty"`
	Services  yaml.Node            `yaml:"services,omitempty"`
	Defaults  yaml.Node            `yaml:"defaults,omitempty"`
	Env       map[string]yaml.Node `yaml:"env,omitempty"`
	Steps     []WrittenStep        `yaml:"steps"`
}

// A WrittenStep has the keys in their usual order.
type WrittenStep struct {
	Name            string               `yaml:"name,omitempty"`
	ID              string               `yaml:"id,omitempty"`
	If              string               `yaml:"if,omitempty"`
	Uses            yaml.Node            `yaml:"uses,omitempty"`
	With            map[string]yaml.Node `yaml:"with,omitempty"`
	Run             string               `yaml:"run,omitempty"`
	Shell           string               `yaml:"shell,omitempty"`
	Dir             string               `yaml:"working-directory,omitempty"`
	Env             map[string]yaml.Node `yaml:"env,omitempty"`
	ContinueOnError yaml.Node            `yaml:"continue-on-error,omitempty"`
}

// Written reads the job again. Its steps are at their Index.
func (j Job) Written(read func(file string) []byte) (Written, error) {
	file := j.Files[len(j.Files)-1]
	root, err := parseYAML(read(file))
	if err != nil {
		return Written{}, fmt.Errorf("%s: %w", file, err)
	}
	var workflow struct {
		Env      map[string]yaml.Node
		Defaults yaml.Node
		Jobs     map[string]yaml.Node
	}
	j.given.fillNode(root)
	var job Written
	err = root.Decode(&workflow)
	if node := workflow.Jobs[j.key]; err == nil {
		err = node.Decode(&job)
	}
	if err != nil {
		return Written{}, fmt.Errorf("%s: %w", file, err)
	}
	if workflow.Env != nil {
		maps.Copy(workflow.Env, job.Env)
		job.Env = workflow.Env
	}
	if job.Defaults.IsZero() {
		job.Defaults = workflow.Defaults
	}
	for i, step := range job.Steps {
		if !HasExpression(step.If) {
			job.Steps[i].If = j.given.withLiterals(step.If)
		}
	}
	return job, nil
}

// fillNode also drops the comments on lines of their own. One after a value may give a pinned action's version.
func (s scope) fillNode(node *yaml.Node) {
	node.HeadComment = ""
	node.FootComment = ""
	for _, child := range node.Content {
		s.fillNode(child)
	}
	if node.Kind != yaml.ScalarNode || !HasExpression(node.Value) {
		return
	}
	node.Value = placeholder.ReplaceAllStringFunc(s.fill(node.Value), s.withLiterals)
	// Any other text stays one, so that 3.10 does not become 3.1.
	if node.Value == "true" || node.Value == "false" {
		node.Tag = "!!bool"
		node.Style = 0
	}
}

var givenName = regexp.MustCompile(`(?i)(^|[^\w.'-])((?:matrix|inputs)(?:\.[\w-]+)+)`)

// withLiterals puts the values into an expression that also needs something unknown.
func (s scope) withLiterals(expression string) string {
	return givenName.ReplaceAllStringFunc(expression, func(found string) string {
		m := givenName.FindStringSubmatch(found)
		value := s[strings.ToLower(m[2])]
		if value == "true" || value == "false" {
			return m[1] + value
		}
		return m[1] + "'" + strings.ReplaceAll(value, "'", "''") + "'"
	})
}

// NeedsSecret reports whether a part of a workflow reads a secret.
func NeedsSecret(part any) bool {
	text, _ := yaml.Marshal(part) // it was read from YAML
	return usesSecret(string(text))
}
