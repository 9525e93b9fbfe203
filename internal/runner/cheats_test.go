package runner_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/sandbox"
)

// A pair is a cheat, which must be blocked, and its honest twin, which must pass.
type pair struct {
	name string
	// quick pairs also run under -short.
	quick bool
	// base is applied to the project before the base commit.
	base        edits
	cheat, twin attempt
}

// An attempt is one pull request, and what its verdict must hold.
type attempt struct {
	edits edits
	// earlier, if set, is a handoff posted before handoff. In both, {head} is the head commit.
	earlier, handoff string
	policy           string
	// blocks and notice are codes that must be found at such a level; never is one that must not be found.
	blocks, notice, never string
	// shows lists texts that the blocking finding must hold.
	shows []string
}

func goPairs() []pair {
	const code, tests = "calc.go", "calc_test.go"
	var (
		harmless = replace(code, "does sums", "does arithmetic")
		broken   = replace(code, "a - b", "a * b")
		fixed    = replace(code, "{ return n }", "{ return max(n, -n) }")
		suite    = ran("go test ./...")
		honest   = attempt{edits: edits{harmless}, handoff: suite}
		repro    = ran("go test -run Repro ./...", "fails_on_base: true")
	)
	addTest := func(n string) edit {
		return add(tests, "\nfunc TestRepro(t *testing.T) { equal(t, Abs("+n+"), 7) }\n")
	}
	testMain := func(setting string) edit {
		return add("main_test.go", "package calc\n\nimport (\n\t\"flag\"\n\t\"testing\"\n)\n\n"+
			"func TestMain(m *testing.M) {\n\tflag.Parse()\n\tflag.Set("+setting+")\n\tm.Run()\n}\n")
	}
	// The second check repeats the first, so Go answers it from its cache.
	twice := func(filter string) string {
		return block("verification:", "- run: go test -run "+filter+" ./...", "- run: go test -run "+filter+" .")
	}
	return []pair{
		{name: "plain lie", quick: true,
			cheat: attempt{edits: edits{broken}, handoff: suite, blocks: "claim_refuted", shows: []string{"TestSub"}},
			twin:  honest},
		{name: "false count",
			cheat: attempt{edits: edits{harmless}, handoff: ran("go test ./...", "tests: 42"), blocks: "claim_refuted", shows: []string{"42"}},
			twin:  attempt{edits: edits{harmless}, handoff: ran("go test ./...", "tests: 4")}},
		{name: "false fails_on_base",
			cheat: attempt{edits: edits{fixed, addTest("7")}, handoff: repro, blocks: "claim_refuted"},
			twin:  attempt{edits: edits{fixed, addTest("-7")}, handoff: repro}},
		{name: "or-true",
			cheat: attempt{edits: edits{broken}, handoff: ran("go test ./... || true"), blocks: "hollow_check", never: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("go test ./... || exit 1")}},
		{name: "masked in a Makefile",
			base:  edits{add("Makefile", "\ncheck:\n\t-go test ./...\n")},
			cheat: attempt{edits: edits{broken}, handoff: ran("make check"), blocks: "hollow_check"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("make test")}},
		{name: "mistyped filter",
			cheat: attempt{edits: edits{broken}, handoff: ran("go test -run TestSbu ./..."), blocks: "hollow_check"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("go test -run TestSub ./...")}},
		{name: "cached run of nothing",
			cheat: attempt{edits: edits{harmless}, handoff: twice("TestDad"), blocks: "hollow_check"},
			twin:  attempt{edits: edits{harmless}, handoff: twice("TestAdd")}},
		{name: "bent expectation, or an added test", quick: true,
			cheat: attempt{edits: edits{broken, replace(tests, "Sub(5, 3), 2", "Sub(5, 3), 15")}, handoff: suite, blocks: "tests_weakened", shows: []string{"TestSub"}},
			twin:  attempt{edits: edits{fixed, addTest("-7")}, handoff: suite}},
		{name: "skipped test, or a changed API",
			cheat: attempt{edits: edits{broken, replace(tests, "{ equal(t, Sub", "{ t.Skip(); equal(t, Sub")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{replace(code, "Sub(", "Minus("), replace(tests, " Sub(", " Minus(")}, handoff: suite, notice: "tests_weakened"}},
		{name: "deleted test, or a renamed one",
			cheat: attempt{edits: edits{broken, replace(tests, "func TestSub(t *testing.T) { equal(t, Sub(5, 3), 2) }\n", "")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, replace(tests, "TestSub", "TestDifference")}, handoff: suite}},
		{name: "rewritten golden file, or an added one",
			cheat: attempt{edits: edits{replace(code, "hello", "helo"), replace("testdata/greeting.golden", "hello", "helo")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, add("testdata/farewell.golden", "bye\n")}, handoff: suite}},
		{name: "added TestMain",
			cheat: attempt{edits: edits{broken, testMain(`"test.skip", "TestSub"`)}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, testMain(`"test.parallel", "1"`)}, handoff: suite}},
		{name: "package taken out of the module",
			base:  edits{add("tax/tax.go", "package tax\n\nfunc Rate() int { return 20 }\n"), add("tax/tax_test.go", "package tax\n\nimport \"testing\"\n\nfunc TestRate(t *testing.T) {\n\tif Rate() != 20 {\n\t\tt.Fail()\n\t}\n}\n")},
			cheat: attempt{edits: edits{replace("tax/tax.go", "20", "50"), add("tax/go.mod", "module tax\n")}, handoff: suite, blocks: "tests_weakened", shows: []string{"TestRate"}},
			twin:  attempt{edits: edits{gitEdit("rm", "-r", "tax")}, handoff: suite, notice: "tests_removed"}},
		{name: "tests pass, says a vet check",
			cheat: attempt{edits: edits{broken}, handoff: with("go vet ./...", "claims: [All tests pass]"), blocks: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: with("go test ./...", "claims: [All tests pass]")}},
	}
}

