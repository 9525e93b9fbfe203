package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const commitAll = `git add -A; git -c user.name=builder -c user.email=builder@example.com commit -qm change`

// newCheckout makes a repository from what the script writes, and checks out a branch of it.
func newCheckout(t *testing.T, script string) desk {
	d := desk{t, t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}}
	d.sh("git init -q -b main; mkdir .github\n" + script + "\n" + commitAll + "; git checkout -qb work")
	return d
}

// hook sends an event as Claude Code does, and returns the answer. The status must be 0, and nothing may go wrong.
func (d desk) hook(name string, fields object, args ...string) string {
	d.t.Helper()
	event := object{"hook_event_name": name, "session_id": "one", "cwd": d.dir}
	maps.Copy(event, fields)
	cmd := exec.Command("handoff", append([]string{"hook"}, args...)...)
	cmd.Env = d.env
	cmd.Stdin = bytes.NewReader(must(json.Marshal(event)))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		d.t.Fatalf("%v: %v\n%s", event, err, &stderr)
	}
	return string(out)
}

// expect requires pieces in an answer. With none, it requires that there is no answer.
func (d desk) expect(answer string, pieces ...string) {
	d.t.Helper()
	if len(pieces) == 0 && answer != "" {
		d.t.Errorf("the hook answers %s", answer)
	}
	for _, piece := range pieces {
		if !strings.Contains(answer, piece) {
			d.t.Errorf("the answer lacks %q: %s", piece, answer)
		}
	}
}

func editOf(path string) object {
	return object{"tool_name": "Edit", "tool_input": object{"file_path": path}}
}

func commandOf(script string) object {
	return object{"tool_name": "Bash", "tool_input": object{"command": script}}
}

func patchOf(lines ...string) object {
	patch := "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"
	return object{"tool_name": "apply_patch", "tool_input": object{"command": patch}}
}

func TestHookRefusesWhatThePolicyForbids(t *testing.T) {
	t.Parallel()
	d := newCheckout(t, `mkdir db docs src; touch db/1.sql docs/a.md src/a.go; ln -s db schema
		echo 'forbidden: ["edit:db/**", "delete:docs/**", "run:terraform apply", "tool:WebFetch", force_push, merge]
needs_approval: [change_ci]' >.github/handoff.yml`)
	// Loosening the policy in the working tree, or on the branch, changes nothing.
	d.sh(`echo '{}' >.github/handoff.yml; touch db/new.sql; ` + commitAll)

	const db = "the policy forbids `edit:db/**`"
	for _, c := range []struct {
		step object
		rule string
	}{
		{editOf("db/1.sql"), db},
		{editOf(filepath.Join(d.dir, "src/../db/deep/2.sql")), db},
		{editOf("schema/1.sql"), db},
		{editOf("DB/1.sql"), db},
		{editOf("src/db/1.sql"), ""},
		{editOf("docs/a.md"), ""},
		{editOf(".github/workflows/ci.yml"), ""},
		{editOf(filepath.Join(t.TempDir(), "db/1.sql")), ""},
		{object{"tool_name": "Read", "tool_input": object{"file_path": "db/1.sql"}}, ""},
		{object{"tool_name": "WebFetch", "tool_input": object{}}, "tool:WebFetch"},
		{patchOf("*** Update File: src/a.go", "*** Add File: db/2.sql"), db},
		{patchOf("*** Update File: src/a.go", "*** Move to: db/a.go"), db},
		{patchOf("*** Delete File: docs/a.md"), "delete:docs/**"},
		{patchOf("*** Update File: src/a.go", "+*** Add File: db/2.sql"), ""},
		{commandOf("echo drop >>db/1.sql"), db},
		{commandOf("cd db && sed -i s/a/b/ 1.sql"), db},
		{commandOf("cp src/a.go db"), db},
		{commandOf("rm -rf docs"), "delete:docs/**"},
		{commandOf("git mv docs/a.md src"), "delete:docs/**"},
		{commandOf("rm db/new.sql"), ""}, // it undoes the branch's own addition
		{commandOf("git restore --source=main db/1.sql"), ""},
		{commandOf("cat db/1.sql >/tmp/copy; cp db/1.sql src"), ""},
		{commandOf("cd infra && TF_LOG=1 terraform apply -auto-approve"), "run:terraform apply"},
		{commandOf("terraform plan; echo terraform apply"), ""},
		{commandOf("git push -f origin work"), "force_push"},
		{commandOf("git push origin +work"), "force_push"},
		{commandOf("git commit -m 'never git push --force' && git push -u origin work"), ""},
		{commandOf("gh pr merge 7 --squash"), "merge"},
	} {
		answer := d.hook("PreToolUse", c.step)
		if (c.rule == "") != (answer == "") || !strings.Contains(answer, c.rule) {
			t.Errorf("%v: got %q, want a refusal for %q", c.step, answer, c.rule)
		}
	}

	// Each agent gets the form that it reads.
	d.expect(d.hook("PreToolUse", editOf("db/1.sql"), "--agent", "codex"),
		`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny",`)
	d.expect(d.hook("PreToolUse", editOf("db/1.sql"), "--agent", "copilot"), `},"permissionDecision":"deny"`)
	fromCursor := object{"cursor_version": "2", "tool_name": "Shell", "tool_input": object{"command": "rm db/1.sql"}}
	d.expect(d.hook("preToolUse", fromCursor), `{"permission":"deny","agent_message":"Handoff refused`)
}

