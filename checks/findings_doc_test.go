package checks

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/handoff-gate/handoff/config"
)

func TestDocsListEveryFindingWithItsLevel(t *testing.T) {
	page, err := os.ReadFile("../docs/findings.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented []findingCode
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (fail|review|notice) \\| [^|]+ \\| [^|]+ \\|$").FindAllStringSubmatch(string(page), -1) {
		documented = append(documented, findingCode{row[1], Level(row[2])})
	}
	if !slices.Equal(documented, findingCodes) {
		t.Errorf("docs/findings.md has\n%v\nand the code has\n%v", documented, findingCodes)
	}
	for _, c := range findingCodes {
		if !slices.Contains(config.FindingCodes(), c.name) {
			t.Errorf("a policy cannot name %s", c.name)
		}
	}
}
