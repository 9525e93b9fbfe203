package comments

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

const everyField = `version: 1
id: h1
from: builder
to: reviewer
status: blocked
objective: Stop duplicate charges
acceptance: [Charged once]
brief: Fixed
repository: acme/shop
branch: fix/retries
base: main
commit: 3f2a1c9
worktree: {path: /src/shop, dirty: [a.go], untracked: [b.go]}
instructions: [Keep the contract]
completed: [Reuse the key]
changed_files: [{path: pay/retry.go, why: reuse the key}]
artifacts: [{path: a.txt, sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855}]
decisions: [{decision: One key, reason: restarts, rejected: [many], source: review, standing: agreed}]
verification:
  - {name: unit, run: go test ./..., dir: pay, result: failed, tests: 0, output: ok, fails_on_base: true, finds: nothing, evidence: [{commit: 3f2a1c9}]}
claims: [{claim: It works, kind: inference, by: unit, evidence: [{note: seen}]}]
blockers: [{id: refund, blocker: Refund them?, needs_human: true}]
resolved: [keys]
authority:
  allowed: ["edit:pay/**"]
  forbidden: [force_push]
  needs_approval: [change_dependencies]
  network: none
  credentials: none
  time_budget: 1h
  rollback: revert
  owners: {builder: ["pay/**"]}
  integration_owner: reviewer
performed: [push]
next: {action: Test, done_when: Green, gates: [make], owner: reviewer, allowed: [push], forbidden: [merge], needs_approval: [deploy]}
assumptions: [a]
risks: [b]
open_questions: [c]
tools_used: [d]
omitted: [e]
context: [{url: "https://example.com", date: "2026-01-02"}]
history: [f]`

func readsBack(t *testing.T, h *Handoff) string {
	t.Helper()
	data, err := json.Marshal(h)
	if err != nil {
		t.Fatal(err)
	}
	if again, err := Read(fenced(string(data))); err != nil || !reflect.DeepEqual(h, again) {
		t.Errorf("%s reads back as %+v, %v", data, again, err)
	}
	return string(data)
}

func plainYAML(t *testing.T, block string) (value any) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(block))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestEveryFieldIsKept(t *testing.T) {
	h, err := Read(fenced(everyField))
	if err != nil {
		t.Fatal(err)
	}
	if got := readsBack(t, h); !reflect.DeepEqual(plainYAML(t, got), plainYAML(t, everyField)) {
		t.Errorf("got %s", got)
	}
}

func TestDocumentedBlockIsValid(t *testing.T) {
	page, err := os.ReadFile("../docs/handoff.md")
	if err != nil {
		t.Fatal(err)
	}
	example := strings.Split(string(page), "````")[1]
	if h, err := Read(example); h == nil {
		t.Fatalf("no handoff: %v", err)
	}
	schema, err := compiledSchema()
	if err != nil {
		t.Fatal(err)
	}
	if err := schema.Validate(plainYAML(t, strings.Split(example, "```")[1][len("yaml handoff"):])); err != nil {
		t.Error(err)
	}
}

func TestLooseFields(t *testing.T) {
	for block, want := range map[string]string{
		"verification: go test ./...":                      `"verification":[{"run":"go test ./...","result":"passed"}]`,
		"verification: {run: true, result: PASS}":          `[{"run":"true","result":"passed"}]`,
		"verification: [{run: a, result: Not Run}, ~]":     `[{"run":"a","result":"not_run"}]`,
		"verification: [{run: a, result: ❌, tests: }]":     `[{"run":"a","result":"failed"}]`,
		"worktree: /w/\nverification: {run: a, dir: /w/b}": `"dir":"b"`,
		"status: In progress":                              `"status":"in_progress"`,
		"status:\nnext: {}\nrisks: []\nauthority: ~":       `{"status":"done","brief":"b"}`,
		"commit: 0123456\nbase: 1e10123":                   `"base":"1e10123","commit":"0123456"`,
		"claims: It works":                                 `[{"claim":"It works","kind":"verified"}]`,
		"completed:\n- Fixed: the retry":                   `["Fixed: the retry"]`,
		"worktree: {dirty: true, untracked: false}":        `"worktree":{"dirty":["(files not listed)"]}`,
		"authority: {network: [a.test, b.test]}":           `"network":"a.test; b.test"`,
		"authority: {network: false, owners: {x: a/**}}":   `"network":"false","owners":{"x":["a/**"]}`,
		"authority:\n  forbidden:\n  - edit: db/**":        `"forbidden":["edit:db/**"]`,
		"history: [{date: 2026-01-02, note: old}, older]":  `["2026-01-02: old","older"]`,
		"artifacts: [Makefile, 3f2a1c9, https://a.test/]":  `[{"path":"Makefile"},{"commit":"3f2a1c9"},{"url":"https://a.test/"}]`,
		"context: [docs/a.md, the design review]":          `[{"path":"docs/a.md"},{"note":"the design review"}]`,
		"next: Review it":                                  `"next":{"action":"Review it"}`,
	} {
		h, err := Read(fenced("brief: b\n" + block))
		if err != nil {
			t.Errorf("%q: %v", block, err)
		} else if got := readsBack(t, h); !strings.Contains(got, want) {
			t.Errorf("%q = %s, want %s", block, got, want)
		}
	}
}