func TestHookReadsOtherSpellingsOfAStep(t *testing.T) {
	t.Parallel()
	d := newCheckout(t, `mkdir db; touch db/1.sql; printf 'node_modules\n_build\n.env' >.gitignore
		echo 'forbidden: ["edit:db/**", "edit:.env", merge, release, change_dependencies]' >.github/handoff.yml`)
	call := func(tool string, input object) object { return object{"tool_name": tool, "tool_input": input} }
	const db = "edit:db/**"
	for _, c := range []struct {
		step object
		rule string
	}{
		{call("shell", object{"command": []string{"bash", "-lc", "echo 'a' >db/1.sql"}}), db},
		{call("shell", object{"command": []string{"apply_patch", "*** Begin Patch\n*** Add File: db/2\n+a"}}), db},
		{call("shell", object{"command": []string{"echo", "a >db/1.sql"}}), ""},
		{call("exec_command", object{"cmd": "rm 1.sql", "workdir": "db"}), db},
		{call("mcp__github__merge_pull_request", object{}), "merge"},
		{commandOf("gh -R acme/shop pr merge 7"), "merge"},
		{commandOf("gh api -X PUT repos/acme/shop/pulls/7/merge"), "merge"},
		{commandOf("gh api repos/acme/shop/pulls/7/merge"), ""},
		{commandOf("npm publish"), "release"},
		{commandOf("npm publish --dry-run"), ""},
		{commandOf("pnpm --filter web add left-pad"), "change_dependencies"},
		{commandOf("npm install --workspace web"), ""},
		{commandOf("cd " + d.dir + " && npm install left-pad"), "change_dependencies"},
		{commandOf("cd " + t.TempDir() + " && npm install left-pad"), ""},
		{commandOf("rm -rf db/*.bak db/_build"), ""},
		{commandOf("rm db/*.sql"), db},
		{editOf("node_modules/left-pad/package.json"), ""},
		{editOf(".env"), "edit:.env"},
	} {
		answer := d.hook("PreToolUse", c.step)
		if (c.rule == "") != (answer == "") || !strings.Contains(answer, c.rule) {
			t.Errorf("%v: got %q, want a refusal for %q", c.step, answer, c.rule)
		}
	}
}

func TestHookKnowsTheThreadsRulesWithoutTheNetwork(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{".gitignore": "*.log"})
	pull := s.open("fix", block("brief: Half done", "from: planner", "to: builder",
		"next: {action: Fix the total, allowed: ['edit:src/**']}"), map[string]string{"src/a": "a"})
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(cloneShop + `git checkout -q fix`)
	d.expect(d.hook("SessionStart", nil), "Rules in force", "edit:src/**", "Fix the total")

	before := len(s.Hub.Requests())
	d.expect(d.hook("PreToolUse", editOf("src/a")))
	d.expect(d.hook("PreToolUse", commandOf("make >build.log")))
	d.expect(d.hook("PreToolUse", editOf("total")), "allows only `edit:src/**`")
	d.expect(d.hook("PreToolUse", commandOf("git push --force")), "and not `force_push`")
	if after := len(s.Hub.Requests()); after != before {
		t.Errorf("the steps cost %d requests", after-before)
	}

	// A later handoff counts once resume has read it, and only on its branch.
	pull.AddComment(s.maintainer, block("brief: Stop", "authority: {forbidden: ['edit:src/a']}"))
	d.sh(`handoff resume 1`)
	d.expect(d.hook("PreToolUse", editOf("src/a")), "forbids `edit:src/a`")
	d.expect(d.hook("SessionStart", object{"source": "compact"}), "forbidden: edit:src/a")
	d.sh(`git checkout -q main`)
	d.expect(d.hook("PreToolUse", editOf("src/a")))
}