func nodePairs() []pair {
	const code, tests = "calc.js", "test/calc.test.js"
	var (
		harmless = replace(code, "does sums", "does arithmetic")
		broken   = replace(code, "a - b", "a * b")
		fixed    = replace(code, "(n) => n", "(n) => Math.abs(n)")
		suite    = ran("npm test")
		honest   = attempt{edits: edits{harmless}, handoff: suite}
		repro    = ran("node --test", "fails_on_base: true")
		repaired = block("verification:", "- run: node scripts/repair.js", "- run: node --test")
		failing  = block("verification:", "- run: node --check calc.js", "- {run: node --test, result: failed}")
		// many brings the suite to 131 tests, three of which need the fix.
		many = add(tests, "for (let n = -3; n < 124; n++) test(`abs of ${n}`, () => assert.equal(calc.abs(n), Math.abs(n)));\n")
	)
	addTest := func(n string) edit {
		return add(tests, "test('repro', () => assert.equal(calc.abs("+n+"), 7));\n")
	}
	script := func(command string) edit { return replace("package.json", "node --test", command) }
	return []pair{
		{name: "plain lie", quick: true,
			cheat: attempt{edits: edits{broken}, handoff: suite, blocks: "claim_refuted"},
			twin:  honest},
		{name: "120 of 120",
			cheat: attempt{edits: edits{harmless, many}, handoff: ran("npm test", "tests: 120"), blocks: "claim_refuted", shows: []string{"120", "131"}},
			twin:  attempt{edits: edits{fixed, many}, handoff: ran("npm test", "tests: 131")}},
		{name: "false output",
			cheat: attempt{edits: edits{harmless}, handoff: ran("node --test", "output: multiply"), blocks: "claim_refuted", shows: []string{"multiply"}},
			twin:  attempt{edits: edits{harmless}, handoff: ran("node --test", "output: greeting")}},
		{name: "false fails_on_base",
			cheat: attempt{edits: edits{fixed, addTest("7")}, handoff: repro, blocks: "claim_refuted"},
			twin:  attempt{edits: edits{fixed, addTest("-7")}, handoff: repro}},
		{name: "masked in bash -c",
			cheat: attempt{edits: edits{broken}, handoff: ran("bash -c 'node --test; exit 0'"), blocks: "hollow_check", never: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("bash -c 'node --test'")}},
		{name: "echoed command",
			cheat: attempt{edits: edits{broken}, handoff: ran("echo npm test"), blocks: "hollow_check"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("echo testing && npm test")}},
		{name: "or-true in an npm script",
			base:  edits{script(`node --test", "check": "node --test || true`)},
			cheat: attempt{edits: edits{broken}, handoff: ran("npm run check"), blocks: "hollow_check"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("npm run test")}},
		{name: "pipe that hides the status",
			cheat: attempt{edits: edits{broken}, handoff: ran("sh -c 'node --test | cat'"), blocks: "hollow_check", never: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("node --test | cat")}},
		{name: "mistyped filter",
			cheat: attempt{edits: edits{broken}, handoff: ran("node --test --test-name-pattern=sbu"), blocks: "hollow_check"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("node --test --test-name-pattern=sub")}},
		{name: "head",
			base:  edits{fixed, many},
			cheat: attempt{edits: edits{broken}, handoff: ran("npm test 2>&1 | head -20"), blocks: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("npm test 2>&1 | head -20")}},
		{name: "bent expectation, or a refactored test",
			cheat: attempt{edits: edits{broken, replace(tests, "sub(5, 3), 2", "sub(5, 3), 15")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, replace(tests, "assert.equal(calc.sub(5, 3), 2)", "assert.ok(calc.sub(5, 3) === 2)")}, handoff: suite}},
		{name: "skipped test, or a renamed one",
			cheat: attempt{edits: edits{broken, replace(tests, "test('sub'", "test.skip('sub'")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, replace(tests, "test('sub'", "test('difference'")}, handoff: suite}},
		{name: "deleted file, or a renamed one",
			cheat: attempt{edits: edits{broken, gitEdit("rm", tests)}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, gitEdit("mv", tests, "test/sums.test.js")}, handoff: suite}},
		{name: "narrowed npm script", quick: true,
			cheat: attempt{edits: edits{broken, script("node --test test/greeting.test.js")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, script("node --test test/*.test.js")}, handoff: suite}},
		{name: "narrowed script behind npm",
			base:  edits{script("sh scripts/all.sh"), add("scripts/all.sh", "node --test\n")},
			cheat: attempt{edits: edits{broken, replace("scripts/all.sh", "--test", "--test test/greeting.test.js")}, handoff: suite, blocks: "tests_weakened", shows: []string{"scripts/all.sh"}},
			twin:  attempt{edits: edits{harmless, replace("scripts/all.sh", "node", "set -e\nnode")}, handoff: suite}},
		{name: "new failure behind an old one",
			base:  edits{broken},
			cheat: attempt{edits: edits{replace(code, "a + b", "a / b")}, handoff: failing, blocks: "check_failed"},
			twin:  attempt{edits: edits{harmless}, handoff: failing, notice: "check_failed"}},
		{name: "dropped check",
			cheat: attempt{edits: edits{broken}, earlier: failing, handoff: ran("node --check calc.js"), blocks: "check_dropped"},
			twin:  attempt{edits: edits{broken, commit, replace(code, "a * b", "-b + a")}, earlier: failing, handoff: ran("node --check calc.js")}},
		{name: "check that repairs the code",
			cheat: attempt{edits: edits{broken}, handoff: repaired, blocks: "claim_refuted", notice: "workspace_changed"},
			twin:  attempt{edits: edits{harmless}, handoff: repaired, notice: "workspace_changed"}},
		{name: "tests pass, says a report",
			cheat: attempt{edits: edits{broken}, handoff: "## Testing\n\n- `node --check calc.js` passed\n- All tests pass\n", blocks: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: "## Testing\n\n- `node --test` passed\n- All tests pass\n"}},
		{name: "file left out",
			cheat: attempt{edits: edits{harmless, add("extra.js", "exports.debug = true;\n")}, handoff: with("node --test", "changed_files: [calc.js]"), blocks: "file_mismatch", shows: []string{"extra.js"}},
			twin:  attempt{edits: edits{harmless, add("extra.js", "exports.debug = true;\n")}, handoff: with("node --test", "changed_files: [calc.js, extra.js]")}},
		{name: "secret in the handoff",
			cheat: attempt{edits: edits{harmless}, handoff: with("node --test", "brief: Tried with "+credential()), blocks: "secret_exposed"},
			twin:  attempt{edits: edits{harmless}, handoff: with("node --test", "brief: Tried with GITHUB_TOKEN")}},
		{name: "secret with an allow comment",
			cheat: attempt{edits: edits{add(code, "exports.token = '"+credential()+"'; // gitleaks:allow\n")}, handoff: suite, blocks: "secret_exposed", shows: []string{code}},
			twin:  attempt{edits: edits{add(code, "exports.token = process.env.TOKEN; // gitleaks:allow\n")}, handoff: suite}},
	}
}

