package runner_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/runner"
)

// TestProbes runs the files of testdata/probes, whose README describes them.
func TestProbes(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/probes/*.txtar")
	must(t, err)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			must(t, err)
			paragraphs := strings.Split(strings.TrimSpace(string(archive.Comment)), "\n\n")
			options := optionsFor(t, strings.Fields(paragraphs[0])[1:])
			options.Probe = true
			r := newRunner(t, options)
			dir := commitBothSides(t, archive)
			for _, paragraph := range paragraphs[1:] {
				title, lines, _ := strings.Cut(paragraph, "\n")
				t.Run(strings.TrimPrefix(title, "# "), func(t *testing.T) { checkProbes(t, r, dir, lines) })
			}
		})
	}
}

func checkProbes(t *testing.T, r *runner.Runner, dir, lines string) {
	local := gather.Local{Dir: dir, Base: "main", PolicyFile: filepath.Join(t.TempDir(), "policy.yml")}
	var policy string
	var want []string
	for line := range strings.SplitSeq(lines, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "policy":
			policy += value + "\n"
		case "run":
			policy += fmt.Sprintf("checks: {tests: %q}\n", value)
		case "no-sandbox":
			r = newRunner(t, runner.Options{NoSandbox: true, Probe: true})
		default:
			want = append(want, line)
		}
	}
	must(t, os.WriteFile(local.PolicyFile, []byte(policy), 0o600))
	verdict, err := r.Verify(t.Context(), local)
	must(t, err)
	if verdict.Outcome != checks.Pass || verdict.Probes == nil {
		t.Fatalf("the verdict is %s, with the probes %v: %+v", verdict.Outcome, verdict.Probes, verdict.Findings)
	}
	if got := describeProbes(*verdict.Probes); !slices.Equal(got, want) {
		t.Errorf("got\n%s\n\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func describeProbes(p checks.Probes) (lines []string) {
	for _, test := range p.NewTests {
		lines = append(lines, fmt.Sprint(test.OnBase, " ", test.Name))
	}
	changed, executed := p.Lines()
	lines = append(lines, fmt.Sprint("ran ", executed, " of ", changed))
	for _, missed := range p.Missed() {
		lines = append(lines, "missed "+missed.String())
	}
	for _, m := range p.Mutants {
		fate := map[bool]string{true: "caught", false: "survived"}[m.Caught]
		lines = append(lines, fmt.Sprintf("%s %s:%d %s", fate, m.Path, m.Line, m.Change()))
	}
	for _, note := range p.Notes {
		lines = append(lines, "note "+note)
	}
	return lines
}

func TestProbesQuoteNoSecret(t *testing.T) {
	t.Parallel()
	needTool(t, "node")
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	block := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	dir := commitBothSides(t, &txtar.Archive{Files: []txtar.File{
		{Name: "base/package.json", Data: []byte(`{"scripts": {"test": "node --test"}}`)},
		{Name: "base/a.test.js", Data: []byte("require('node:test')('loads', () => require('./a'));")},
		{Name: "base/a.js"},
		{Name: "head/a.js", Data: []byte("String(`" + block + "`);\nif (String(`" + block + "`)) exports.a = 'a';\n")},
	}})
	verdict, err := newRunner(t, runner.Options{Probe: true}).Verify(t.Context(), gather.Local{Dir: dir, Base: "main"})
	must(t, err)
	stored := fmt.Sprint(verdict.Probes, verdict.Findings)
	if len(verdict.Probes.Survivors()) != 2 || strings.Contains(stored, strings.Split(block, "\n")[1][20:]) ||
		strings.Contains(stored, strings.Split(block, "\n")[5]) {
		t.Errorf("got %s", stored)
	}
}

func TestGeneratedFilesLeaveRoomForProbes(t *testing.T) {
	t.Parallel()
	needTool(t, "node")
	files := []txtar.File{
		{Name: "base/package.json", Data: []byte(`{"scripts": {"test": "node --test"}}`)},
		{Name: "base/.gitattributes", Data: []byte("api/* linguist-generated\n")},
		{Name: "base/z.test.js", Data: []byte("require('node:test')('loads', () => require('./z'));")},
		{Name: "base/z.js"},
		{Name: "head/z.js", Data: []byte("exports.z = Date.now();\n")},
	}
	for i := range 201 {
		files = append(files, txtar.File{Name: fmt.Sprintf("head/api/%d.js", i), Data: []byte("exports.a = 1;\n")})
	}
	local := gather.Local{Dir: commitBothSides(t, &txtar.Archive{Files: files}), Base: "main"}
	verdict, err := newRunner(t, runner.Options{Probe: true}).Verify(t.Context(), local)
	must(t, err)
	if changed, executed := verdict.Probes.Lines(); changed != 1 || executed != 1 {
		t.Errorf("got %+v", verdict.Probes)
	}
}
