package python

import (
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

type poetryGroup struct{ Dependencies map[string]any }

type pyproject struct {
	Project *struct {
		Dependencies, Dynamic []string
		Extras                map[string]any `toml:"optional-dependencies"`
		Python                string         `toml:"requires-python"`
	}
	Build  struct{ Requires []string } `toml:"build-system"`
	Groups map[string][]any            `toml:"dependency-groups"`
	Tool   struct {
		Poetry *struct {
			Dependencies map[string]any
			Dev          map[string]any `toml:"dev-dependencies"`
			Group        map[string]poetryGroup
		}
		UV struct {
			Dev       []string `toml:"dev-dependencies"`
			Required  string   `toml:"required-version"`
			Workspace struct{ Members []string }
		}
	}
}

// parsePyproject returns as much as it can read. The check itself reports a broken manifest.
func parsePyproject(text []byte) (p pyproject) {
	_ = toml.Unmarshal(text, &p)
	return p
}

func (p pyproject) hasDependencies() bool {
	if p.Tool.Poetry != nil {
		for name := range p.Tool.Poetry.Dependencies {
			if name != "python" {
				return true
			}
		}
	}
	return p.Project != nil && (len(p.Project.Dependencies) > 0 || slices.Contains(p.Project.Dynamic, "dependencies"))
}

func (p pyproject) requiredPython() (versions string) {
	if p.Project != nil {
		versions = p.Project.Python
	}
	if versions == "" && p.Tool.Poetry != nil {
		versions, _ = p.Tool.Poetry.Dependencies["python"].(string)
	}
	return versions
}

func (p pyproject) testExtras() []string {
	if p.Project == nil {
		return nil
	}
	return testGroups(p.Project.Extras)
}

// testRequirements lists what the test groups hold.
func (p pyproject) testRequirements() []string {
	names := slices.Clone(p.Tool.UV.Dev)
	for _, group := range testGroups(p.Groups) {
		names = append(names, p.group(group, 0)...)
	}
	if poetry := p.Tool.Poetry; poetry != nil {
		names = append(names, slices.Sorted(maps.Keys(poetry.Dev))...)
		for _, group := range testGroups(poetry.Group) {
			names = append(names, slices.Sorted(maps.Keys(poetry.Group[group].Dependencies))...)
		}
	}
	return names
}

// group lists what a dependency group holds, with the groups that it includes.
func (p pyproject) group(name string, depth int) []string {
	// Groups may include each other, many times over.
	const maxDepth, maxItems = 3, 30
	requirements := onlyStrings(p.Groups[name])
	for _, item := range p.Groups[name] {
		table, _ := item.(map[string]any)
		if included, ok := table["include-group"].(string); ok && depth < maxDepth && len(p.Groups[name]) < maxItems {
			requirements = append(requirements, p.group(included, depth+1)...)
		}
	}
	return requirements
}

// requiredUV is a version specifier, or empty for any version.
func (p pyproject) requiredUV() string {
	for _, specifier := range []string{p.Tool.UV.Required, "==" + p.Tool.UV.Required} {
		if packageName("uv"+specifier) == "uv" {
			return specifier
		}
	}
	return ""
}

// testGroups lists the groups that checks are likely to need.
func testGroups[T any](groups map[string]T) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), func(name string) bool { return !isTestGroup(name) })
}

func isTestGroup(name string) bool {
	return lang.OneOf(name, "test tests testing dev develop development lint typing")
}

func onlyStrings(items []any) (list []string) {
	for _, item := range items {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}
