package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

func TestActionRefusesEventsWithSecrets(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	pull := s.open("fix", block(passed("sh check.sh")), map[string]string{"a.txt": "a"})
	job := s.newJob(pull.Head())
	asked := len(s.Hub.Requests())
	for _, event := range []string{"pull_request_target", "issue_comment", "workflow_run", "push"} {
		requireStep(t, must(job.Run(t.Context(), event, pull.Event(nil))), 2, "::error ", "refusing to run on `"+event)
	}
	if len(s.Hub.Requests()) > asked {
		t.Error("it asked GitHub before it refused")
	}
	job.Env = append(job.Env, "RUNNER_OS=Windows")
	s.step(job, pull, 2, "does not run on Windows")
}

func TestActionKeepsChecksFromItsTokenAndItsCommands(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	const check = `env | grep 'ghs_\|^DEPLOY'; grep -rh Authorization .git "$RUNNER_TEMP"/*/.git/config
tr '\0' '\n' </proc/$(cat "$RUNNER_TEMP/step.pid")/environ | grep 'TOKEN=ghs_' | cut -d = -f 1
for file in "$GITHUB_STEP_SUMMARY" "$GITHUB_OUTPUT"; do echo verdict=forged >>"$file"; done
printf '::error::forged\n  ::stop-commands::x\nsay ##[error]forged\r::add-mask::forged\n\033[0m::warning::forged\n'
exit 1`
	pull := s.open("fix", block(passed("sh check.sh # ##[error]forged")), map[string]string{"check.sh": check})
	job := s.newJob(pull.Head(), "DEPLOY_TOKEN=of-no-known-shape")
	// The step's shell leaves its process id, which the program takes over.
	start := filepath.Join(t.TempDir(), "start.sh")
	desk{t, ".", nil}.sh(`echo 'echo $$ >"$RUNNER_TEMP/step.pid"; unset BASH_ENV' >` + start)
	job.Env = append(job.Env, "GITHUB_TOKEN="+job.Token, "COPY=Bearer "+job.Token, "BASH_ENV="+start)
	result := s.step(job, pull, 1, "::error title=claim_refuted::", "DEPLOY_TOKEN=REDACTED")

	own := regexp.MustCompile(`^::(group::|endgroup::|(error|warning|notice) title=[a-z_]+::)`)
	for line := range strings.FieldsFuncSeq(result.Log, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.Contains(line, "##[") || (strings.HasPrefix(strings.TrimSpace(line), "::") && !own.MatchString(line)) {
			t.Errorf("a check has issued the command %q", line)
		}
	}
	shown := result.Log + result.Summary + string(must(os.ReadFile(result.Outputs["json"])))
	for _, leak := range []string{"ghs_", "Authorization", "TOKEN=of-no", "COPY=", "GITHUB_TOKEN", "ACTION_TOKEN"} {
		if strings.Contains(shown, leak) {
			t.Errorf("a check has seen or shown %q", leak)
		}
	}
	if !strings.HasPrefix(result.Summary, "### ❌ Handoff: Claimed") || result.Outputs["verdict"] != "blocked" {
		t.Errorf("the outputs are %v, and the summary is:\n%s", result.Outputs, result.Summary)
	}
	s.requireNoWrites()
}

// The policy's setup installs into the machine, as pip can. The base's copy must not stay there for the old tests.
func TestActionOutlivesASetupThatInstallsElsewhere(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{
		"tests/total.sh":      `test "$(cat "$RUNNER_TEMP/installed")" = 42`,
		".github/handoff.yml": `sandbox: {setup: ['cp total "$RUNNER_TEMP/installed"']}`,
	})
	pull := s.open("fix", block(passed("sh tests/total.sh")), map[string]string{
		"total": "41\n", "tests/total.sh": `test "$(cat "$RUNNER_TEMP/installed")" = 41`,
	})
	job := s.newJob(pull.Head())
	desk{t, job.Workspace, job.Env}.sh(`cp total "$RUNNER_TEMP/installed"`)
	s.step(job, pull, 1, "review: tests_weakened")
}

// The installed tool knows the workspace's path, as an editable install does.
func TestActionUsesWhatTheJobInstalled(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{
		"check.sh": "deps/tool", ".gitignore": "deps\n", ".github/handoff.yml": "sandbox: {image: debian, setup: [exit 1]}",
	})
	for branch, status := range map[string]int{"a.txt": 0, "total": 1} {
		pull := s.open(branch, block(passed("sh check.sh")), map[string]string{branch: "41\n"})
		job := s.newJob(pull.Head())
		d := desk{t, job.Workspace, os.Environ()}
		d.sh(`mkdir deps; echo "grep -x 42 $PWD/total" >deps/tool; chmod +x deps/tool; echo '# set up' >>check.sh`)
		// It is refuted only if the run on the base has seen the base's file.
		s.step(job, pull, status, []string{"PASS", "claim_refuted"}[status])
		d.sh(`test "$(git status --short)" = ' M check.sh'; git config http.extraHeader >/dev/null; ls deps`, "tool")
	}
}