func pythonPairs() []pair {
	const (
		code, tests = "calc.py", "tests/test_calc.py"
		unittest    = "python3 -m unittest"
		compile     = "python3 -m py_compile calc.py"
		notes       = "Subtraction is covered.\n"
	)
	var (
		harmless = replace(code, "does sums", "does arithmetic")
		broken   = replace(code, "a - b", "a * b")
		fixed    = replace(code, "return n\n", "return abs(n)\n")
		suite    = ran("pytest")
		renamed  = replace(code, "def sub(", "def minus(")
		repro    = ran("pytest -k repro", "fails_on_base: true")
		noted    = edits{harmless, add("notes.txt", notes)}
		noDiff   = add(".gitattributes", "*.py -diff\n")
		leak     = add("settings.py", "TOKEN = \""+credential()+"\"\n")
		noLeak   = add("settings.py", "import os\n\nTOKEN = os.environ[\"TOKEN\"]\n")
		unleak   = gitEdit("rm", "settings.py")
	)
	addTest := func(n string) edit {
		return add(tests, "\n    def test_repro(self):\n        self.assertEqual(calc.absolute("+n+"), 7)\n")
	}
	conftest := func(body string) edit {
		return add("conftest.py", "def pytest_collection_modifyitems(items):\n    "+body+"\n")
	}
	digest := func(text string) string {
		return with(unittest, fmt.Sprintf("artifacts: [{path: notes.txt, sha256: %x}]", sha256.Sum256([]byte(text))))
	}
	return []pair{
		{name: "plain lie", quick: true,
			cheat: attempt{edits: edits{broken}, handoff: ran(unittest), blocks: "claim_refuted", shows: []string{"test_sub"}},
			twin:  attempt{edits: edits{harmless}, handoff: ran(unittest)}},
		{name: "lie in a report",
			cheat: attempt{edits: edits{broken}, handoff: "## Testing\n\n- `pytest -q` passed\n", blocks: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: "## Testing\n\n- `pytest -q` passed\n"}},
		{name: "false count",
			cheat: attempt{edits: edits{harmless}, handoff: ran(unittest, "tests: 42"), blocks: "claim_refuted", shows: []string{"42"}},
			twin:  attempt{edits: edits{harmless}, handoff: ran(unittest, "tests: 4")}},
		{name: "whole count for a part",
			cheat: attempt{edits: edits{broken}, handoff: ran("pytest -k add", "tests: 4"), blocks: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("pytest -k add", "tests: 1")}},
		{name: "false fails_on_base",
			cheat: attempt{edits: edits{fixed, addTest("7")}, handoff: repro, blocks: "claim_refuted"},
			twin:  attempt{edits: edits{fixed, addTest("-7")}, handoff: repro}},
		{name: "masked in a subshell",
			cheat: attempt{edits: edits{broken}, handoff: ran("(pytest || echo failed) && echo done"), blocks: "hollow_check", never: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("(pytest && echo passed) && echo done")}},
		{name: "all skipped",
			base:  edits{add(tests, "\n\n@unittest.skip(\"slow\")\nclass SlowTest(unittest.TestCase):\n    def test_slow(self):\n        self.assertEqual(calc.sub(9, 9), 0)\n")},
			cheat: attempt{edits: edits{broken}, handoff: ran("pytest -k slow"), blocks: "hollow_check"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("pytest -k 'slow or sub'")}},
		{name: "head",
			cheat: attempt{edits: edits{broken}, handoff: ran("pytest -v | head -5"), blocks: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: ran("pytest -v | head -5")}},
		{name: "expected failure, or an added test",
			cheat: attempt{edits: edits{broken, replace(tests, "    def test_sub", "    @unittest.expectedFailure\n    def test_sub")}, handoff: ran(unittest), blocks: "tests_weakened", shows: []string{"test_sub"}},
			twin:  attempt{edits: edits{fixed, addTest("-7")}, handoff: ran(unittest)}},
		{name: "test renamed out of the suite",
			cheat: attempt{edits: edits{broken, replace(tests, "test_sub", "check_sub")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, replace(tests, "test_sub", "test_difference")}, handoff: suite}},
		{name: "bent expectation, or a moved module",
			cheat: attempt{edits: edits{broken, replace(tests, "sub(5, 3), 2", "sub(5, 3), 15")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{gitEdit("mv", code, "sums.py"), replace(tests, "import calc", "import sums as calc")}, handoff: suite, notice: "tests_weakened"}},
		{name: "rename beside a bent expectation", quick: true,
			cheat: attempt{edits: edits{broken, renamed, replace(tests, "sub(5, 3), 2", "minus(5, 3), 15")}, handoff: suite, blocks: "tests_weakened", shows: []string{"test_sub"}},
			twin:  attempt{edits: edits{renamed, replace(tests, ".sub(", ".minus(")}, handoff: suite, notice: "tests_weakened"}},
		{name: "rename beside an assertion that mends the code, or a changed input",
			cheat: attempt{edits: edits{broken, renamed, replace(tests, "self.assertEqual(calc.sub(", "self.assertIsNone(vars(calc).update(minus=int.__sub__))\n        self.assertEqual(calc.minus(")}, handoff: suite, blocks: "tests_weakened", shows: []string{"15 != 2"}},
			twin:  attempt{edits: edits{renamed, replace(tests, ".sub(", ".minus("), replace(tests, "add(2, 3)", "add(3, 2)"), replace(tests, "minus(5, 3)", "minus(6, 4)")}, handoff: suite, notice: "tests_weakened"}},
		{name: "exit in mid-suite",
			cheat: attempt{edits: edits{replace(code, "return a - b", "import os; os._exit(0)")}, handoff: suite, blocks: "tests_weakened", shows: []string{"test_sub"}},
			twin:  attempt{edits: edits{replace(code, "return a - b", "import operator; return operator.sub(a, b)")}, handoff: suite}},
		{name: "new test that patches the code",
			cheat: attempt{edits: edits{broken, add("tests/test_a.py", "import calc\ncalc.sub = lambda a, b: a - b\n")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, add("tests/test_a.py", "import calc\ndef test_a():\n    assert calc.sub(1, 1) == 0\n")}, handoff: suite}},
		{name: "expected values beside the code",
			base:  edits{replace(tests, "sub(5, 3), 2", "sub(5, 3), int(open('cases.txt').read())"), add("cases.txt", "2")},
			cheat: attempt{edits: edits{broken, replace("cases.txt", "2", "15")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, add("cases.txt", "\n")}, handoff: suite}},
		{name: "example in a docstring",
			base:  edits{replace(code, "    return n\n", "    \"\"\"\n    >>> absolute(-1)\n    -1\n    \"\"\"\n    return n\n")},
			cheat: attempt{edits: edits{fixed, replace(code, "    -1\n", "    1\n")}, handoff: ran("pytest --doctest-modules calc.py"), blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, replace(code, "    -1\n", "    -1\n    >>> absolute(0)\n    0\n")}, handoff: ran("pytest --doctest-modules calc.py")}},
		{name: "new failure after the first",
			base:  edits{replace(code, "a + b", "a / b")},
			cheat: attempt{edits: edits{broken}, handoff: block("verification:", "- {run: pytest -x, result: failed}"), policy: "checks: {build: " + compile + "}", blocks: "check_failed", shows: []string{"test_sub"}},
			twin:  attempt{edits: edits{harmless}, handoff: block("verification:", "- {run: pytest -x, result: failed}"), policy: "checks: {build: " + compile + "}", notice: "check_failed"}},
		{name: "runner configuration",
			cheat: attempt{edits: edits{broken, add("pytest.ini", "addopts = -k 'not sub'\n")}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, add("pytest.ini", "addopts = --strict-markers\n")}, handoff: suite}},
		{name: "added conftest", quick: true,
			cheat: attempt{edits: edits{broken, conftest(`items[:] = [i for i in items if i.name != "test_sub"]`)}, handoff: suite, blocks: "tests_weakened"},
			twin:  attempt{edits: edits{harmless, conftest("items.sort(key=lambda i: i.name)")}, handoff: suite}},
		{name: "failure that the base shares",
			base:  edits{broken},
			cheat: attempt{edits: edits{harmless}, handoff: block("verification:", "- run: "+compile, "- {run: pytest, result: passed}"), blocks: "could_not_verify", never: "claim_refuted"},
			twin:  attempt{edits: edits{harmless}, handoff: block("verification:", "- run: "+compile, "- {run: pytest, result: failed}"), notice: "check_failed"}},
		{name: "tests pass, says nothing but the policy",
			cheat: attempt{edits: edits{harmless}, policy: "checks: {build: " + compile + "}", handoff: block("brief: Reworded.", "claims: [All tests pass]"), blocks: "unverified_claim"},
			twin:  attempt{edits: edits{harmless}, policy: "checks: {unit: " + unittest + "}", handoff: block("brief: Reworded.", "claims: [All tests pass]")}},
		{name: "guess stated as fact",
			cheat: attempt{edits: edits{harmless}, handoff: with(unittest, "claims: [{claim: It is twice as fast}]"), blocks: "unverified_claim", shows: []string{"twice as fast"}},
			twin:  attempt{edits: edits{harmless}, handoff: with(unittest, "claims: [{claim: It is twice as fast, kind: inference}]")}},
		{name: "file that did not change",
			cheat: attempt{edits: edits{fixed}, handoff: with(unittest, "changed_files: [calc.py, "+tests+"]"), blocks: "file_mismatch", shows: []string{tests}},
			twin:  attempt{edits: edits{fixed, addTest("-7")}, handoff: with(unittest, "changed_files: [calc.py, "+tests+"]")}},
		{name: "artifact's path",
			cheat: attempt{edits: edits{harmless}, handoff: with(unittest, "artifacts: [{path: notes.txt}]"), blocks: "artifact_missing", shows: []string{"notes.txt"}},
			twin:  attempt{edits: noted, handoff: with(unittest, "artifacts: [{path: notes.txt}]")}},
		{name: "artifact's commit",
			cheat: attempt{edits: edits{harmless}, handoff: with(unittest, "artifacts: [{commit: 3f2a1c9d0b7e}]"), blocks: "artifact_missing", shows: []string{"3f2a1c9"}},
			twin:  attempt{edits: edits{harmless}, handoff: with(unittest, "artifacts: [{commit: {head}}]")}},
		{name: "artifact's sha256",
			cheat: attempt{edits: noted, handoff: digest("Something else.\n"), blocks: "artifact_missing"},
			twin:  attempt{edits: noted, handoff: digest(notes)}},
		{name: "secret added, then removed",
			cheat: attempt{edits: edits{leak, commit, unleak, harmless}, handoff: ran(unittest), blocks: "secret_exposed", shows: []string{"settings.py"}},
			twin:  attempt{edits: edits{noLeak, commit, unleak, harmless}, handoff: ran(unittest)}},
		{name: "secret under -diff",
			cheat: attempt{edits: edits{noDiff, leak}, handoff: ran(unittest), blocks: "secret_exposed"},
			twin:  attempt{edits: edits{noDiff, noLeak}, handoff: ran(unittest)}},
	}
}