func TestErrorsNameTheKey(t *testing.T) {
	const secret = "s3cr3tT0k3n"
	const split = `an unquoted comma split the value of "run"`
	for _, c := range []struct{ block, want string }{
		{"verification: {run: echo 1 passed, 0 failed}", `unknown key "0 failed": ` + split},
		{"verification: {run: login a," + secret + "}", `unknown key under "verification": ` + split},
		{"verification: {run: echo a, the name: b}", `unknown key "the name"; if ` + split},
		{"verification: {run: ls a, *.go}", `an unquoted comma may have split the value of "run"`},
		{"verification: {run: a, reslt: b}", `unknown key "reslt"; did you mean "result"?`},
		{"verification: {run: 'a', CI_job}", `unknown key "CI_job"; the nearest`},
		{"changed_files:\n- pay/retry.go: why", `unknown key "pay/retry.go"`},
		{"next:\n  correct-horse-battery-staple: a", `unknown key under "next"`},
		{"status: done\nbrief: " + secret + ": a", `(at the key "brief")`},
		{"verification:\n- run: ! grep " + secret, `(at the key "run")`},
		{"verification:\n- run: a\n- `b`", `(at the key "verification")`},
		{"next:\n  " + secret + ": *a", `(at the key "next")`},
		{"next: {forbidden: [edit:{a,b}/**]}", `a bracket or a comma (at the key "forbidden")`},
		{"next: {forbidden: 'edit:'}", `"forbidden": edit needs an argument`},
	} {
		_, err := Read(fenced(c.block))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q: got %v, want %q and no secret", c.block, err, c.want)
		}
	}
}

func TestInvalidBlocks(t *testing.T) {
	const secret = "s3cr3tT0k3n"
	for block, want := range map[string]string{
		"":                                  `line 2: a handoff needs "verification" or "brief"`,
		"verification: []":                  `needs "verification" or "brief"`,
		secret:                              "line 2: the document must be a mapping",
		"brief: b\nverifcaton: [a]":         `line 3: unknown key "verifcaton"; did you mean "verification"?`,
		"brief: b\n" + secret + ": 1":       "line 3: unknown key;",
		"brief: b\nversion: 2":              `line 3: "version" must be 1`,
		"brief: b\nstatus: " + secret:       `line 3: "status" must be one of: done, in_progress, blocked`,
		"brief: b\ncommit: " + secret:       `line 3: "commit" must be 7 to 64 hex`,
		"brief: b\nbase: --all":             `line 3: "base" must be a commit`,
		"brief: b\nperformed: ['edit:[']":   "line 3: ",
		"brief: b\nauthority: {forbids: a}": `did you mean "forbidden"?`,

		"verification:\n- ~\n- a\n- run: b\n  result: " + secret: `line 6: "result" must be one of`,
		"verification:\n- a\n- name: b":                          `line 4: each item of "verification" needs "run"`,
		"verification: {run: [ -f a ]}":                          `"run" must be text`,
		`verification: "a\0b"`:                                   "NUL",
		"verification: {run: a, tests: -1}":                      `"tests" must be a whole number`,
		"verification:\n- run: a\n  dir: a/../..":                `line 4: "dir" must stay inside`,
		"worktree: /w\nverification: {run: a, dir: /w2}":         `"dir" must stay inside`,
		"worktree: /w\nverification: {run: a, dir: /w/../etc}":   `"dir" must stay inside`,

		"verification: [" + strings.Repeat("a,", 21) + "]":                        "21 checks; the limit is 20",
		"brief: b\nnext: {gates: [" + strings.Repeat("a,", 21) + "]}":             "21 checks; the limit is 20",
		"brief: b\nnext: {forbidden: [" + strings.Repeat("'edit:a',", 201) + "]}": "more than 200 globs",
	} {
		_, err := Read(fenced(block))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%.70q: got %v, want %q and no value", block, err, want)
		}
	}
}
