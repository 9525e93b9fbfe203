package testrun

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
)

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func read(output string, reports map[string][]byte) *Report {
	return Read(Input{Output: output, Reports: reports, Root: "/workspace", Files: func() []string {
		return strings.Fields(`a/a_test.go z/a_test.go b/b_test.go c/c_test.go d/d_test.go tests/test_a.py bad/test_b.py
			test/a.test.js test/b.test.js bad.js Cargo.toml src/lib.rs spec/a_spec.rb bad_spec.rb src/test/java/app/SumTest.java`)
	}})
}

func brief(r *Report) string {
	if r == nil {
		return "nil"
	}
	text := fmt.Sprintf("%d/%d/%d %v", r.Passed, r.Failed, r.Skipped, r.Totals)
	if r.None {
		text += " none"
	}
	for _, f := range r.Failures {
		text += fmt.Sprintf("; %s @%s:%d", f.Name, f.Path, f.Line)
		if f.Load {
			text += " load"
		}
	}
	return text
}

func TestRealRunners(t *testing.T) {
	const goFail, pyFail = "; example.com/m/a TestAdd/two @a/a_test.go:6", "1/1/1 [1 2 3]; tests/test_a.py::A::test_add @tests/test_a.py:7"
	const goBroken = "; example.com/m/b @b/b_test.go:3 load"
	for _, c := range [][3]string{
		{"go-plain", "0/3/0 []" + goFail + goBroken + "; example.com/m/c TestC @c/c_test.go:3; example.com/m/d @d/d_test.go:3 load", ""},
		{"go-v", "2/2/1 [1 2 3 4 5]" + goFail, "got 3, want 4"},
		{"go-json", "2/2/1 [1 2 3 4 5]" + goBroken + goFail, "undefined: missing"},
		{"go-ok", "1/0/0 [1]"}, {"go-none", "0/0/0 [0] none"}, {"go-skip", "0/0/1 [0 1] none"},
		{"go-missing", "0/0/0 []; ./nope @:0 load", "directory not found"},
		{"pytest", pyFail, "3 != 4"}, {"pytest-q", pyFail, "3 != 4"}, {"pytest-none", "0/0/0 [0] none"},
		{"pytest-v", "1/1/1 [1 2 3]; A.test_add @tests/test_a.py:7", "3 != 4"},
		{"pytest-load", "0/1/0 [0 1]; bad/test_b.py @bad/test_b.py:1 load", "No module named"},
		{"unittest", "1/1/1 [1 2 3]; tests.test_a.A.test_add @tests/test_a.py:7", "3 != 4"},
		{"unittest-load", "0/1/0 [0 1]; test_b @bad/test_b.py:1 load", "No module named"},
		{"unittest-none", "0/0/0 [0] none"},
		{"jest", "1/1/1 [1 2 3]; test/a.test.js › sum › adds @test/a.test.js:2", "Received: 3"},
		{"jest-load", "0/0/0 []; test/b.test.js @test/b.test.js:1 load", "Cannot find module"},
		{"jest-none", "0/0/0 [0] none"}, {"jest-skip", "0/0/3 [0 3] none"},
		{"vitest", "1/1/1 [1 2 3]; test/a.test.js > sum > adds @test/a.test.js:2", "expected 3 to be 4"},
		{"vitest-load", "0/0/0 []; test/b.test.js @test/b.test.js:1 load", "Cannot find module"},
		{"vitest-none", "0/0/0 [0] none"}, {"vitest-skip", "0/0/3 [0 3] none"},
		{"mocha", "1/1/1 [1 2 3]; sum adds @test/a.test.js:2", "3 !== 4"},
		{"mocha-load", "0/0/0 []; mocha @test/b.test.js:1 load", "Cannot find module"},
		{"mocha-none", "0/0/0 [0] none"}, {"mocha-skip", "0/0/0 [0] none"},
		{"bun", "1/1/1 [1 2 3]; test/a.test.js > sum > adds @test/a.test.js:0", "Received: 3"},
		{"bun-load", "0/1/0 [0 1]; test/b.test.js @test/b.test.js:0 load", "Cannot find module"},
		{"bun-none", "0/0/0 [0] none"}, {"bun-skip", "0/0/0 [0] none"},
		{"node-tap", "1/1/1 [1 2 3]; test/a.test.js > sum > adds @test/a.test.js:3", "3 !== 4"},
		{"node-spec", "1/1/1 [1 2 3]; test/a.test.js > adds @test/a.test.js:3", "3 !== 4"},
		{"node-tap-load", "0/1/0 [0 1]; bad.js @bad.js:1 load", "Cannot find module"},
		{"node-spec-load", "0/1/0 [0 1]; bad.js @bad.js:1 load", "Cannot find module"},
		{"node-tap-empty", "0/0/0 [0 1] none"}, {"node-spec-empty", "0/0/0 [0 1] none"},
		{"node-tap-none", "0/0/3 [0 3] none"}, {"node-spec-none", "0/0/3 [0 3] none"},
		{"cargo", "1/1/1 [1 2 3]; m src/lib.rs adds @src/lib.rs:3", "left: 3"},
		{"cargo-load", "0/0/0 []; m @src/lib.rs:1 load", "cannot find function"},
		{"cargo-ok", "1/0/0 [1]"}, {"cargo-none", "0/0/0 [0] none"},
		{"rspec", "1/1/1 [1 2 3]; spec/a_spec.rb sum adds @spec/a_spec.rb:4", "got: 3"},
		{"rspec-load", "0/0/0 []; bad_spec.rb @bad_spec.rb:1 load", "cannot load"},
		{"rspec-none", "0/0/0 [0] none"},
	} {
		output := fixture(t, c[0]+".txt")
		for _, text := range []string{output, "make: Entering directory\n" + strings.ReplaceAll(output, "\n", "\x1b[0m\r\n")} {
			r := read(text, nil)
			if got := brief(r); got != c[1] {
				t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[1])
			} else if c[2] != "" && !strings.Contains(r.Failures[0].Message, c[2]) {
				t.Errorf("%s: message %q", c[0], r.Failures[0].Message)
			}
		}
	}
}