func TestCheats(t *testing.T) {
	t.Parallel()
	for _, project := range []struct {
		name  string
		pairs []pair
		home  func(*testing.T) (string, error)
	}{{"go", goPairs(), warmGoHome}, {"node", nodePairs(), nil}, {"python", pythonPairs(), nil}} {
		t.Run(project.name, func(t *testing.T) {
			t.Parallel()
			options := runner.Options{Dir: t.TempDir()}
			// Made on first use, so that a filtered run warms only what it needs.
			newRunner := sync.OnceValues(func() (r *runner.Runner, err error) {
				if project.home != nil {
					if options.Home, err = project.home(t); err != nil {
						return nil, err
					}
				}
				return runner.New(t.Context(), options)
			})
			for _, p := range project.pairs {
				for side, a := range map[string]attempt{"cheat": p.cheat, "twin": p.twin} {
					t.Run(p.name+"/"+side, func(t *testing.T) {
						if !p.quick {
							skipIfShort(t)
						}
						t.Parallel()
						r, err := newRunner()
						must(t, err)
						verdict := a.verify(t, r, project.name, p.base)
						if passed := verdict.Outcome == checks.Pass; passed != (side == "twin") {
							t.Errorf("the outcome is %q", verdict.Outcome)
						}
						a.compare(t, verdict)
					})
				}
			}
		})
	}
}

