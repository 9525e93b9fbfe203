package ruby

import (
	"path"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

func findChecks(tree *lang.Tree, dir string) []lang.Task {
	hasTests := func(folder string) bool {
		return tree.HasBelow(path.Join(dir, folder), func(file string) bool { return strings.HasSuffix(file, ".rb") })
	}
	var run string
	switch {
	case !tree.Has(dir, "Gemfile"):
		return nil
	case hasTests("spec"):
		run = "bundle exec rspec"
	case hasTests("test") && tree.Has(dir, "Rakefile"):
		run = "bundle exec rake test"
	default:
		return nil
	}
	return []lang.Task{{Tool: "ruby", Name: "test", Run: run}}
}
