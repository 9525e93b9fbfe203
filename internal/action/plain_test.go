package action

import (
	"slices"
	"strings"
	"testing"
)

func TestPlainWords(t *testing.T) {
	for text, want := range map[string]string{
		"Do not modify `go.sum`.":                     "edit:go.sum",
		"do not edit schema.sql":                      "edit:**/schema.sql",
		"You may not change `retry.go`":               "edit:**/retry.go",
		"Don’t touch migrations/ or `db/schema.sql`":  "edit:migrations/ | edit:db/schema.sql",
		"**Never** delete tests/**":                   "delete:tests/**",
		"do not edit, or delete the `vendor` folder":  "edit:vendor/**",
		"anything under src/billing/":                 "edit:src/billing/**",
		"no changes to files in src/billing":          "edit:src/billing/**",
		"only edit `src/**` and `tests/**`":           "edit:src/** | edit:tests/**",
		"leave `Makefile` and .env alone":             "edit:Makefile | edit:**/.env",
		"`api/v1.proto` must not be modified":         "edit:api/v1.proto",
		"do not edit `a/b.go` because it is vendored": "edit:a/b.go",
		"*.{js,ts}":                               "edit:*.{js,ts}",
		"`docs/café.md`":                          "edit:docs/café.md",
		"no force-push":                           "force_push",
		"git push --force":                        "force_push",
		"never run `git push -f`":                 "force_push",
		"rewrite history or force push":           "force_push",
		"force pushing is not allowed":            "force_push",
		"do not run `terraform apply`":            "run:terraform apply",
		"`terraform apply`":                       "run:terraform apply",
		"never run `echo a, b or c` or `deploy`":  "run:echo a, b or c | run:deploy",
		"do not merge or deploy":                  "merge | deploy",
		"Do not merge this PR, edit a/ or deploy": "merge | edit:a/ | deploy",
		"no new dependencies, no CI changes":      "change_dependencies | change_ci",
		"do not add or remove dependencies":       "change_dependencies",
		"editing CI workflows":                    "change_ci",
		"publish a release":                       "release",
	} {
		var got []string
		for _, a := range Parse(text) {
			got = append(got, a.String())
			if again := Parse(a.String()); a.Kind == Text || !slices.Equal(again, []Action{a}) {
				t.Errorf("%q gives %#v, which reads back as %#v", text, a, again)
			}
		}
		if strings.Join(got, " | ") != want {
			t.Errorf("Parse(%q) = %q, want %s", text, got, want)
		}
		if err := ValidateStrict(text); err != nil {
			t.Errorf("ValidateStrict(%q) = %v", text, err)
		}
	}
}

func TestInexactWordsStayText(t *testing.T) {
	for _, text := range []string{
		"do not push to main", "do not merge or deploy to production", "do not merge until CI is green",
		"don't change the signature of `Charge` in pay/api.go", "do not modify `x.go` except the imports",
		"do not merge the two configs", "don't commit secrets", "do not commit or push `.env`", "keep the public API",
		"do not change `RetryPolicy`", "do not change `os.Exit`", "`os.Exit`", "do not edit `*Server`", "`x := y`",
		"do not change `/api/users`", "do not update Node.js", "do not change I/O", "origin/main",
		"do not update `github.com/a/b`", "do not edit anything outside src/", "edit src/, not tests/",
		"do not edit a.pb.go, run `make proto`", "do not run CI", "do not delete CI workflows", "do not add `a.go`",
		"do not run `make` in production", "do not edit", "do not edit or merge", "do not edit ../x.go", "no", ", ,",
	} {
		if got := Parse(text); !slices.Equal(got, []Action{{Text, text}}) {
			t.Errorf("Parse(%q) = %#v, want it as text", text, got)
		}
	}
}

func TestPatterns(t *testing.T) {
	if got := Patterns("do not merge or edit a/, b/ or c/"); got != 3 {
		t.Errorf("got %d patterns, want 3", got)
	}
}
