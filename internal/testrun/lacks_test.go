package testrun

import (
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
)

func TestLacks(t *testing.T) {
	const notFound = "FileNotFoundError: [Errno 2] No such file or directory: "
	const inSubprocess = `  File "/usr/lib/python3/subprocess.py", line 9, in _execute_child` + "\n"
	in := Input{
		IsAbsent: func(name string) bool { return !slices.Contains([]string{"git", "/bin/sh"}, name) },
	}
	inLog := func() string { return "logged" }
	for message, want := range map[string]string{
		inSubprocess + notFound + "'render'":                        "render",
		`exec: "render": executable file not found in $PATH`:        "render",
		"spawnSync render ENOENT":                                   "render",
		"Command failed: render\n/bin/sh: 1: render: not found":     "render",
		`java.io.IOException: Cannot run program "render": error=2`: "render",
		"Errno::ENOENT: No such file or directory - render":         "render",
		"Command 'logged' returned non-zero exit status 127.":       "logged",
		"open /sys/class/net: no such file or directory":            "/sys/class/net",
		"/bin/sh: 1: /opt/render/run: not found":                    "/opt/render/run",

		notFound + "'rows.json'":                                  "",
		notFound + "'/workspace/etc/rows'":                        "",
		notFound + "'/var/tmp/rows'":                              "",
		inSubprocess + notFound + "'./render.sh'":                 "",
		"spawn scripts/render ENOENT":                             "",
		"sh: 1: git: not found":                                   "",
		"No such file or directory @ rb_sysopen - rows":           "",
		"a_test.go:127: dial 127.0.0.1: user 7: alice: not there": "",
	} {
		if got := in.lacks(tally.Failure{Message: tally.Lines(message)}, "", 0, inLog); got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}

func TestLacksFromSource(t *testing.T) {
	const source = `fn renders() {
		Command::new("render")
			.output().unwrap(); }
		fn adds() { assert_eq!(5, 6); }
		def test_tool():
			assert shutil.which("tool") is not None
		def test_either():
			quick = shutil.which("optional")
			assert 5 == 6`
	in := Input{IsAbsent: func(string) bool { return true }, Read: func(string) []byte { return []byte(source) }}
	for line, want := range map[int]string{0: "", 3: "render", 4: "", 6: "tool", 9: "", 99: ""} {
		if got := in.lacks(tally.Failure{Message: []string{"failed"}}, "tests/a", line, nil); got != want {
			t.Errorf("line %d: got %q, want %q", line, got, want)
		}
	}
}

func TestQuotedResults(t *testing.T) {
	const goSample = "--- FAIL: TestX (0.00s)\nFAIL\tpkg\t0.1s\n"
	const passed = "Ran 3 tests in 0.001s\n\nOK\n"
	const clean = "3/0/0 [3]"
	for name, c := range map[string]struct{ output, files, want string }{
		"no such language":   {goSample + passed, "test_x.py", clean},
		"no such test":       {goSample + passed, "test_x.py b_test.go", clean},
		"a passing sample":   {fixture(t, "cargo-ok.txt") + passed, "test_x.py", "3/0/0 [3 4]"},
		"its own runner":     {fixture(t, "unittest.txt") + passed, "test_x.py", "3/0/0 []"},
		"a hidden test":      {goSample + passed, "test_x.py TestX_test.go", "3/1/0 []; pkg TestX @:0"},
		"a hidden package":   {goSample + fixture(t, "go-ok.txt"), "TestX_test.go", "1/1/0 []; pkg TestX @:0"},
		"nothing printed it": {goSample, "test_x.py", "0/1/0 []; pkg TestX @:0"},
		"a hidden suite": {
			fixture(t, "unittest.txt") + passed, "tests/test_a.py",
			"4/1/1 [4 5 6]; tests.test_a.A.test_add @tests/test_a.py:7",
		},
	} {
		got := brief(Read(Input{
			Output: c.output, Root: "/workspace", Passed: true,
			Files: func() []string { return strings.Fields(c.files) },
			Read:  func(file string) []byte { return []byte("func " + strings.TrimSuffix(file, "_test.go")) },
		}))
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
