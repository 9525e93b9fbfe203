// Package jvm holds what Handoff knows about Java and the other languages of its virtual machine.
package jvm

import (
	"regexp"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

const skipsTestsOption = `-DskipTests(=true)?|-Dmaven\.test\.skip(=true)?|(-x|--exclude-task) test`

// Language is Java, Kotlin, Scala and Clojure.
var Language = lang.Language{
	Name: "JVM",
	Patterns: lang.Patterns{
		lang.RunsTests: {`sbt test`},
		lang.Lints:     {`ktlint`},
		lang.Compiles:  {`javac`},
		lang.Serves:    {`(gradlew?|mvnw?) (bootRun|spring-boot:run)`},
		lang.Disarmed:  {`gradlew?(?: .*)? (--list|--dry-run)`},

		lang.RunsAlone:       {`ktlint|detekt`},
		lang.NeedsArguments:  {`mvnw?|gradlew?|java|javac|sbt|lein`},
		lang.DisarmingOption: {`--fail-never|-Dmaven\.test\.failure\.ignore(=true)?`},
		lang.SkipsTests:      {skipsTestsOption},

		lang.RunnerConfig: {
			`pom\.xml|testng\.xml|junit-platform\.properties|\.mvn/(maven|jvm)\.config`,
			`(build|settings)\.gradle(\.kts)?|gradle\.properties`,
		},
		lang.TestFolder: {`src/(\w+Test|testFixtures)`},
	},
	Names: lang.Names{
		lang.Manifests: `pom.xml {build,settings}.gradle {build,settings}.gradle.kts gradle.lockfile *.versions.toml
			gradle-wrapper.properties ivy.xml build.sbt plugins.sbt deps.edn project.clj`,
		lang.HomeCaches:         ".m2 .gradle",
		lang.PrivateHomeFolders: ".m2 .gradle",
		lang.CredentialFiles:    "conf/settings.xml",
		lang.InstallationMarks:  "lib/jvm.cfg bin/m2.conf",
		lang.RootVariables:      "JAVA_HOME",
	},

	KindOf:        kindOf,
	Readers:       []lang.Reader{{Read: readMaven}, {Read: readGradle}},
	IsProductCode: func(file string) bool { return strings.Contains("/"+file, "/src/main/") },
}

var skipsTests = regexp.MustCompile(` (` + skipsTestsOption + `)( |$)`)

// kindOf reads the goals of Maven or the tasks of Gradle.
func kindOf(call lang.Invocation) (lang.Kind, bool) {
	if !lang.OneOf(call.Program, "mvn mvnw gradle gradlew") {
		return 0, false
	}
	var kind lang.Kind
	for _, goal := range call.Operands {
		switch goal[strings.LastIndex(goal, ":")+1:] {
		case "verify", "package", "install", "build":
			kind |= lang.Test | lang.Build | lang.Types
		case "compile", "assemble", "compileJava":
			kind |= lang.Build | lang.Types
		case "check":
			kind |= lang.Lint
			if strings.HasPrefix(call.Program, "gradle") {
				kind |= lang.Test
			}
		default:
			kind |= lang.KindOfName(goal)
		}
	}
	if kind&lang.Build != 0 && skipsTests.MatchString(call.Line) {
		kind &^= lang.Test
	}
	return kind, true
}
