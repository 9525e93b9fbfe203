package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

const everyKey = `version: 1
mode: Report
require_handoff: ALL
agents: "@builder[bot]"
approvers: [acme/maintainers]
self_approval: never
checks: {vet: go vet ./..., always: true, web: {run: npm test, dir: ./web/, paths: web/**}}
ci: {"make e2e*": e2e}
notify: {reviewer: "@reviewer"}
forbidden:
  - edit: db/**
needs_approval: []
findings: {flaky_check: OFF}
manual_claims: notice
review_approves: [tests_weakened]
deploy_environments: [pypi, "eu-*"]
probes: {budget: 2 min}
on_block: {builder: "label:fix"}
sandbox:
  image: golang:1
  setup: []
  services: [Postgres, {run: ./queue, ready: ./ping}]
  env: {CGO_ENABLED: 0, EMPTY: ""}
  network: [API.example.com]
  timeout: 1 hour 30 min
  memory: 512 mb
  retries: 0
`

func TestParsePolicyReadsEveryKey(t *testing.T) {
	want := Policy{
		Mode: "report", RequireHandoff: "all", InsistsOnHandoff: true, SelfApproval: "never",
		Agents: []string{"builder[bot]"}, Approvers: []string{"acme/maintainers"},
		Checks:     []Check{{"vet", "go vet ./...", ""}, {"always", "true", ""}, {"web", "npm test", "web"}},
		CheckPaths: map[string][]string{"web": {"web/**"}},
		CI:         map[string]string{"make e2e*": "e2e"},
		Notify:     map[string]string{"reviewer": "@reviewer"},
		Forbidden:  []string{"edit:db/**"},
		Findings:   map[string]string{"flaky_check": "off"},
		Sandbox: Sandbox{
			Image: "golang:1", Setup: []string{},
			Services: []Service{{Name: "postgres"}, {Run: "./queue", Ready: "./ping"}},
			Env:      map[string]string{"CGO_ENABLED": "0", "EMPTY": ""},
			Network:  []string{"api.example.com"},
			Timeout:  90 * time.Minute, Memory: 512e6,
		},
		ManualClaims:       "notice",
		ReviewApproves:     []string{"tests_weakened"},
		DeployEnvironments: []string{"pypi", "eu-*"},
		Probes:             Probes{Budget: new(2 * time.Minute)},
		OnBlock:            map[string]string{"builder": "label:fix"},
	}
	for _, source := range []string{everyKey, "\ufeff  " + strings.ReplaceAll(everyKey, "\n", " \r\n  ")} {
		if got, err := ParsePolicy([]byte(source)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestParsePolicyKeepsDefaults(t *testing.T) {
	for _, source := range []string{
		"", "# none\n", "{}", "---\n", "needs_approval:\nchecks:\nsandbox: {setup: null}",
		"sandbox: {timeout: 600s, memory: 4GiB, image: ''}",
	} {
		if got, err := ParsePolicy([]byte(source)); err != nil || !reflect.DeepEqual(got, DefaultPolicy()) {
			t.Errorf("%q: got %+v, %v", source, got, err)
		}
	}
}

func TestParsePolicyRefuses(t *testing.T) {
	manyChecks := "checks:\n"
	for i := range MaxChecks + 1 {
		manyChecks += fmt.Sprintf("  c%d: make\n", i)
	}
	for source, want := range map[string]string{
		"version: 1\nforbids: [merge]":             `line 2: unknown key "forbids"; did you mean "forbidden"?`,
		"sandbox:\n  timout:":                      `line 2: unknown key "timout"; did you mean "timeout"?`,
		"findings:\n  flaky: off":                  `line 2: unknown finding code "flaky"; did you mean "flaky_check"?`,
		"findings: {unfinished: warn}":             "must be one of: fail, review, notice, off",
		"mode: []":                                 `"mode" must be one of`,
		"forbidden:\n- force_push:":                `line 2: "forbidden" must be text`,
		"version: 2":                               `"version" must be 1`,
		"- mode":                                   "must be a mapping",
		"checks: {a: {dir: web}}":                  `needs a name and a "run"`,
		"checks: {a: {run: make, dir: ../b}}":      `"dir" must be a folder of the repository`,
		"checks: {a: {run: make, dir: /b}}":        `"dir" must be a folder of the repository`,
		"checks: {a: {run: make, path: b}}":        `did you mean "paths"`,
		"checks: {a: {run: make, paths: ['a/[']}}": "line 1",
		"checks: [make]":                           `"checks" must be a mapping`,
		"checks:\n  unit:":                         "line 2: this entry needs",
		"agents: a, b":                             "one login",
		"forbidden:\n- merge\n- forse_push":        `line 3: unknown action`,
		"probes: {budget: 60}":                     "with a unit",
		"probes: {budget: -1s}":                    "or 0 to turn the probes off",
		"probes: off":                              "must be a mapping",
		"sandbox: {timeout: 10}":                   "with a unit",
		"sandbox: {timeout: -1m}":                  "above zero",
		"sandbox: {memory: 4096}":                  "must be a size",
		"sandbox: {retries: -1}":                   "whole number",
		"sandbox: {env: {A=B: c}}":                 `a name in "env"`,
		`sandbox: {env: {A: "\0"}}`:                "NUL",
		"sandbox: {services: [mysql]}":             "postgres, redis",
		"sandbox: {services: {ready: a}}":          `needs "run"`,
		"sandbox: {network: true}":                 "host names",
		manyChecks:                                 "the limit is 20",
		"review_approves:\n- flaky":                `line 2: unknown finding code "flaky"; did you mean "flaky_check"?`,
		"on_block: off":                            "leave it out to turn it off",
		"on_block: [a, b]":                         `"on_block" must be text`,
		"on_block: {builder: ''}":                  "needs a name and a value",
		"manual_claims: off":                       "must be one of: review, notice",

		"forbidden: [" + strings.Repeat("'edit:a',", maxGlobs+1) + "]": "more than 200 globs",
	} {
		var invalid *PolicyError
		if _, err := ParsePolicy([]byte(source)); !errors.As(err, &invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", source, err, want)
		}
	}
}

func FuzzParsePolicy(f *testing.F) {
	f.Add([]byte(everyKey))
	f.Add([]byte(`{"checks": {"a": "b"}, "sandbox": {"timeout": "90s"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := ParsePolicy(data)
		var invalid *PolicyError
		if err != nil && (!errors.As(err, &invalid) || invalid.Line < 1) {
			t.Fatalf("got %v", err)
		}
		if err == nil && (p.Mode == "" || p.Sandbox.Timeout <= 0 || p.Sandbox.Memory <= 0 || len(p.Checks) > MaxChecks) {
			t.Fatalf("accepted %+v", p)
		}
	})
}
