package enroll

import (
	_ "embed"

	"github.com/goccy/go-yaml"

	"github.com/handoff-gate/handoff/internal/github"
)

// app.yml is a copy of the one at the root, which embed cannot reach.
//
//go:embed app.yml
var manifestYAML []byte

// Grants are the permissions and events that the manifest asks for.
func Grants() (github.Grants, error) {
	var manifest struct {
		Permissions map[string]string `yaml:"default_permissions"`
		Events      []string          `yaml:"default_events"`
	}
	err := yaml.Unmarshal(manifestYAML, &manifest)
	return github.Grants(manifest), err
}
