package brief

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/github"
)

func TestTasks(t *testing.T) {
	for text, want := range map[string]string{
		"## Still to do\r\n- one,\r\n  wrapped\r\n- [x] done\r\n- [ ] two\r\n## Notes\r\n- no": "one, wrapped|two",
		"## Remaining work\nThese:\n- one\n### API\n1. two\n\nFixes #1":                        "one|two",
		"### 🚧 TODO (before merging)\nOne, in prose.\n\nThanks!":                               "One, in prose.",
		"**Still to do:**\n- one\n\n**Testing:**\n- no":                                        "one",
		"**Not yet done**\nOne.":                                           "One.",
		"Fixed it.\nStill to do: one\nRisks: no":                           "one",
		"Fixed it. Still to do: one.":                                      "one.",
		"- Done: no\n- Left to do:\n  - one\n- Risk: no":                   "one",
		"<details><summary>What's left</summary>\n\n- one\n\n</details>\n": "one",
		"## Test plan\n- [x] no\n- [ ] one\n\nTODO: two":                   "two|Test plan/one",
		"## Type of change\n- [x] Fix\n- [ ] Feature":                      "",
		"## Still to do\nNothing.\n\n## TODO\n- ~~one~~":                   "",
		"> TODO: no\n\n```\n- [ ] no\n```\n<!--\n\n- [ ] no\n-->":          "",
		"Removed a TODO: it was stale.\n\n## Todo app\n- no":               "",
		"## Still to do\r- one\r\r## Notes\r- no":                          "one",
		"##\u00a0Still\u00a0to do\n-\u00a0one":                             "one",
		"## \x1b[1mStill to do\x1b[0m\n- one":                              "one",
		"## Remaining work / follow-ups\n- one":                            "one",
		"## What's not done\n- one\n## Still outstanding\n- two":           "one|two",
		"- [ ] one\n\n" + strings.Repeat("- ", 30000):                      "one",
	} {
		var got []string
		for _, task := range tasks(text) {
			got = append(got, strings.TrimPrefix(task.under+"/"+task.text, "/"))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%.80q: got %q, want %q", text, got, want)
		}
	}
}

func TestLinkedIssues(t *testing.T) {
	for text, want := range map[string]string{
		"Fixes #12, CLOSES: #3. **Resolved** acme/api.js#4 and fixes ACME/shop#12": "[acme/shop#12 acme/shop#3 acme/api.js#4]",
		"- close https://git.example/acme/api/issues/5.":                           "[acme/api#5]",
		"Closes https://git.example/acme/api/issues/5#issuecomment-6":              "[acme/api#5]",
		"Fixes [the bug](https://git.example/acme/api/issues/5)":                   "[acme/api#5]",
		"Fixes https://other.example/acme/api/issues/5":                            "[]",
		"See #1. Prefixes #2. `Fixes #3` <!-- Fixes #4 --> Fixes acme/..#5":        "[]",
		"Fixes #12abc\n\n```\nFixes #1\n```":                                       "[]",
	} {
		pull := github.Pull{Repo: github.Repo{Owner: "acme", Name: "shop"}}
		pull.Description = github.Comment{Body: text, URL: "https://git.example/acme/shop/pull/1"}
		if got := fmt.Sprint(linkedIssues(pull)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