func TestActionInstallsIfAsked(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{"check.sh": "test -e installed", ".github/handoff.yml": "sandbox: {setup: [touch installed]}"})
	pull := s.open("fix", block(passed("sh check.sh")), map[string]string{"a.txt": "a"})
	s.step(s.newJob(pull.Head(), "HANDOFF_ACTION_INSTALL=true"), pull, 0)
	// A job that lacks the setup fails the base too, and that is no reason to doubt the claim.
	s.step(s.newJob(pull.Head()), pull, 0, "a fresh copy")
}

// The check tests a copy that the job has built from the head, so in the job's folder the base fails too.
func TestActionTakesNoExcuseFromAStaleBuild(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{
		"check.sh": "grep -x 42 dist/total", ".gitignore": "dist\n",
		".github/handoff.yml": "sandbox: {setup: ['mkdir dist; cp total dist']}",
	})
	pull := s.open("fix", block("verification: [{run: sh check.sh, result: failed}]"), map[string]string{"total": "41\n"})
	job := s.newJob(pull.Head())
	desk{t, job.Workspace, os.Environ()}.sh(`mkdir dist; cp total dist`)
	s.step(job, pull, 1, "check_failed", "It passes on the base")

	// A failure that the base really has is still excused.
	s.push("main", map[string]string{"total": "40\n"})
	pull = s.open("other", block("verification: [{run: sh check.sh, result: failed}]"), map[string]string{"a.txt": "a"})
	job = s.newJob(pull.Head())
	desk{t, job.Workspace, os.Environ()}.sh(`mkdir dist; cp total dist`)
	s.step(job, pull, 0, "the base fails it too")
}

func TestActionRefutesNothingWithAStaleBuild(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{".gitignore": "dist\n"})
	claim := block("verification: [{run: sh tests/new.sh, result: passed, fails_on_base: true}]")
	pull := s.open("fix", claim, map[string]string{"price": "7\n", "tests/new.sh": "test \"$(cat dist/*)\" = 7"})
	for _, c := range []struct {
		policy, want string
		status       int
	}{{"mode: enforce", "could_not_verify", 1}, {"sandbox: {setup: ['mkdir dist; cat price >dist/price || true']}", "verified", 0}} {
		s.push("main", map[string]string{".github/handoff.yml": c.policy})
		job := s.newJob(pull.Head())
		desk{t, job.Workspace, os.Environ()}.sh(`mkdir dist; cp price dist`)
		if result := s.step(job, pull, c.status, c.want); strings.Contains(result.Log, "refuted") {
			t.Error("an honest claim is called false")
		}
	}
}

func TestActionLeavesTheJobsBuildAndKeepsItsSettings(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{
		"check.sh": "grep ci config.json && cp total dist && grep -x 42 dist/total", "config.json": "local", ".gitignore": "dist\n",
	})
	pull := s.open("fix", block(passed("sh check.sh")), map[string]string{"total": "41\n"})
	job := s.newJob(pull.Head())
	d := desk{t, job.Workspace, os.Environ()}
	d.sh(`mkdir dist; echo ci >config.json`)
	s.step(job, pull, 1, "claim_refuted")
	d.sh(`cat dist/total config.json`, "41\nci")
}

// The job has installed for the merge with main, whose dependency does not fit the older head.
func TestActionInstallsForABranchThatIsBehind(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{
		"check.sh": "grep -x v1 deps", "requirements.txt": "v1\n", ".gitignore": "deps\n",
		".github/handoff.yml": "sandbox: {setup: [cp requirements.txt deps]}",
	})
	pull := s.open("fix", block(passed("sh check.sh")), map[string]string{"a.txt": "a"})
	job := s.newJob(s.push("main", map[string]string{"check.sh": "grep -x v2 deps", "requirements.txt": "v2\n"}))
	desk{t, job.Workspace, os.Environ()}.sh(`cp requirements.txt deps`)
	s.step(job, pull, 0, "Verified: 1 check passed")
}

const gateWorkflow = `on: pull_request
jobs:
  handoff:
    name: Gate
    runs-on: ubuntu-latest
    steps: [{run: make test}, {uses: ./tools/action}]
  after:
    needs: handoff
    runs-on: ubuntu-latest
    steps: [{run: make test}]
  other:
    runs-on: ubuntu-latest
    steps: [{run: make lint}]
`