// The Maven and Gradle samples are written by hand.
func TestComposedOutput(t *testing.T) {
	const cut, banner = "[9 bytes of output cut]\n", "=== test session starts ===\n"
	noisy := fixture(t, "go-plain.txt") + fixture(t, "pytest.txt") + fixture(t, "mocha.txt")
	for _, c := range [][2]string{
		{"hello\n", "nil"},
		{cut, "nil"},
		{"ok  \tm/a\t(cached)\n" + fixture(t, "go-none.txt"), "0/0/0 []"},
		{"BenchmarkA-2 \t100\t5 ns/op\nPASS\nok  \tm\t1.0s\n", "0/0/0 []"},
		{fixture(t, "go-ok.txt") + fixture(t, "cargo-ok.txt") + fixture(t, "jest-none.txt"), "2/0/0 [2]"},
		{fixture(t, "go-ok.txt") + cut + fixture(t, "go-ok.txt"), "2/0/0 []"},
		{banner + "collected 2 items\n" + cut + "=== 2 passed in 1.0s ===\n", "2/0/0 [2]"},
		{banner + "collected 5 items\n" + cut + "=== 2 passed in 1.0s ===\n", "2/0/0 []"},
		{"=== RUN   TestA\n" + noisy + "--- PASS: TestA (0.00s)\nPASS\nok  \tm\t1.0s\n", "1/0/0 [1]"},
		{banner + noisy + "=== 1 passed in 1.0s ===\n", "1/0/0 [1]"},
		{"make: *** No rule to make target 'test'.  Stop.\n", "0/0/0 []; test command @:0 load"},
		{"[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s <<< FAILURE! -- in app.SumTest\n" +
			"[ERROR] app.SumTest.adds -- Time elapsed: 0.01 s <<< FAILURE!\nexpected: <4>\n\tat app.SumTest.adds(SumTest.java:9)\n" +
			"[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1\n", "1/1/1 [1 2 3]; app.SumTest.adds @src/test/java/app/SumTest.java:9"},
		{"[INFO] Tests are skipped.\n", "0/0/0 [0] none"},
		{"> Task :test FAILED\n\nSumTest > adds() FAILED\n    AssertionFailedError at SumTest.java:9\n\n3 tests completed, 1 failed\n",
			"2/1/0 []; SumTest > adds() @src/test/java/app/SumTest.java:9"},
		{"> Task :test NO-SOURCE\n", "0/0/0 [0] none"},
		{"> Task :test UP-TO-DATE\n", "0/0/0 []"},
	} {
		if got := brief(read(c[0], nil)); got != c[1] {
			t.Errorf("%.80q:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestJUnitCountsOnce(t *testing.T) {
	xml := []byte(fixture(t, "junit.xml"))
	reports := map[string][]byte{"a.xml": xml, "copy.xml": xml, "coverage.xml": []byte("<coverage/>"), "torn.xml": []byte("<a")}
	for _, output := range []string{"", fixture(t, "pytest.txt")} {
		got := brief(read(output, reports))
		if !strings.HasPrefix(got, "1/1/1 [1 2 3]; ") || !strings.HasSuffix(got, "@tests/test_a.py:7") || strings.Count(got, ";") != 1 {
			t.Error(got)
		}
	}
}

func TestLimits(t *testing.T) {
	var output strings.Builder
	for i := range 500 {
		fmt.Fprintf(&output, "--- FAIL: Test%d (0.00s)\n    %s\n", i, strings.Repeat("語", 700))
	}
	r := read(output.String()+"FAIL\tm\t1.0s\n", nil)
	if r.Failed != 500 || len(r.Failures) != tally.MaxFailures || r.Failures[0].Message != strings.Repeat("語", 333) {
		t.Errorf("%d failed, %d listed, message %q", r.Failed, len(r.Failures), r.Failures[0].Message)
	}
}

func TestRoleOf(t *testing.T) {
	for role, files := range map[Role]string{
		Code:   "main.go go.mod Cargo.toml package-lock.json latest.py contest.js api/spec/spec.go internal/fixtures/load.go src/main/java/test/A.java",
		Test:   "a_test.go a/testdata/package.json test_a.py tests/data.csv a.spec.tsx __snapshots__/a.snap test.sh a.bats spec/helper.rb src/test/java/A.java",
		Config: "package.json web/jest.config.ts .mocharc.yml tests/conftest.py Makefile .cargo/config.toml build.gradle.kts .rspec",
	} {
		for _, file := range strings.Fields(files) {
			if got := RoleOf(file); got != role {
				t.Errorf("%s: got %d, want %d", file, got, role)
			}
		}
	}
}
