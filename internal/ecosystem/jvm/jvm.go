// Package jvm holds what Handoff knows about Java and the other languages of its virtual machine.
package jvm

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const skipsTestsOption = `-DskipTests(=true)?|-Dmaven\.test\.skip(=true)?|(-x|--exclude-task) test`

// Language is Java, Kotlin, Scala and Clojure.
var Language = lang.Language{
	Name:         "JVM",
	PrintVersion: "java -version",
	Patterns: lang.Patterns{
		lang.RunsTests: {`sbt test`},
		lang.Lints:     {`ktlint`},
		lang.Compiles:  {`javac`},
		lang.Serves:    {`(gradlew?|mvnw?) (bootRun|spring-boot:run)`},
		lang.Disarmed:  {`gradlew?(?: .*)? (--list|--dry-run)`},

		lang.NamedLinter:     {`checkstyle|spotless|ktlint|detekt`},
		lang.NamedLanguage:   {`java|kotlin|scala|maven|gradle|junit`},
		lang.NamedLayer:      {`back-?end`},
		lang.OwnProgram:      {`mvnw?|gradlew?`},
		lang.RunsAlone:       {`ktlint|detekt`},
		lang.NeedsArguments:  {`mvnw?|gradlew?|java|javac|sbt|lein`},
		lang.DisarmingOption: {`--fail-never|-Dmaven\.test\.failure\.ignore(=true)?`},
		lang.SkipsTests:      {skipsTestsOption},

		lang.ProjectFile: {`pom\.xml|(build|settings)\.gradle(\.kts)?|build\.sbt`},
		lang.RunnerConfig: {
			`pom\.xml|testng\.xml|junit-platform\.properties|\.mvn/(maven|jvm)\.config`,
			`(build|settings)\.gradle(\.kts)?|gradle\.properties`,
		},
		lang.CheckerConfig: {`(checkstyle|spotbugs|pmd|detekt)[\w-]*\.(xml|ya?ml)`},
		lang.TestFolder:    {`src/(\w+Test|testFixtures)`},
		lang.SourceFile:    {`.+\.(java|kt|scala|groovy)`},
		lang.LockFile:      {`gradle\.lockfile`},

		lang.SetsTestsApart: {`\bclass \w+IT\b|@Tag\(|@Category\(`},

		lang.NotDownloaded: {
			`(?:ERROR|FATAL)\S*\] .*(?:in offline mode and the artifact|The repository system is offline)`,
			`No cached (?:version|resource).* available for offline mode`,
		},
		lang.MaybeNotDownloaded: {`No plugin found for prefix|Plugin \[id: .*\] was not found`},
		lang.NoNetwork:          {`java\.net\.UnknownHostException`},
		lang.ImportFailed:       {`package \S+ does not exist|NoClassDefFoundError`},
	},
	Names: lang.Names{
		lang.Manifests: `pom.xml {build,settings}.gradle {build,settings}.gradle.kts gradle.lockfile *.versions.toml
			gradle-wrapper.properties ivy.xml build.sbt plugins.sbt deps.edn project.clj`,
		lang.TestHooks:          "Before BeforeEach BeforeAll BeforeClass After AfterEach AfterAll",
		lang.HomeCaches:         ".m2 .mavenrc .gradle",
		lang.PrivateHomeFolders: ".m2 .gradle",
		lang.CredentialFiles:    "conf/settings.xml",
		lang.InstallationMarks:  "lib/jvm.cfg bin/m2.conf",
		lang.RootVariables:      "JAVA_HOME",
	},

	MissingTools: []lang.MissingTool{{
		Pattern: `(?:error: release version|invalid (?:target|source) release:) (\d+)`,
		Cause:   "no installed JDK compiles for Java %s",
		Certain: true,
	}, {
		Pattern: `(?:Cannot find a Java installation|No (?:matching|compatible) toolchains found)` +
			`.*languageVersion=(\d+)`,
		Cause:   "JDK %s is not installed",
		Certain: true,
	}, {
		Pattern: `Detected ((?:JDK|Maven) [Vv]ersion:? \S+) .*is not in the allowed range`,
		Cause:   "the project does not accept %s",
		Certain: true,
	}, {
		Pattern: `Unsupported class file major version (\d+)`,
		Cause:   "a tool cannot read class files of version %s, so it needs another JDK",
	}, {
		Pattern: `Could not find a valid (Docker) environment`,
		Cause:   "%s is not available",
	}},
	Mirror: lang.Mirror{Configure: configureMirror},

	Install:            install,
	FindChecks:         findChecks,
	CheckActions:       map[string]string{"gradle/gradle-build-action": "./gradlew {arguments}"},
	RunsMembers:        runsMembers,
	FoldersArePackages: true,
	TestsCompile:       true,
	KindOf:             kindOf,
	Recorder:           recorder,
	Readers:            []lang.Reader{{Read: readMaven}, {Read: readGradle}},
	IsProductCode:      func(file string) bool { return strings.Contains("/"+file, "/src/main/") },

	Runners: []lang.Runner{{
		Command: `mvnw?|gradlew?|sbt`, Selects: "-Dtest -Dit.test -Dgroups --tests", IgnoresOperands: true,
	}},
	Scan:         scanner.Scan,
	FindTests:    tests.Find,
	Dependencies: dependencies,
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
