package claim

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// BeyondCommand returns the parts of a note on a command that the command's own result does not settle:
// those about the whole suite, a slower one, a side of the product or a platform.
func BeyondCommand(note string) (parts []Part) {
	for _, part := range Parse(note) {
		// A bare "(macOS, Python 3.12)" only says where the author works.
		part.Platforms = slices.DeleteFunc(part.Platforms, func(name string) bool {
			return len(newPhrase(part.Text).platforms()) == 0 || name == "Linux"
		})
		part.Conditions = nil
		part.Commands = nil
		isWider := part.Extent == Whole || IsSlowSuite(part.Suite) || slices.ContainsFunc(part.Names, IsArea)
		if part.Topic == Check && part.Kind&lang.Test != 0 && (isWider || len(part.Platforms) > 0) {
			parts = append(parts, part)
		}
	}
	return parts
}
