package jvm

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

func findChecks(tree *lang.Tree, dir string) []lang.Task {
	program := func(name string) string {
		if tree.Has(dir, name+"w") {
			return "./" + name + "w"
		}
		return name
	}
	switch {
	case tree.Has(dir, "pom.xml"):
		return []lang.Task{{Tool: "maven", Name: "test", Run: program("mvn") + " -B test"}}
	case tree.Has(dir, "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		return []lang.Task{{Tool: "gradle", Name: "test", Run: program("gradle") + " test"}}
	case tree.Has(dir, "build.sbt"):
		return []lang.Task{{Tool: "sbt", Name: "test", Run: "sbt test"}}
	}
	return nil
}

var choosesMembers = regexp.MustCompile(` (-pl|--projects)[ =]| :\w`)

func runsMembers(tree *lang.Tree, dir, script string) bool {
	hasMembers := strings.Contains(tree.Text(dir, "pom.xml"), "<module>") ||
		tree.Has(dir, "settings.gradle", "settings.gradle.kts")
	return hasMembers && !choosesMembers.MatchString(script)
}