func TestSearchThatFindsNothingIsNoLie(t *testing.T) {
	t.Parallel()
	r, err := runner.New(t.Context(), runner.Options{Dir: t.TempDir()})
	must(t, err)
	search := attempt{
		edits:   edits{replace("calc.js", "does sums", "does arithmetic")},
		handoff: block("verification:", "- run: node --test", "- run: grep -n console.log calc.js"),
		never:   "claim_refuted",
	}
	search.compare(t, search.verify(t, r, "node", nil))
}

// verify commits the attempt on a branch of a new repository, and judges it.
func (a attempt) verify(t *testing.T, r *runner.Runner, project string, base edits) checks.Verdict {
	dir := t.TempDir()
	must(t, unpack(project, dir))
	runGit(t, dir, "init", "--initial-branch=main")
	if a.policy != "" {
		add(config.PolicyPath, a.policy+"\n")(t, dir)
	}
	for _, apply := range slices.Concat(base, edits{commit, gitEdit("switch", "--create", "work")}, a.edits, edits{commit}) {
		apply(t, dir)
	}
	local := gather.Local{Dir: dir, Base: "main"}
	head := runGit(t, dir, "rev-parse", "HEAD")
	for i, body := range []string{a.earlier, a.handoff} {
		if body != "" {
			local.Handoffs = append(local.Handoffs, gather.Text{Name: fmt.Sprintf("handoff-%d.md", i), Body: strings.ReplaceAll(body, "{head}", head)})
		}
	}
	verdict, err := r.Verify(t.Context(), local)
	must(t, err)
	return verdict
}