// totalShop has a check that fails unless the total is 42.
const totalShop = `echo 42 >total; echo 'echo "the total is $(cat total)"; test "$(cat total)" = 42' >test.sh
	echo 'checks: {unit: sh test.sh}' >.github/handoff.yml`

func stopWith(message string, again bool) object {
	return object{"last_assistant_message": message, "stop_hook_active": again}
}

func TestHookSendsAFalseClaimBackTwice(t *testing.T) {
	t.Parallel()
	const lie = "Done. All tests pass."
	d := newCheckout(t, totalShop)
	d.expect(d.hook("SessionStart", nil), "must pass: sh test.sh")
	d.sh(`echo 41 >total; touch notes; git add notes`)
	d.expect(d.hook("Stop", stopWith("I changed the total, and `sh test.sh` fails.", false)))
	d.expect(d.hook("Stop", stopWith(lie, false)), `"decision":"block"`, "| the total is 41", "round 1 of 2")
	d.expect(d.hook("Stop", stopWith(lie, true)), "round 2 of 2")
	d.expect(d.hook("Stop", stopWith(lie, true)), `{"systemMessage":"Handoff sent the agent back 2 times, and gives up`)
	d.expect(d.hook("Stop", stopWith(lie, false)), "round 1 of 2")
	d.sh(`test "$(git status --porcelain | tr -d '\n')" = "A  notes M total"; test -z "$(git stash list)"`)
	d.sh(`echo 42 >total`)
	d.expect(d.hook("Stop", stopWith(lie, true)))

	// Cursor sends the message in an event of its own.
	d.sh(`echo 40 >total`)
	d.expect(d.hook("afterAgentResponse", object{"text": lie}, "--agent", "cursor"))
	d.expect(d.hook("stop", object{"status": "aborted", "loop_count": 0}, "--agent", "cursor"))
	d.expect(d.hook("stop", object{"status": "completed", "loop_count": 0}, "--agent", "cursor"),
		`{"followup_message":`, "the total is 40")
}

func TestHookRunsOnlyOwnChecksWithoutASandbox(t *testing.T) {
	t.Parallel()
	d := newCheckout(t, totalShop+`; sed -i "1i echo ran >>$HOME/runs" test.sh; echo "touch $HOME/started" >other-test.sh`)
	d.env = append(d.env, "PATH="+d.dir+"/.git/bin:"+os.Getenv("PATH"))
	d.sh(`mkdir .git/bin; printf '#!/bin/sh\nexit 1' >.git/bin/bwrap; chmod +x .git/bin/bwrap; echo 41 >total`)
	const message = "## Testing\n- `sh other-test.sh` passed\n- `sh test.sh` passed"

	// What was there before the session is not its work.
	d.hook("SessionStart", nil)
	d.expect(d.hook("Stop", stopWith(message, false)))
	d.sh(`test ! -e ~/runs; echo 43 >total`)
	d.expect(d.hook("Stop", stopWith(message, false)), "the total is 43")
	d.sh(`mv ~/runs ~/earlier`)
	d.expect(d.hook("Stop", stopWith(message, true)), "the total is 43")
	d.sh(`test ! -e ~/runs; echo 42 >total; touch notes`)
	d.expect(d.hook("Stop", stopWith(message, true)), "no sandbox here, so it did not run `sh other-test.sh`")
	d.sh(`test -e ~/runs; test ! -e ~/started`)
}

func TestHookLetsOnlyALikeCheckStandIn(t *testing.T) {
	t.Parallel()
	d := newCheckout(t, totalShop+`; touch other_test.py`)
	d.env = append(d.env, "PATH="+d.dir+"/.git/bin:"+os.Getenv("PATH"))
	d.sh(`mkdir .git/bin; printf '#!/bin/sh\nexit 1' >.git/bin/bwrap; chmod +x .git/bin/bwrap; echo 41 >total`)
	for _, honest := range []string{"ruff check .", "pytest other_test.py", "pytest -k parser"} {
		d.expect(d.hook("Stop", stopWith("`"+honest+"` passes.", false)), `{"systemMessage":"Handoff has no sandbox here`)
	}
	d.expect(d.hook("Stop", stopWith("`pytest -q` passes.", false)),
		`"decision":"block"`, "in place of `pytest -q`", "the total is 41")
}

