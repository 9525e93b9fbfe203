package action

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Action{
		"edit:pay/**":          {Edit, "pay/**"},
		" Edit: `./pay/A.go` ": {Edit, "pay/A.go"},
		"`delete:/docs//`":     {Delete, "docs/"},
		"edit:./*.sql":         {Edit, "/*.sql"},
		"edit:.":               {Edit, "**"},
		"Force-Push":           {ForcePush, ""},
		"change CI":            {ChangeCI, ""},
		`run: "a" && "b:c"`:    {Run, `"a" && "b:c"`},
		"Note: be kind":        {Text, "Note: be kind"},
		"text":                 {Text, "text"},
	} {
		for _, spelling := range []string{text, want.String()} {
			if got := Parse(spelling); !slices.Equal(got, []Action{want}) {
				t.Errorf("Parse(%q) = %#v, want %#v", spelling, got, want)
			}
		}
	}
}

func TestValidate(t *testing.T) {
	check := func(valid, strictlyValid bool, texts ...string) {
		for _, text := range texts {
			if loose, strict := Validate(text), ValidateStrict(text); (loose == nil) != valid || (strict == nil) != strictlyValid {
				t.Errorf("%q: Validate = %v, ValidateStrict = %v", text, loose, strict)
			}
		}
	}
	check(true, true, "edit:app/[[...id]]/**", "merge", "email customers", "change the schema", "purge", "run:rm *")
	check(false, false, "", "edit:", "run: ", "edit:[a", "delete:{a", "edit:../x", "edit:!x", "edit:"+strings.Repeat("{a,b}", 11))
	check(true, false, "chnage_ci", "edits:x", "forcepush", "change_deps", "edit", "push:main", "deplyo", "edit:a, b")
}

func TestCovers(t *testing.T) {
	for _, c := range []struct{ action, covered, spared string }{
		{"edit:pay/**", "pay pay/a pay/.b/c", "payment/a x/pay/a"},
		{"edit:pay/", "pay pay/a/b", "payment"},
		{"edit:pay/*", "pay/a", "pay/a/b"},
		{"edit:svc/*/db", "svc/a/db/1.sql", "svc/a/dbx"},
		{"edit:*.sql", "a.sql x/y/a.sql", "a.sqlx a.go"},
		{"edit:/*.sql", "a.sql", "x/a.sql"},
		{"edit:go.sum", "go.sum", "x/go.sum"},
		{"edit:app/[id]/page.tsx", "app/[id]/page.tsx", "app/x/page.tsx"},
		{"edit:app/[id]/**", "app/[id]/page.tsx", "app/x/page.tsx"},
		{"edit:caf\u00e9/*", "cafe\u0301/a", "cafe/a"},
		{"change_ci", ".github/workflows/a.yml .github/workflows x/action.yml Jenkinsfile .circleci/config.yml", ".github/FUNDING.yml ci.go"},
		{"change_dependencies", "go.mod web/package.json a/Cargo.lock requirements/dev.txt dev-requirements.txt", "docs/requirements.md go.go"},
		{"change_permissions", "CODEOWNERS .github/CODEOWNERS", ".github/workflows/a.yml"},
		{"change_agent_instructions", "AGENTS.md x/CLAUDE.md .claude .cursor/rules/a.mdc .mcp.json", "README.md agents.go"},
		{"change_policy", ".github/handoff.yml", "handoff.yml"},
		{"delete:**", "", "a"},
		{"merge", "", "merge"},
	} {
		a := Parse(c.action)[0]
		for want, paths := range map[bool]string{true: c.covered, false: c.spared} {
			for _, path := range strings.Fields(paths) {
				if a.Covers(Change{Path: path}) != want {
					t.Errorf("%s covers %s: want %v", a, path, want)
				}
			}
		}
	}
	change := Change{Path: "a", Deleted: true, Permissions: true}
	for _, a := range []Action{{Edit, "a"}, {Delete, "a"}, {ChangePermissions, ""}} {
		if !a.Covers(change) || !a.ConcernsPaths() || !a.Observable() {
			t.Errorf("%s does not see %+v", a, change)
		}
	}
}

func TestBuiltInGlobsCanMatch(t *testing.T) {
	for _, set := range []pathSet{policyPaths, ownerPaths, ciPaths, dependencyPaths, instructionPaths} {
		for _, glob := range slices.Concat(set.names, set.paths) {
			if !doublestar.ValidatePattern(glob) || glob != strings.ToLower(glob) {
				t.Errorf("bad glob %q", glob)
			}
		}
	}
}

func TestPermissionsChanged(t *testing.T) {
	const before = "on: push\npermissions: {contents: read, issues: none}\njobs:\n  a:\n    runs-on: x\n"
	aliases := "a0: &a0 [x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for after, want := range map[string]bool{
		"\ufeffpermissions:\r\n  issues: none # why\r\n  contents: 'read'\r\n": false,
		"p: &p {contents: read, issues: none}\npermissions: *p\n":              false,
		before + "  b:\n    runs-on: y\n":                                      false,
		before + aliases:                                                       false,
		before + "    permissions: write-all\n":                                true,
		before + "    permissions: {}\n":                                       true,
		strings.Replace(before, "read", "write", 1):                            true,
		aliases + "permissions: *a40\n":                                        true,
		before + "x: " + strings.Repeat("[", 50000):                            true,
		before + "x: [": true,
		"":              true,
	} {
		if PermissionsChanged([]byte(before), []byte(after)) != want {
			t.Errorf("want %v for %.200q", want, after)
		}
	}
	if PermissionsChanged(nil, []byte("on: push\n")) {
		t.Error("a new workflow that sets no permissions counts as a change")
	}
}

func TestRestrictsIgnoresCaseAndNormalisation(t *testing.T) {
	for rule, path := range map[string]string{
		"edit:db/**":        "DB/1.sql",
		"edit:Makefile":     "makefile",
		"delete:*.SQL":      "a/b.sql",
		"edit:caf\u00e9/**": "CAFE\u0301/a",
		"edit:secrets/":     "\u017fecrets/a",
	} {
		a := Parse(rule)[0]
		if change := (Change{Path: path, Deleted: true}); !a.Restricts(change) || a.Covers(change) {
			t.Errorf("%s must restrict %s without covering it", rule, path)
		}
		if a.Restricts(Change{Path: "other", Deleted: true}) {
			t.Errorf("%s restricts another file", rule)
		}
	}
}