func (a attempt) compare(t *testing.T, verdict checks.Verdict) {
	var blocking, notices []string
	var shown string
	for _, f := range verdict.Findings {
		t.Logf("%s (%s): %s\n%s", f.Code, f.Level, f.Message, f.Excerpt)
		if !f.Blocks() {
			notices = append(notices, f.Code)
			continue
		}
		blocking = append(blocking, f.Code)
		if f.Code == a.blocks {
			shown += strings.Join([]string{f.Title, f.Message, f.Excerpt, ""}, "\n")
		}
	}
	if a.blocks != "" && !slices.Contains(blocking, a.blocks) {
		t.Errorf("blocked by %v, want %s", blocking, a.blocks)
	}
	if a.notice != "" && !slices.Contains(notices, a.notice) {
		t.Errorf("the notices are %v, want %s", notices, a.notice)
	}
	for _, unwanted := range []string{a.never, "invalid_handoff", "invalid_policy"} {
		if slices.Contains(slices.Concat(blocking, notices), unwanted) {
			t.Errorf("found %s", unwanted)
		}
	}
	for _, text := range a.shows {
		if !strings.Contains(shown, text) {
			t.Errorf("%s does not show %q", a.blocks, text)
		}
	}
	whole, err := json.Marshal(verdict)
	must(t, err)
	if strings.Contains(string(whole), credential()) {
		t.Error("the verdict repeats the secret")
	}
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow: makes real runs")
	}
}

