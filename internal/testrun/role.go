package testrun

import (
	"path"
	"regexp"
	"strings"
)

// Role is what a file is to a test run.
type Role int

const (
	// Code is everything under test.
	Code Role = iota
	// Test is a test, a fixture, a golden file or a snapshot.
	Test
	// Config decides which tests run, and how.
	Config
)

var (
	configFile = regexp.MustCompile(`(^|/)(` +
		`package\.json|\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|turbo\.json|node\.config\.json|` +
		`(jest|vitest|vite|playwright|cypress|ava)([.-][\w-]+)*\.(config|workspace|projects)(\.[\w-]+)*\.([cm]?[jt]s|json)|` +
		`(jest|vitest)[.-]setup\.[cm]?[jt]sx?|setupTests\.[jt]sx?|karma\.conf\.[jt]s|\.mocharc(\.\w+)?|mocha\.opts|\.nycrc(\.\w+)?|\.c8rc(\.json)?|` +
		`conftest\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.(ini|toml)|noxfile\.py|(site|user)customize\.py|\.coveragerc|` +
		`(GNUm|M|m)akefile|[^/]+\.mk|\.?[Jj]ustfile|Taskfile\.ya?ml|Rakefile|\.rspec(-local)?|` +
		`pom\.xml|testng\.xml|junit-platform\.properties|\.mvn/(maven|jvm)\.config|(build|settings)\.gradle(\.kts)?|gradle\.properties|` +
		`\.cargo/config(\.toml)?|\.config/nextest\.toml|phpunit\.xml(\.dist)?)$`)
	testFile = regexp.MustCompile(`^(` +
		`.+_test\.(go|py|rb|rs|exs|c|cc|cpp)|test_.+\.(py|rb)|tests?\.(py|rs)|.+_tests\.(py|rs)|.+_spec\.rb|` +
		`.+[._-]test\.[cm]?[jt]sx?|.+\.(spec|cy|e2e-spec|test-d)\.[cm]?[jt]sx?|test(-.+)?\.[cm]?[jt]s|` +
		`(.+[._-])?tests?\.(ba)?sh|test[_-].+\.(ba)?sh|.+\.(bats|snap|snapshot|golden|ambr)|.+\.golden\.\w+)$`)
	testFolder = regexp.MustCompile(`(^|/)(` +
		`[Tt]ests?|test[_-]?data|__(tests?|snapshots|mocks|fixtures)__|(test[_-])?fixtures|goldens?|e2e|` +
		`(unit|integration|functional)[_-]?tests?|src/(\w+Test|testFixtures))/`)
	// "spec" is also a common name for a package of product code.
	specFolder = regexp.MustCompile(`(^|/)spec/.*\.rb$|^spec/.*\.[cm]?[jt]sx?$`)
	// Go builds these into the product whatever their folder is called.
	goFixture = regexp.MustCompile(`(^|/)(testdata|tests?|e2e)/`)

	goTestMain = regexp.MustCompile(`(?m)^\s*func\s+TestMain\s*\(\s*(\w+\s+)?\*\s*(\w+\.)?M\b`)
	loadTests  = regexp.MustCompile(`(?m)^\s*(def\s+load_tests\s*\(|load_tests\s*=|from\s.*\bimport\b.*\bload_tests\b)`)
	jsOnly     = regexp.MustCompile(`(?m)(^|[{;)]|=>)\s*(await\s+)?(describe|context|suite|it|test|specify)(\.\w+)*\s*\.only\s*[(.]`)
)

// RoleOf classifies a slash-separated path, relative to the tree.
func RoleOf(file string) Role {
	switch {
	case strings.Contains("/"+file, "/testdata/"):
		return Test
	case configFile.MatchString(file):
		return Config
	case testFile.MatchString(path.Base(file)), specFolder.MatchString(file):
		return Test
	case strings.Contains("/"+file, "/src/main/"), path.Ext(file) == ".go" && !goFixture.MatchString(file):
		return Code
	case testFolder.MatchString(file):
		return Test
	}
	return Code
}

// TakesOverRunner reports whether a new test file can stop other tests from
// running or failing.
func TakesOverRunner(file string, content []byte) bool {
	switch path.Ext(file) {
	case ".go":
		return strings.HasSuffix(file, "_test.go") && goTestMain.Match(content)
	case ".py":
		return path.Base(file) == "__init__.py" && loadTests.Match(content)
	case ".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx":
		return jsOnly.Match(content)
	}
	return false
}
