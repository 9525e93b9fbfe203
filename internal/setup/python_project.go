package setup

import (
	"maps"
	"slices"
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
			Workspace struct{ Members []string }
		}
	}
}

func (p pyproject) testExtras() []string {
	if p.Project == nil {
		return nil
	}
	return forTests(p.Project.Extras)
}

// testRequirements lists what the test groups hold.
func (p pyproject) testRequirements() []string {
	names := slices.Clone(p.Tool.UV.Dev)
	for _, group := range forTests(p.Groups) {
		names = append(names, texts(p.Groups[group])...)
	}
	if poetry := p.Tool.Poetry; poetry != nil {
		names = append(names, slices.Sorted(maps.Keys(poetry.Dev))...)
		for _, group := range forTests(poetry.Group) {
			names = append(names, slices.Sorted(maps.Keys(poetry.Group[group].Dependencies))...)
		}
	}
	return names
}

func forTests[T any](groups map[string]T) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), func(name string) bool { return !oneOf(name, testGroups) })
}

func texts(items []any) (list []string) {
	for _, item := range items {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}
