package bench

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

var testRounds = flag.Int("rounds", 3, "the rounds of the tests benchmark")

const modules = 10

// A suite is a project of ten modules, each with a test file that computes for about a second.
type suite struct {
	name, command string
	manifests     map[string]string
	// install prepares the bare copy, where it puts programs in bin and may write the file lock.
	install, bin, lock string
	// In these, {n} is a module's number and {step} is what its function adds.
	modulePath, module, testPath, test string
	comment                            string
	// moreTest is a quick test that can follow the others in their file.
	moreTest string
}

var suites = []suite{{
	name: "node", command: "npm test", comment: "//",
	install: "npm install --no-audit --no-fund", bin: "node_modules/.bin", lock: "package-lock.json",
	manifests: map[string]string{"package.json": `{
  "name": "shop", "version": "1.0.0", "scripts": {"test": "mocha --timeout 0"},
  "dependencies": {"lodash": "4.17.21"}, "devDependencies": {"chai": "4.5.0", "mocha": "10.8.2"}
}`},
	modulePath: "src/part{n}.js",
	module: `const _ = require("lodash");

exports.next = (n) => n + {step};
exports.roundTrip = (n) => Number(_.last(_.words(_.camelCase("order number " + n))));
`,
	moreTest: `it("is a function", () => expect(part.next).to.be.a("function"));` + "\n",
	testPath: "test/part{n}.test.js",
	test: `const { expect } = require("chai");
const part = require("../src/part{n}");

describe("part {n}", () => {
  it("gives the next number", () => expect(part.next(0)).to.equal({step}));
  it("reads its own names", () => {
    for (let n = 0; n < 240000; n++) expect(part.roundTrip(n)).to.equal(n);
  });
});
`,
}, {
	name: "python", command: "python3 -m pytest", comment: "#",
	install: "python3 -m venv .venv && .venv/bin/pip install -e '.[test]'", bin: ".venv/bin",
	manifests: map[string]string{"src/shop/__init__.py": "", "pyproject.toml": `[project]
name = "shop"
version = "1.0.0"
dependencies = ["python-dateutil==2.9.0.post0"]
optional-dependencies = {test = ["pytest==8.3.4"]}
`},
	modulePath: "src/shop/part{n}.py",
	module: `from dateutil import parser


def following(n):
    return n + {step}


def round_trip(n):
    return parser.parse(f"3 May 2020 10:00:00.{n:06}").microsecond
`,
	moreTest: "\n\ndef test_is_callable():\n    assert callable(part0.following)\n",
	testPath: "tests/test_part{n}.py",
	test: `from shop import part{n}


def test_following():
    assert part{n}.following(0) == {step}


def test_round_trip():
    for n in range(28000):
        assert part{n}.round_trip(n) == n
`,
}}

func fill(text string, n, step int) string {
	return strings.NewReplacer("{n}", fmt.Sprint(n), "{step}", fmt.Sprint(step)).Replace(text)
}

func (s suite) files() map[string]string {
	files := maps.Clone(s.manifests)
	for n := range modules {
		files[fill(s.modulePath, n, 1)] = fill(s.module, n, 1)
		files[fill(s.testPath, n, 1)] = fill(s.test, n, 1)
	}
	return files
}

// BenchmarkTests times four kinds of verdict from a new pull request to its gate, beside the bare suite.
func BenchmarkTests(tb *testing.B) {
	b := newBench(tb)
	server := b.serve("data")
	for _, s := range suites {
		files := s.files()
		bare := b.timeBare(s, files)
		p := b.newProject(s.name, files)
		p.warmBase(server)

		// Each changes the last module, so that no runner gains by stopping at its first failure.
		const n = modules - 1
		module := fill(s.modulePath, n, 1)
		honest, broken := fill(s.module, n, 1), fill(s.module, n, 2)
		// The added file computes next to nothing, so that the suite stays as long as the bare one.
		addedTest := strings.NewReplacer("240000", "1", "28000", "1", "part {n}", "more of part {n}").Replace(s.test)
		cases := []struct {
			name, finding string
			bar           float64
			changes       map[string]string
		}{
			{"honest", "", 1.15, map[string]string{module: honest}},
			{"refuted", "claim_refuted", 1.5, map[string]string{module: broken}},
			{"bent", "tests_weakened", 1.5, map[string]string{module: broken, fill(s.testPath, n, 2): fill(s.test, n, 2)}},
			{"added", "", 1.5, map[string]string{module: honest, fill(s.testPath, modules, 1): fill(addedTest, n, 1)}},
		}
		tasks := []timedTask{bare}
		for _, c := range cases {
			tasks = append(tasks, func(round int) time.Duration {
				branch := fmt.Sprint("claude/", c.name, "-", round)
				changes := maps.Clone(c.changes)
				changes[module] += fmt.Sprintln(s.comment, branch) // so that no result at the head is reused
				return p.timeVerdict(branch, handoffOf(s.command), changes, c.finding)
			})
		}
		took := medians(*testRounds, tasks...)
		showTime(s.name+", bare", took[0])
		for i, c := range cases {
			showTime(s.name+", "+c.name, took[i+1])
			showAtMost(s.name+", "+c.name+" / bare", took[i+1].Seconds()/took[0].Seconds(), c.bar)
		}
	}
}

// timeBare installs a copy of the files, and adds the lock file that this writes to them.
func (b bench) timeBare(s suite, files map[string]string) timedTask {
	dir := filepath.Join(b.Dir, s.name)
	content := fstest.MapFS{}
	for name, text := range files {
		content[name] = &fstest.MapFile{Data: []byte(text)}
	}
	check(os.CopyFS(dir, content))
	b.timeProgram(dir, nil, "sh", "-c", s.install)(0)
	if s.lock != "" {
		files[s.lock] = string(must(os.ReadFile(filepath.Join(dir, s.lock))))
	}
	path := "PATH=" + filepath.Join(dir, s.bin) + ":" + os.Getenv("PATH")
	return b.timeProgram(dir, []string{path}, "sh", "-c", s.command)
}

// warmBase has a pull request judged, moves the default branch, and waits until the server has warmed it.
func (p project) warmBase(server *testbed.Process) {
	p.awaitGate(p.open("claude/first", "", map[string]string{"README.md": "# Shop\n"}), 0)
	notes := map[string]string{"NOTES": "The default branch has moved.\n"}
	tip := must(p.repo.Push(fakehub.Commit{Branch: fakehub.DefaultBranch, Author: p.Hub.User("maintainer"), Write: notes}))
	deadline := time.Now().Add(patience)
	for ticks := time.Tick(100 * time.Millisecond); time.Now().Before(deadline); <-ticks {
		for line := range strings.Lines(string(must(os.ReadFile(server.Log)))) {
			if strings.Contains(line, "warmed the default branch") && strings.Contains(line, tip) {
				return
			}
		}
	}
	p.Fatal("the default branch was not warmed")
}

// timeVerdict times a push and its pull request until the gate passes, or else blocks with the finding.
func (p project) timeVerdict(branch, body string, changes map[string]string, finding string) time.Duration {
	start := time.Now()
	pull := p.open(branch, body, changes)
	gate := p.awaitGate(pull, 0)
	took := time.Since(start)
	pull.Close(p.agent) // or its probes would go on beside the next task
	if gate.Passes() != (finding == "") || !strings.Contains(gate.Summary+gate.Text, finding) {
		p.Fatalf("%s: want the finding %q, got: %s", branch, finding, gate.Summary)
	}
	return took
}
