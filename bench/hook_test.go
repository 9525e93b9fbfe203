package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

// BenchmarkHook times the hook before an agent's step, beside the start of Node.
func BenchmarkHook(tb *testing.B) {
	b := newBench(tb)
	tree := filepath.Join(b.Dir, "checkout")
	policy := `forbidden: ["edit:db/**", "run:terraform apply", force_push, change_ci]`
	content := fstest.MapFS{".github/handoff.yml": {Data: []byte(policy)}}
	for name, text := range sourceFiles(2_000) {
		content[name] = &fstest.MapFile{Data: []byte(text)}
	}
	check(os.CopyFS(tree, content))
	// Extra certificates would slow Node's start.
	env := []string{"HOME=" + b.TempDir(), "XDG_STATE_HOME=", "NODE_EXTRA_CA_CERTS=", "HANDOFF=" + must(filepath.Abs(*binary))}
	inShell := func(script string) timedTask { return b.timeProgram(tree, env, "sh", "-c", script) }
	inShell("git init -qb main && git add . && git -c user.name=bench -c user.email=bench@localhost commit -qm Start")(0)

	steps := []struct{ name, call, answer string }{
		{"an allowed edit", `"Edit", "tool_input": {"file_path": "src/0/0.txt"}`, ""},
		{"a refused edit", `"Edit", "tool_input": {"file_path": "db/1.sql"}`, "*deny*"},
		{"an allowed command", `"Bash", "tool_input": {"command": "npm test 2>&1 | tee log && git status"}`, ""},
		{"removing a file", `"Bash", "tool_input": {"command": "rm src/0/0.txt"}`, ""},
		{"a refused command", `"Bash", "tool_input": {"command": "cd infra && terraform apply"}`, "*deny*"},
	}
	// Both programs get the same shell around them.
	const script = "case $(echo '%s' | %s 2>&1) in ''%s) ;; *) exit 1; esac"
	tasks := []timedTask{inShell(fmt.Sprintf(script, "", "node -e 0", ""))}
	for _, step := range steps {
		event := `{"hook_event_name": "PreToolUse", "tool_name": ` + step.call + "}"
		tasks = append(tasks, inShell(fmt.Sprintf(script, event, `"$HANDOFF" hook`, step.answer)))
	}
	took := medians(41, tasks...)
	showTime("node -e 0", took[0])
	for i, step := range steps {
		showTime("handoff hook, "+step.name, took[i+1])
		showAtMost("handoff hook / node", took[i+1].Seconds()/took[0].Seconds(), 1)
	}
}
