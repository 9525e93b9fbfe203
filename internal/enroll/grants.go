package enroll

import (
	"github.com/goccy/go-yaml"

	"github.com/handoff-gate/handoff/internal/github"
)

// Grants are the permissions and events that the manifest asks for.
func Grants() (github.Grants, error) {
	var manifest struct {
		Permissions map[string]string `yaml:"default_permissions"`
		Events      []string          `yaml:"default_events"`
	}
	text, err := files.ReadFile("app.yml")
	if err == nil {
		err = yaml.Unmarshal(text, &manifest)
	}
	return github.Grants(manifest), err
}
