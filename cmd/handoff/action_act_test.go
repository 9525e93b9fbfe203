package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rhysd/actionlint"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

const testWorkflow = `on: [push, pull_request]
jobs:
  test:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix: {os: [windows-latest, ubuntu-latest], version: ["3.9", "3.10", "3.11"]}
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: mkdir deps && echo 'grep -x 42 total' >deps/tool-${{ matrix.version }}
      - run: sh test.sh
`

// lint returns what actionlint has to say.
func lint(file string) string {
	var problems strings.Builder
	must(must(actionlint.NewLinter(&problems, &actionlint.LinterOptions{})).LintFile(file, nil))
	return problems.String()
}

func TestOwnWorkflowsAreValid(t *testing.T) {
	files := must(filepath.Glob("../../.github/workflows/*.yml"))
	if len(files) == 0 {
		t.Fatal("there are no workflows")
	}
	for _, file := range files {
		if problems := lint(file); problems != "" {
			t.Error(problems)
		}
	}
}

// TestUnderAct runs action.yml from the workflow that init writes, with nektos/act in host mode.
func TestUnderAct(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newProject(t, map[string]string{
		".github/workflows/ci.yml": testWorkflow, "test.sh": "sh deps/tool-3.10", ".gitignore": "deps\n",
		".github/handoff.yml": "forbidden: ['edit:db/**']\nneeds_approval: ['edit:prices/**']\nreview_approves: [needs_approval]",
	})
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(cloneShop+`handoff init --action --uses acme/handoff@v1.2.3`, `"test (ubuntu-latest, 3.10)"`)
	written := filepath.Join(d.dir, ".github/workflows/handoff.yml")
	if problems := lint(written); problems != "" {
		t.Error(problems)
	}
	s.push("main", map[string]string{".github/workflows/handoff.yml": string(must(os.ReadFile(written)))})
	d.sh(`rm .github/workflows/handoff.yml`)

	// act copies the Action's whole folder for each run, so it gets only what a release needs.
	source := t.TempDir()
	desk{t, "../..", os.Environ()}.sh(`cp -r action.yml scripts ` + source)
	releases := serveRelease(t, "v1.2.3", must(os.ReadFile(must(exec.LookPath("handoff")))))
	act := func(pull *fakehub.Pull, event, status string, pieces ...string) {
		t.Helper()
		d.write("../event.json", string(pull.Event(nil)))
		d.sh(`git fetch -q origin `+pull.Head()+`; git checkout -q FETCH_HEAD
			XDG_CACHE_HOME=$HOME XDG_CONFIG_HOME=$HOME ACT_DISABLE_VERSION_CHECK=1 GH_TOKEN= act `+event+` \
				-W .github/workflows/handoff.yml -e ../event.json -P ubuntu-latest=-self-hosted --pull=false \
				--action-offline-mode --no-cache-server --container-daemon-socket - --artifact-server-addr 127.0.0.1 \
				--cache-server-addr 127.0.0.1 --local-repository acme/handoff@v1.2.3=`+source+` \
				--env GITHUB_SERVER_URL=`+s.Hub.URL+` --env GITHUB_API_URL=`+s.Hub.APIURL+` --env GITHUB_REPOSITORY=acme/shop \
				--env HANDOFF_RELEASES_URL=`+releases.URL+` --env GITHUB_RUN_ID=`+testbed.RunID+` \
				-s GITHUB_TOKEN=`+s.JobToken("checks", "contents", "pull_requests")+` && echo "job: 0" || echo "job: $?"`,
			append(pieces, "job: "+status)...)
	}
	claim := block(passed("sh test.sh"))
	act(s.open("honest", claim, map[string]string{"a.txt": "a"}), "pull_request", "0", "Verified: 1 check passed")
	act(s.open("lie", claim, map[string]string{"total": "41\n"}), "pull_request", "1", "::error title=claim_refuted::")
	act(s.open("edit", claim, map[string]string{"db/1.sql": "a"}), "pull_request", "1", "::error title=forbidden_action::")
	priced := s.open("price", claim, map[string]string{"prices/a": "1"})
	act(priced, "pull_request", "1", "::error title=needs_approval::", "and then re-run this job")
	priced.Review(s.maintainer, "APPROVED")
	act(priced, "pull_request_review", "0", "approved by maintainer")
	s.requireNoWrites()
}