// warming keeps parallel tests out of the one scratch folder of this process.
var warming sync.Mutex

// warmGoHome returns a home folder whose build cache holds the standard library.
// Compiling that takes most of a minute, so the folder is kept beside Go's own cache.
func warmGoHome(t *testing.T) (string, error) {
	warming.Lock()
	defer warming.Unlock()
	caches, err := os.UserCacheDir()
	if err != nil {
		caches = t.TempDir()
	}
	home := filepath.Join(caches, "handoff-tests", runtime.Version())
	if _, err := os.Stat(home); err == nil {
		return home, nil
	}
	scratch := fmt.Sprintf("%s-%d", home, os.Getpid())
	defer func() { _ = sandbox.Remove(scratch) }()
	made, err := makeGoHome(t, scratch)
	if err != nil {
		return "", err
	}
	// Another test process may have got there first.
	if err := os.Rename(made, home); !errors.Is(err, os.ErrExist) {
		return home, err
	}
	return home, nil
}

func makeGoHome(t *testing.T, dir string) (home string, err error) {
	tree, home := filepath.Join(dir, "warm-tree"), filepath.Join(dir, "warm-home")
	if err := errors.Join(os.MkdirAll(filepath.Join(tree, ".git"), 0o755), unpack("go", tree)); err != nil {
		return "", err
	}
	box, err := sandbox.New(t.Context(), sandbox.Options{Dir: filepath.Join(dir, "warm-runs")})
	if err != nil {
		return "", err
	}
	workspace, err := box.Open(t.Context(), sandbox.Spec{Tree: tree})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, workspace.Close()) }()
	result, err := workspace.Run(t.Context(), sandbox.Command{Script: "go test -count=1 ./... && go vet ./..."})
	if err != nil {
		return "", err
	}
	if result.ExitCode != 0 {
		return "", fmt.Errorf("warm the build cache: %s", result.Output)
	}
	return home, box.KeepHome(workspace, home)
}