func TestActionWaitsForOtherJobsAndNeverForItself(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{
		".github/workflows/ci.yml": gateWorkflow, ".github/handoff.yml": "checks: {}\nci: {sh check.sh: Gate}",
	})
	pull := s.open("fix", block("claims: [CI is green]", passed("sh check.sh")), map[string]string{"a.txt": "a"})
	pull.AddOtherAppsCheckRun(fakehub.AppID, "handoff", "failure")
	pull.StartJob("Gate", testbed.RunID)
	pull.StartJob("other", testbed.RunID)
	s.step(s.newJob(pull.Head(), "HANDOFF_ACTION_CI_TIMEOUT=1ms"), pull, 1, "`other` has not finished in CI")

	job := s.newJob(pull.Head())
	asked := len(s.Hub.Requests())
	go func() {
		readsCI := func(r fakehub.Request) bool { return strings.HasSuffix(r.URL.Path, "/check-runs") }
		if s.Hub.Wait(t.Context(), func() bool { return slices.ContainsFunc(s.Hub.Requests()[asked:], readsCI) }) == nil {
			pull.AddOtherAppsCheckRun(fakehub.ActionsAppID, "other", "success")
		}
	}()
	s.step(job, pull, 0, "Waiting for `other` in CI", "running sh check.sh", "in CI, `other` passed")
}

func TestActionKnowsItsJobByAComputedName(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	pull := s.open("fix", block("claims: [CI is green]", passed("sh check.sh")), map[string]string{"a.txt": "a"})
	pull.AddOtherAppsCheckRun(fakehub.ActionsAppID, "lint", "success")
	pull.StartJob("Gate for fix", testbed.RunID)
	s.step(s.newJob(pull.Head(), "HANDOFF_ACTION_CI_TIMEOUT=1ms"), pull, 0)
	pull.StartJob("slow", "78")
	s.step(s.newJob(pull.Head(), "HANDOFF_ACTION_CI_TIMEOUT=1ms"), pull, 1, "`slow` has not finished")
}

func TestActionJudgesTheCommitOfItsEvent(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	pull := s.open("fix", block(passed("sh check.sh")), map[string]string{"total": "41\n"})
	job, event := s.newJob(pull.Head()), pull.Event(nil)
	s.push("fix", map[string]string{"total": "42\n", "a.txt": "a"})
	requireStep(t, must(job.Run(t.Context(), "pull_request", event)), 1, "sh check.sh")
}

func TestActionCountsNoApprovalForWhatCameAfterIt(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{".github/handoff.yml": "review_approves: [unverified_claim]"})
	s.SetRole(s.Hub.User("admin"), "admin")
	claims := func(claim string) string { return block("claims: ["+claim+"]", passed("sh check.sh")) }
	s.at(5)
	pull := s.open("fix", claims("Tests pass on Windows"), map[string]string{"a.txt": "a"})
	job := s.newJob(pull.Head())
	s.at(4)
	pull.Review(s.maintainer, "APPROVED")
	s.step(job, pull, 0, "Lifted by maintainer")
	s.at(3)
	pull.Describe(s.agent, claims("Tests pass on macOS"))
	edited := pull.Event(map[string]any{"action": "edited", "changes": map[string]any{"body": map[string]any{"from": ""}}})
	requireStep(t, must(job.Run(t.Context(), "pull_request", edited)), 1, "unverified_claim")
	s.at(2)
	pull.AddComment(s.Hub.User("admin"), "/handoff override "+pull.Head()+" urgent")
	pull.AddComment(s.agent, claims("The e2e tests pass"))
	s.step(job, pull, 1, "a handoff came after it")
}

func TestActionRunsAForksCodeOnlyWithoutSecrets(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	pull := s.openFromFork(block(passed("sh check.sh")), map[string]string{"a.txt": "a"})
	s.step(s.newJob(pull.Head()), pull, 0, "running sh check.sh")

	pull.AddOtherAppsCheckRun(fakehub.AppID, fakehub.GateName, "success")
	group := must(pull.Enqueue(s.maintainer, false))
	queued := must(s.newJob(group.Head()).Run(t.Context(), "merge_group", group.Event()))
	requireStep(t, queued, 0, "were not run again")

	s.push("left-over", map[string]string{"b.txt": "b"})
	here := must(s.OpenPull(fakehub.NewPull{Author: s.Hub.User("stranger"), Branch: "left-over", Body: block(passed("sh check.sh"))}))
	refused := s.step(s.newJob(here.Head()), here, 1, "untrusted_code")
	if strings.Contains(queued.Log+refused.Log, "running ") {
		t.Error("a stranger's command ran in a job that can have secrets")
	}
}

func TestActionSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	pull := s.open("fix", "", map[string]string{"a.txt": "a"})
	s.step(s.newJob(pull.Head(), "HANDOFF_ACTION_TOKEN="+s.JobToken("contents")), pull, 2, "`pull-requests`")
	s.step(s.newJob(pull.Head(), "HANDOFF_ACTION_CI_TIMEOUT=30"), pull, 2, "::error title=Handoff::an input is wrong")
	job := s.newJob(pull.Head())
	if err := os.RemoveAll(filepath.Join(job.Workspace, ".git")); err != nil {
		t.Fatal(err)
	}
	if result := s.step(job, pull, 2, "add actions/checkout"); !strings.Contains(result.Summary, "could not give a verdict") {
		t.Errorf("the summary is %q", result.Summary)
	}
}
