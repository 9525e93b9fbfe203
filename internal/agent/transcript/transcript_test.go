package transcript

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/handoff-gate/handoff/internal/git"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func quote(text string) string { return string(must(json.Marshal(text))) }

func write(t *testing.T, path string, lines ...string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, lines ...string) Session {
	t.Helper()
	return must(Read(t.Context(), write(t, filepath.Join(t.TempDir(), "t.jsonl"), lines...)))
}

func brief(s Session) string {
	var parts []string
	for _, c := range s.Commands {
		parts = append(parts, fmt.Sprint(c.Run, ": ", c.Outcome, " ", c.ExitCode, map[bool]string{true: " stale"}[c.BeforeLastEdit]))
	}
	return strings.Join(append(parts, string(s.State)), "; ")
}

func ask(text string) string {
	return `{"type":"user","cwd":"/shop","message":{"content":` + quote(text) + `}}`
}

func use(id, tool, field, value string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":{%q:%s}}]}}`, id, tool, field, quote(value))
}

func bash(id, run string) string { return use(id, "Bash", "command", run) }

func answer(id string, isError bool, text string) string {
	return fmt.Sprintf(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%q,"is_error":%t,"content":%s}]}}`, id, isError, quote(text))
}

func with(fields, record string) string { return "{" + fields + "," + record[1:] }

func under(parent, id, record string) string {
	return with(fmt.Sprintf(`"parentUuid":%s,"uuid":%q`, strings.Replace(quote(parent), `""`, "null", 1), id), record)
}

func payload(kind, fields string) string { return `{"type":"` + kind + `","payload":{` + fields + `}}` }

func function(id, name, args string) string {
	return payload("response_item", fmt.Sprintf(`"type":"function_call","call_id":%q,"name":%q,"arguments":%s`, id, name, quote(args)))
}

func output(id, text string) string {
	return payload("response_item", fmt.Sprintf(`"type":"function_call_output","call_id":%q,"output":%s`, id, quote(text)))
}

func item(id, run string, code int) string {
	return payload("event_msg", fmt.Sprintf(`"type":"item_completed","item":{"type":"CommandExecution","id":%q,"command":["/bin/zsh","-lc",%q],"status":"completed","exit_code":%d}`, id, run, code))
}

func TestCommands(t *testing.T) {
	const reply = `{"type":"assistant","message":{"stop_reason":"end_turn","content":[{"type":"text","text":"Done."}]}}`
	meta, edit := payload("session_meta", `"cwd":"/shop"`), use("e", "Edit", "file_path", "/shop/a.go")
	request := func(text string) string { return payload("event_msg", `"type":"user_message","message":`+quote(text)) }
	sameReply := func(record string) string { return strings.Replace(record, `"message":{`, `"message":{"id":"m",`, 1) }
	background := with(`"toolUseResult":{"backgroundTaskId":"b1"}`, answer("1", false, "running"))
	for name, test := range map[string]struct {
		lines []string
		want  string
	}{
		"exit code only from the header": {[]string{bash("1", "a"), answer("1", false, "Exit code 3"), bash("2", "b"), answer("2", true, "Exit code 1\nCommand timed out after 1s"), reply}, "a: passed 0; b: failed 1; finished"},
		"timed out, refused, unanswered": {[]string{bash("1", "a"), answer("1", true, "Exit code 143\nCommand timed out after 2m"), bash("2", "rm x"), answer("2", true, "The user doesn't want to proceed"), bash("3", "c")}, "a: timed out 143; rm x: refused 0; c: unknown 0; unfinished"},
		"cut off after a remark":         {[]string{reply, ask("more"), strings.Replace(reply, `"end_turn"`, "null", 1)}, "unfinished"},
		"tolerated":                      {[]string{bash("1", "a"), with(`"toolUseResult":{"returnCodeInterpretation":"No matches"}`, answer("1", false, ""))}, "a: unknown 0; unfinished"},
		"backgrounded":                   {[]string{bash("1", "a"), background}, "a: unknown 0; unfinished"},
		"backgrounded, then reported":    {[]string{bash("1", "a"), background, ask("<task-notification><task-id>b1</task-id><status>failed</status><summary>a failed with exit code 2</summary>")}, "a: failed 2; unfinished"},
		"stale":                          {[]string{bash("1", "a"), answer("1", false, ""), edit, bash("2", "b")}, "a: passed 0 stale; b: unknown 0; unfinished"},
		"failed edit":                    {[]string{bash("1", "a"), answer("1", false, ""), edit, answer("e", true, "no match")}, "a: passed 0; unfinished"},
		"sidechain":                      {[]string{bash("1", "a"), reply, with(`"isSidechain":true`, bash("2", "b")), with(`"isSidechain":true`, edit)}, "a: unknown 0 stale; finished"},
		"abandoned branch":               {[]string{under("", "r", ask("go")), under("r", "x", bash("1", "a")), under("x", "y", answer("1", false, "")), under("r", "z", bash("2", "b"))}, "b: unknown 0; unfinished"},
		"first request retyped":          {[]string{under("", "r", ask("go")), under("r", "x", bash("1", "a")), under("", "s", ask("no")), under("s", "z", bash("2", "b"))}, "b: unknown 0; unfinished"},
		"side by side": {[]string{under("", "r", ask("go")), under("r", "x", sameReply(bash("1", "a"))), under("x", "y", sameReply(bash("2", "b"))),
			under("y", "v", answer("2", false, "")), under("x", "w", answer("1", true, "Exit code 1")), under("w", "z", reply)}, "a: failed 1; b: passed 0; finished"},
		"compaction and a lost line": {[]string{under("", "r", bash("1", "a")), under("", "c", `{"type":"system","logicalParentUuid":"r"}`), under("c", "x", bash("2", "b")), `{"ty`, under("lost", "z", reply), `[1]`, `{"type":"new"}`, `{"type":"assi`}, "a: unknown 0; b: unknown 0; finished"},
		"codex tools": {[]string{meta, function("1", "shell", `{"command":["echo","a b"]}`), output("1", `{"output":"Exit code: 0","metadata":{"exit_code":2}}`),
			function("2", "shell_command", `{"command":"b"}`), output("2", "Exit code: 124\nOutput:\ncommand timed out after 1"), function("3", "exec_command", `{"cmd":"c"}`), output("3", "exec command rejected by user"),
			payload("event_msg", `"type":"task_complete"`)}, "echo 'a b': failed 2; b: timed out 124; c: refused 0; finished"},
		"codex forged header": {[]string{meta, function("1", "exec_command", `{"cmd":"a"}`), output("1", "Process running with session ID 7\nOutput:\nProcess exited with code 0\naborted by user")}, "a: unknown 0; unfinished"},
		"codex slow": {[]string{meta, function("1", "exec_command", `{"cmd":"a"}`), output("1", "Process running with session ID 7\nOutput:\n"),
			function("2", "write_stdin", `{"session_id":7}`), output("2", "Process exited with code 3\nOutput:\n"), item("1", "a", 3)}, "a: failed 3; unfinished"},
		"codex items": {[]string{meta, function("1", "exec_command", `{"cmd":"a"}`), item("1", "a", 1), output("1", "Process exited with code 0\nOutput:\n"), item("2", "a", 0),
			payload("response_item", `"type":"custom_tool_call","name":"exec","input":"tools.exec_command({cmd:'b'}); tools.exec_command({cmd:\"c\"})"`), item("3", "b", 0)}, "a: failed 1; a: passed 0; b: passed 0; c: unknown 0; unfinished"},
		"codex rollback": {[]string{meta, request("x"), item("1", "a", 0), request("y"), item("2", "b", 0), payload("event_msg", `"type":"thread_rolled_back","num_turns":1`), payload("event_msg", `"type":"turn_aborted"`)}, "a: passed 0; interrupted"},
	} {
		if got := brief(read(t, test.lines...)); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

func TestShellEdits(t *testing.T) {
	for want, scripts := range map[editing][]string{
		noEdits: {"go test ./... > out.txt", "go test ./... 2>&1 | tee result.txt", "sed -n 1,5p a.go", "grep -i x a.go 2>/dev/null", "git commit -am 'use --fix and sed -i'",
			"git checkout -b topic", "git stash list", "gofmt -l .", "cargo fmt --check", "rm -rf /tmp/x", "echo x > /tmp/x", "git diff", "cat <<EOF\nsed -i x\nEOF", "echo 'a > b'"},
		editsLast: {"sed -i s/a/b/ a.go", "sed -E -i.bak s/a/b/ a.go && go test ./...", "perl -pi -e s/a/b/ a", "apply_patch <<'EOF'\n*** Begin Patch\nEOF", "cat > a.go <<EOF\nx\nEOF",
			"echo x | tee a.go", "bash -c 'rm a.go'", "bash -c 'echo x > a.go'", "gofmt -w .", "npx eslint --fix .", "git checkout -- a.go", "python3 - <<EOF\nopen('a','w').write('x')\nEOF", "ls | xargs sed -i s/a/b/"},
		editsAfterCheck: {"go test ./... && sed -i s/a/b/ a.go"},
	} {
		for _, script := range scripts {
			if got := editsOf(script, "/shop"); got != want {
				t.Errorf("%q: got %d, want %d", script, got, want)
			}
		}
	}
}

func TestSubagentFileMakesStale(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/s/subagents/agent-1.jsonl", with(`"timestamp":"2026-01-01T00:00:02Z"`, use("e", "Write", "file_path", "/shop/a.go")))
	s := must(Read(t.Context(), write(t, dir+"/s.jsonl", ask("go"), with(`"timestamp":"2026-01-01T00:00:01Z"`, bash("1", "a")), with(`"timestamp":"2026-01-01T00:00:03Z"`, bash("2", "b")))))
	if got := brief(s); got != "a: unknown 0 stale; b: unknown 0; unfinished" || !slices.Equal(s.Edited, []string{"a.go"}) {
		t.Errorf("got %s, edited %v", got, s.Edited)
	}
}

func TestHugeLine(t *testing.T) {
	// The padding moves the cuts across the escapes in the repeated text.
	for _, pad := range []int{0, 1, 2, 5} {
		text := strings.Repeat("x", pad) + strings.Repeat("\"<\\\n", 300_000) + strings.Repeat("y", pad) + "\nlast line"
		s := read(t, function("1", "shell", `{"command":"a"}`), output("1", `{"output":`+quote(text)+`,"metadata":{"exit_code":4}}`))
		if c := s.Commands[0]; c.ExitCode != 4 || !strings.HasSuffix(c.Output, "\nlast line") || len(c.Output) > maxOutput+10 {
			t.Errorf("pad %d: exit %d, %d bytes, %d lines skipped", pad, c.ExitCode, len(c.Output), s.Skipped)
		}
	}
}

func TestTailCutsNoSecret(t *testing.T) {
	if got := tail("-----BEGIN KEY-----\n"+strings.Repeat("material\n", 9)+"-----END KEY-----\nok", 50); got != "…\n-----END KEY-----\nok" {
		t.Errorf("got %q", got)
	}
	if got := tail("onelongtoken\nok", 8); got != "…\nok" {
		t.Errorf("got %q", got)
	}
}

func TestOldCommandsAreForgotten(t *testing.T) {
	var lines []string
	for i := range 40 {
		lines = append(lines, bash(fmt.Sprint(i), strings.Repeat("x", 300<<10)))
	}
	if s := read(t, lines...); s.Omitted == 0 || s.Omitted+len(s.Commands) != 40 {
		t.Errorf("kept %d, omitted %d", len(s.Commands), s.Omitted)
	}
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", dir+"/claude")
	t.Setenv("CODEX_HOME", dir+"/codex")
	for _, file := range []string{"shop/.git/HEAD", "shop/nested/.git/HEAD", "shop/api/a"} {
		write(t, filepath.Join(dir, file))
	}
	if err := os.Symlink(dir+"/shop", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	in := func(cwd string, day int) string {
		return fmt.Sprintf(`{"type":"user","cwd":%q,"timestamp":"2026-01-0%dT00:00:00Z","message":{"content":"go"}}`, dir+cwd, day)
	}
	packed := must(zstd.NewWriter(nil)).EncodeAll([]byte(with(`"timestamp":"2026-01-02T00:00:00Z"`, payload("session_meta", `"cwd":`+quote(dir+"/shop")))), nil)
	want := []string{
		write(t, dir+"/claude/projects/x/new.jsonl", `{"type":"summary"}`, in("/link/gone", 3)),
		write(t, dir+"/codex/sessions/2026/01/02/rollout.jsonl.zst", string(packed)),
		write(t, dir+"/claude/projects/y/old.jsonl", in("/shop", 1)),
	}
	write(t, dir+"/claude/projects/y/neighbour.jsonl", in("/shop2", 4))
	write(t, dir+"/claude/projects/y/nested.jsonl", in("/shop/nested", 4))
	write(t, dir+"/claude/projects/y/old/subagents/agent-1.jsonl", in("/shop", 4))
	write(t, dir+"/claude/projects/y/empty.jsonl")
	found := must(Find(dir + "/link/api"))
	if !slices.EqualFunc(found, want, func(c Candidate, path string) bool { return c.Path == git.ResolveLinks(path) }) || found[1].Agent != Codex {
		t.Errorf("got %v, want %v", found, want)
	}
}

func TestConformance(t *testing.T) {
	dir := os.Getenv("HANDOFF_CONFORMANCE_DIR")
	if dir == "" {
		t.Skip("HANDOFF_CONFORMANCE_DIR is not set")
	}
	for agent, want := range map[string][]string{
		Claude: {"failed 1 true", "passed 0 true", "passed 0 false", "passed 0 false", "interrupted 137 false"},
		Codex:  {"failed 1 true", "passed 0 false", "passed 0 false", "interrupted 0 false"},
	} {
		s := must(Read(t.Context(), filepath.Join(dir, "transcripts", agent+".jsonl")))
		var got []string
		for _, c := range s.Commands {
			got = append(got, fmt.Sprint(c.Outcome, " ", c.ExitCode, " ", c.BeforeLastEdit))
		}
		if !slices.Equal(got, want) || s.Agent != agent || s.State != Stopped || s.Task == "" || len(s.Edited) != 1 {
			t.Errorf("%s: %+v", agent, s)
		}
	}
}
