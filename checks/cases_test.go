package checks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
)

// A testCase is one file of testdata. testdata/README.md describes the format.
type testCase struct {
	policy  config.Policy
	facts   Facts
	results []scriptedResult
	want    []string
	// shown is nil unless the case lists the checks and claims.
	shown *string
	// repairable is nil unless the case lists the codes of the findings that the agent can clear.
	repairable *string
	// tests is the line about the tests, and runs are the names of all runs. Either may be empty.
	tests, runs string
	asked       []string
}

// A scriptedResult answers the steps that match On and Run.
type scriptedResult struct {
	On, Run string
	// Files, if set, are the paths that the run must take from the other commit.
	Files []string
	Result
	used bool
}

func decodeYAML(t *testing.T, data []byte, into any) {
	t.Helper()
	text, err := yaml.YAMLToJSON(data)
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		t.Fatal(err)
	}
}

func readCase(t *testing.T, file string) *testCase {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	c := &testCase{policy: config.DefaultPolicy()}
	c.facts = Facts{KnownAgent: true, Pull: Pull{Number: 1, Head: "head", MergeBase: "base"}}
	handoffs := 0
	for _, section := range archive.Files {
		switch section.Name {
		case "policy":
			if c.policy, err = config.ParsePolicy(section.Data); err != nil {
				t.Fatal(err)
			}
		case "facts":
			decodeYAML(t, section.Data, &c.facts)
		case "handoff", "withdrawn handoff":
			c.addHandoff(handoffs, section)
			handoffs++
		case "results":
			decodeYAML(t, section.Data, &c.results)
		case "want":
			c.want = strings.Split(strings.TrimSpace(string(section.Data)), "\n")
		case "shown":
			c.shown = new(string(section.Data))
		case "repairable":
			c.repairable = new(string(section.Data))
		case "tests":
			c.tests = strings.TrimSpace(string(section.Data))
		case "runs":
			c.runs = strings.TrimSpace(string(section.Data))
		default:
			t.Fatalf("unknown section %q", section.Name)
		}
	}
	c.policy.Sandbox, c.facts.Caps = config.Limits{}.Apply(c.policy.Sandbox)
	return c
}

func (c *testCase) addHandoff(i int, section txtar.File) {
	if i == len(c.facts.Thread) {
		c.facts.Thread = append(c.facts.Thread, Revision{})
	}
	revision := &c.facts.Thread[i]
	revision.Place = cmp.Or(revision.Place, int64(i+1))
	revision.Source = fmt.Sprint("comment ", revision.Place)
	revision.Form = comments.FormBlock
	revision.Withdrawn = section.Name == "withdrawn handoff"
	handoff, err := comments.Read("```yaml handoff\n" + string(section.Data) + "```\n")
	if err != nil {
		revision.Problem = &Problem{Cause: err.Error()}
		return
	}
	revision.Handoff = handoff
	c.facts.Artifacts = map[comments.Reference]Artifact{}
	for _, artifact := range handoff.Artifacts {
		c.facts.Artifacts[artifact] = Artifact{Commit: "head", Exists: slices.Contains(paths(c.facts.Patch), artifact.Path)}
	}
}

// runName is what a case calls a run.
func runName(run Run) string {
	if run.Probe != nil {
		return "probe"
	}
	name := run.Commit
	switch run.Graft.From {
	case "base":
		name = "old tests"
	case "head":
		name = "without fix"
	}
	if len(run.Graft.Renames) > 0 {
		name += " renamed"
	}
	if run.KeepGoing {
		name += " without stopping"
	}
	if len(run.Only) > 0 {
		name += " alone"
	}
	if run.Attempt > 0 {
		name += " retry"
	}
	return name
}

// result is the first scripted result that matches. A retry repeats the first try; any other step passes.
func (c *testCase) result(run Run, step Step) Result {
	for _, name := range []string{runName(run), strings.TrimSuffix(runName(run), " retry")} {
		for i, r := range c.results {
			sameFiles := r.Files == nil || slices.Equal(r.Files, run.Graft.Paths)
			if r.On == name && (r.Run == "" || r.Run == step.Script) && sameFiles {
				c.results[i].used = true
				return r.Result
			}
		}
	}
	return Result{}
}

