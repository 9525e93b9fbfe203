package app

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// agreeing are scenarios that need neither a button nor what only the App remembers.
const agreeing = "honest claim_refuted check_failed forbidden_action needs_approval review_approves approval_rebase " +
	"stale_handoff ci_stands_in person policy_checks queue_merge report_mode tests_changed invalid_policy secret_exposed"

// TestWaysInAgree plays scenarios again. Wherever one looks at a finished gate,
// `verify --pr` and the Action must give the same verdict, with the same findings.
func TestWaysInAgree(t *testing.T) {
	if testing.Short() {
		t.Skip("make test-all compares the App with verify --pr and the Action")
	}
	// Not t.TempDir: its parent is closed to the sandbox's user.
	dir, err := os.MkdirTemp("", "handoff-agreement-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	binary := filepath.Join(dir, "handoff")
	build := exec.Command("sh", "-ec", `chmod 755 "$0"; go build -o "$1" ../cmd/handoff`, dir, binary)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var files []string
	for name := range strings.FieldsSeq(agreeing) {
		files = append(files, "testdata/"+name+".txtar")
	}
	runScenarios(t, nil, files, func(s *scenario, command string) {
		switch command {
		case "gate":
			s.compareOnPull(t, binary)
		case "group":
			s.compareOnGroup(t, binary)
		}
	})
}

func (s *scenario) compareOnPull(t *testing.T, binary string) {
	gate, _ := s.pull.Gate()
	if gate.Status != "completed" {
		return
	}
	envelope, _ := receipt.InGate(gate.Text)
	signed, err := receipt.Read(envelope)
	s.ts.Check(err)
	inApp, err := json.Marshal(signed)
	s.ts.Check(err)

	verify := exec.Command(binary, "verify", "--json", "--pr", s.repo.FullName()+"#"+strconv.Itoa(s.pull.Number))
	verify.Dir = t.TempDir()
	// With an App that does not exist, it takes nothing from the gate that it is compared with.
	verify.Env = append(os.Environ(), "HANDOFF_GITHUB_URL="+s.hub.URL, "HANDOFF_APP_ID=1", "HANDOFF_DATA_DIR="+verify.Dir,
		"GH_TOKEN="+s.hub.UserToken(s.hub.User("maintainer")))
	var progress strings.Builder
	verify.Stderr = &progress
	printed, _ := verify.Output() // the JSON says whether it is blocked
	s.requireSame("verify --pr", inApp, printed, progress.String())

	step := s.runAction(t, binary, s.pull.Head(), "pull_request", s.pull.Event(nil), gate)
	saved, _ := os.ReadFile(step.Outputs["json"]) // with none, the log says why
	s.requireSame("the Action", inApp, saved, step.Log)
}

func (s *scenario) compareOnGroup(t *testing.T, binary string) {
	group := s.groups[s.pull.Pull]
	if gate, _ := group.Gate(); gate.Status == "completed" {
		s.runAction(t, binary, group.Head(), "merge_group", group.Event(), gate)
	}
}

// runAction requires that the job passes if the gate does, and otherwise is blocked.
func (s *scenario) runAction(
	t *testing.T, binary, commit, event string, payload []byte, gate fakehub.CheckRun,
) testbed.StepResult {
	job, err := testbed.NewJob(t.Context(), s.hub, s.repo, commit, t.TempDir(), "..", binary)
	s.ts.Check(err)
	step, err := job.Run(t.Context(), event, payload)
	s.ts.Check(err)
	if (step.Status == 0) != gate.Passes() || step.Status > 1 {
		s.ts.Fatalf("the gate is %s, and the Action exits with %d:\n%s", gate.State(), step.Status, step.Log)
	}
	return step
}

func (s *scenario) requireSame(who string, inApp, other []byte, log string) {
	describe := func(document []byte) []string {
		var verdict struct {
			Verdict  string
			Findings []struct {
				Code, Level string
				LiftedBy    string `json:"lifted_by"`
			}
		}
		if err := json.Unmarshal(document, &verdict); err != nil {
			s.ts.Fatalf("%s gave no verdict: %v\n%s", who, err, log)
		}
		parts := []string{verdict.Verdict}
		for _, f := range verdict.Findings {
			// Only the App probes unasked.
			if f.Code != "untested_change" {
				parts = append(parts, f.Level+" "+f.Code+" "+f.LiftedBy)
			}
		}
		return parts
	}
	if want, got := describe(inApp), describe(other); !slices.Equal(got, want) {
		s.ts.Fatalf("the App says %q, and %s says %q:\n%s", want, who, got, log)
	}
}