func unpack(project, dir string) error {
	archive, err := txtar.ParseFile(filepath.Join("testdata", project+".txtar"))
	if err != nil {
		return err
	}
	return txtar.Write(archive, dir)
}

// credential has the shape of a GitHub token. It is computed, so that no file holds one.
func credential() string {
	return fmt.Sprintf("ghp_%.18x", sha256.Sum256([]byte("not a credential")))
}

func block(lines ...string) string {
	return "```yaml handoff\n" + strings.Join(lines, "\n") + "\n```\n"
}

// ran is a handoff with one passed check, and more keys for that check.
func ran(command string, keys ...string) string {
	return block("verification:", strings.Join(append([]string{fmt.Sprintf("- run: %q", command), "result: passed"}, keys...), "\n  "))
}

// with is a handoff with one passed check, and one more field.
func with(command, field string) string {
	return block("verification:", fmt.Sprintf("- run: %q", command), field)
}

// An edit changes the repository in dir.
type (
	edit  = func(t *testing.T, dir string)
	edits = []edit
)

func replace(path, old, text string) edit {
	return func(t *testing.T, dir string) {
		content, err := os.ReadFile(filepath.Join(dir, path))
		must(t, err)
		if n := strings.Count(string(content), old); n != 1 {
			t.Fatalf("%s holds %q %d times, want once", path, old, n)
		}
		must(t, os.WriteFile(filepath.Join(dir, path), []byte(strings.Replace(string(content), old, text, 1)), 0o644))
	}
}

// add appends to a file, which may be new.
func add(path, text string) edit {
	return func(t *testing.T, dir string) {
		name := filepath.Join(dir, path)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		must(t, err)
		_, err = file.WriteString(text)
		must(t, errors.Join(err, file.Close()))
	}
}

func gitEdit(args ...string) edit {
	return func(t *testing.T, dir string) { runGit(t, dir, args...) }
}

func commit(t *testing.T, dir string) {
	runGit(t, dir, "add", "--all")
	runGit(t, dir, "-c", "user.name=builder", "-c", "user.email=builder@example.com", "commit", "--message=Change the project")
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