func (c *testCase) decide() Verdict {
	c.facts.Results = map[string][]Result{}
	for {
		verdict := Decide(c.policy, c.facts)
		runs := verdict.Pending
		if len(runs) == 0 && slices.ContainsFunc(c.results, func(r scriptedResult) bool { return r.On == "probe" }) {
			runs = verdict.Background
		}
		if len(runs) == 0 {
			return verdict
		}
		for _, run := range runs {
			c.asked = append(c.asked, runName(run))
			for _, step := range run.Steps {
				c.facts.Results[run.Key()] = append(c.facts.Results[run.Key()], c.result(run, step))
			}
		}
	}
}

func (c *testCase) compare(t *testing.T, verdict Verdict) {
	got := []string{string(verdict.Outcome)}
	texts := []string{""}
	for _, f := range verdict.Findings {
		line := string(f.Level) + " " + f.Code
		if f.Level == LevelReview && f.Blocks() && !f.Approvable() {
			line += " unapprovable"
		}
		got = append(got, line)
		texts = append(texts, f.Title+" "+f.Message+" "+f.Fix)
	}
	matches := len(got) == len(c.want)
	for i := 0; matches && i < len(got); i++ {
		line, phrases, _ := strings.Cut(c.want[i], ": ")
		inText := func(phrase string) bool { return strings.Contains(texts[i], phrase) }
		matches = line == got[i] && all(strings.Split(phrases, " ... "), inText)
	}
	if !matches {
		t.Errorf("got %q\nwant %q%s", got, c.want, strings.Join(texts, "\n"))
	}
	repairable := ""
	for _, f := range verdict.Findings {
		if f.Repairable {
			repairable += f.Code + "\n"
		}
	}
	if c.repairable != nil && *c.repairable != repairable {
		t.Errorf("the agent can repair\n%s", repairable)
	}
	shown := ""
	for _, check := range verdict.Checks {
		shown += strings.TrimSpace(fmt.Sprintf("%s: %s %s", check.Run, check.Source, check.Observed)) + "\n"
	}
	for _, claim := range verdict.Claims {
		shown += fmt.Sprintf("%s: %s\n", claim.Text, claim.Status)
	}
	if c.shown != nil && *c.shown != shown {
		t.Errorf("it shows\n%s", shown)
	}
	if c.tests != "" && c.tests != verdict.TestChanges.String() {
		t.Errorf("it says %q", verdict.TestChanges)
	}
	if asked := strings.Join(c.asked, ", "); c.runs != "" && c.runs != asked {
		t.Errorf("it asks for %s", asked)
	}
	for _, r := range c.results {
		if !r.used {
			t.Errorf("Decide did not ask for the run %q of %q", r.On, r.Run)
		}
	}
}

// checkLifting approves every finding, then overrides every finding.
func (c *testCase) checkLifting(t *testing.T, verdict Verdict) {
	var ids []string
	for _, f := range verdict.Findings {
		ids = append(ids, f.ID)
	}
	for _, override := range []string{"", c.facts.Pull.Head} {
		facts := c.facts
		facts.Approvals = []Approval{{By: "maintainer", Findings: ids, Override: override}}
		for _, after := range Decide(c.policy, facts).Findings {
			i := slices.Index(ids, after.ID)
			if i < 0 {
				continue
			}
			before := verdict.Findings[i]
			if want := before.Blocks() && override == "" && !before.Approvable(); after.Blocks() != want {
				t.Errorf("%s with override %q: blocks is %t", after.Code, override, after.Blocks())
			}
		}
	}
}

func checkStoredForm(t *testing.T, verdict Verdict) {
	text, err := json.Marshal(verdict)
	if err != nil {
		t.Fatal(err)
	}
	var stored Verdict
	if err := json.Unmarshal(text, &stored); err != nil || !reflect.DeepEqual(stored.Findings, verdict.Findings) {
		t.Errorf("the findings differ after JSON: %+v, %v", stored.Findings, err)
	}
}

func TestCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	var wanted []string
	for _, file := range files {
		c := readCase(t, file)
		wanted = append(wanted, c.want...)
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			verdict := c.decide()
			c.compare(t, verdict)
			c.checkLifting(t, verdict)
			checkStoredForm(t, verdict)
		})
	}
	for _, code := range config.FindingCodes() {
		if !strings.Contains(strings.Join(wanted, "\n"), " "+code) {
			t.Errorf("no case expects %s", code)
		}
	}
}