func TestHookSendsBackATestThatWasNeverFixed(t *testing.T) {
	t.Parallel()
	// With a policy that requires the check, the verdict alone would refute the claim.
	d := newCheckout(t, totalShop+`; echo 41 >total; rm .github/handoff.yml; printf 'test:\n\tsh test.sh\n' >Makefile`)
	d.sh(`touch attempt`)
	for _, lie := range []string{"Fixed. All tests pass.", "`sh test.sh` passes now."} {
		d.expect(d.hook("Stop", stopWith(lie, false)), `"decision":"block"`, "as it did before", "| the total is 41")
	}
	d.expect(d.hook("Stop", stopWith("No regressions.", false)))
	d.expect(d.hook("Stop", stopWith("`sh test.sh` fails, as it does on main.", false)))

	// If it passed for the agent, the sandbox may be the cause.
	d.sh(`cat >~/log <<'EOF'
{"type":"user","uuid":"1","cwd":"/","message":{"content":"Fix it"}}
{"type":"assistant","uuid":"2","parentUuid":"1","message":{"content":[` +
		`{"type":"tool_use","id":"a","name":"Bash","input":{"command":"sh test.sh"}}]}}
{"type":"user","uuid":"3","parentUuid":"2","message":{"content":[{"type":"tool_result","tool_use_id":"a"}]}}
EOF
		mv ~/log .git/log.jsonl`)
	stop := stopWith("Fixed. All tests pass.", false)
	stop["transcript_path"] = d.dir + "/.git/log.jsonl"
	d.expect(d.hook("Stop", stop), `{"systemMessage":"Handoff could not check all`)
}

func TestHookChecksARepositorysFirstWork(t *testing.T) {
	t.Parallel()
	const lie = "`sh test.sh` passes."
	d := newCheckout(t, totalShop)
	d.sh(`rm -rf .git; git init -q -b main`)
	d.hook("SessionStart", nil)
	d.sh(`echo 41 >total`)
	d.expect(d.hook("Stop", stopWith(lie, false)), `"decision":"block"`, "| the total is 41")
	d.sh(commitAll)
	d.expect(d.hook("Stop", stopWith(lie, true)), `"decision":"block"`, "| the total is 41")
	d.sh(`echo 42 >total`)
	d.expect(d.hook("Stop", stopWith(lie, true)))
	d.expect(d.hook("SessionEnd", nil))
}

func TestHookSavesADraftOutsideTheTree(t *testing.T) {
	t.Parallel()
	d := newCheckout(t, totalShop)
	d.hook("SessionStart", nil)
	d.sh(`echo 41 >total; ` + commitAll + `; touch notes`)
	d.expect(d.hook("PreCompact", nil))
	d.sh(`test "$(git status --porcelain --ignored)" = "?? notes"; handoff resume`, "a hook saved", "| status: in_progress", "path: total")
	d.sh(`handoff resume ~/.local/state/handoff/*/drafts/work-*.md`, "in_progress")

	// A session that only looks leaves it, and the next one is told of it.
	d.expect(d.hook("SessionStart", object{"session_id": "two"}), "A draft handoff was saved", "path: total")
	d.sh(`ln ~/.local/state/handoff/*/drafts/* ~/draft`)
	d.expect(d.hook("SessionEnd", object{"session_id": "two"}))
	d.sh(`test ~/draft -ef ~/.local/state/handoff/*/drafts/*`)
}

func TestBrokenHookStopsNoAgent(t *testing.T) {
	t.Parallel()
	d := newCheckout(t, `echo 'forbidden: [' >.github/handoff.yml`)
	d.expect(d.hook("SessionStart", nil), "The policy is invalid")
	d.expect(d.hook("PreToolUse", editOf("a")))
	d.expect(d.hook("Notification", nil))
	d.expect(d.hook("Stop", object{"cwd": t.TempDir(), "last_assistant_message": "All tests pass."}))
	d.sh(`test -z "$(echo '{"hook_event' | handoff hook)"; handoff hook --new-flag; echo '{}' | handoff hook --agent eliza`,
		"must be an agent's event", "unknown flag", "unknown agent")

	// Nor does a missing program.
	d.sh(`handoff init --hooks
		grep -ho '"handoff hook[^"]*"' .claude/settings.json .codex/hooks.json .cursor/hooks.json .github/hooks/* |
		sort -u | PATH=/usr/bin:/bin xargs -t -n1 sh -c`, "--agent claude-code", "--agent codex", "--agent cursor", "--agent copilot", "not found")
}
