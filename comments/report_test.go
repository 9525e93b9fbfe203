package comments

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// reading lists what is read in a text: each check as "RESULT: COMMAND", then each claim of success.
func reading(t *testing.T, text string) []string {
	t.Helper()
	h, err := Read(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	if h == nil {
		return nil
	}
	var all []string
	for _, c := range h.Verification {
		line := fmt.Sprintf("%s: %s", c.Result, c.Run)
		if c.Dir != "" {
			line += " in " + c.Dir
		}
		if c.Finds != "" {
			line += " finds " + string(c.Finds)
		}
		all = append(all, line)
	}
	for _, c := range h.Claims {
		all = append(all, "claim: "+c.Claim)
	}
	return all
}

func wantReadings(t *testing.T, before string, cases map[string][]string) {
	t.Helper()
	for text, want := range cases {
		if got := reading(t, before+text); !slices.Equal(got, want) {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestClaimsInRunningText(t *testing.T) {
	for _, claim := range []string{
		"The billing specs pass on Linux",
		"All 12 LedgerTests continue to pass",
		"`TestRefund` now passes",
		"Lint and type checks are clean",
		"Every changed file passed ESLint",
		"The site builds without errors",
		"Verified by importing last month's ledger",
		"I double-checked that the totals line up",
		"The fix was tested against a real printer",
	} {
		wantReadings(t, "Rounding is now done once.\n\n", map[string][]string{claim + ".": {"claim: " + claim}})
	}
	for _, text := range []string{
		"The test passes the locale to the formatter.",
		"All options are now passed directly to the driver.",
		"The lint step needs a second pass.",
		"This makes the tests pass on Windows.",
		"Releases wait until the build is green.",
		"The suite passed on laptops but timed out in CI.",
		"Without the fix, the build succeeds with a wrong version.",
		"Only verified addresses get a receipt.",
		"The amount is parsed and validated.",
		"This could not be tested locally.",
		"Do the tests pass?",
	} {
		wantReadings(t, "", map[string][]string{text: nil})
	}
}

func TestWhatElseATestingSectionHolds(t *testing.T) {
	const ran = "passed: make test"
	wantReadings(t, "## Testing\n- `make test`\n", map[string][]string{
		"- No changes to the tax tables.":                          {ran},
		"- Tried a link check, but the checker is missing here.":   {ran},
		"- The proof will be the nightly job turning green.":       {ran},
		"- Manual testing on a tablet is still needed.":            {ran},
		"- Added a test for replies with no errors.":               {ran},
		"- Both runs succeeded.":                                   {ran},
		"  - 40 tests passed":                                      {ran},
		"  - 2 tests failed":                                       {"failed: make test"},
		"\n## Notes\n- The preview works as before.":               {ran},
		"\n## Notes\n- `make docs` now skips drafts.":              {ran},
		"\n## Checklist for reviewers\n- [x] The jobs pass":        {ran},
		"\n## Checklist for reviewers\n- [x] Run `make e2e`":       {ran},
		"\n## Checklist for reviewers\n- [ ] Run `make e2e`":       {ran, "not_run: make e2e"},
		"- pre-commit hooks: spelling":                             {ran, "claim: pre-commit hooks: spelling"},
		"- ruff / mypy clean":                                      {ran, "claim: ruff / mypy clean"},
		"- [x] `tsc -b`, eslint and prettier pass":                 {ran, "passed: tsc -b", "claim: eslint, prettier pass"},
		"- `make ci` — lint and tests pass":                        {ran, "passed: make ci"},
		"- `make lint` passed. CI is green too.":                   {ran, "passed: make lint", "claim: CI is green too"},
		"- `make lint` still reports errors in old files":          {ran, "failed: make lint"},
		"- `make ci` (lint passed; the build failed on a module)":  {ran, "failed: make ci"},
		"- `make e2e`: 30 tests; the live one was skipped":         {ran, "passed: make e2e"},
		"- `A='b c' make e2e`":                                     {ran, "passed: A='b c' make e2e"},
		"- `bin/plan main` -> recommended steps: none":             {ran, "passed: bin/plan main"},
		"- `make e2e` passes across root, hooks, and docs":         {ran, "passed: make e2e"},
		"- zed run test -- a/b.ts":                                 {ran, "passed: zed run test -- a/b.ts"},
		"- mypy 1.9.0: clean":                                      {ran, "claim: mypy 1.9.0: clean"},
		"- `make lint`\n  - All 9 tests pass":                      {ran, "passed: make lint", "claim: All 9 tests pass"},
		"- [x] Build passes (`npm run build`)":                     {ran, "passed: npm run build"},
		"\nNot run: the browser tests.":                            {ran},
		"- [x] Lint is clean (ruff check)":                         {ran, "passed: ruff check"},
		"- [x] `make dist` with no key → it fails at once":         {ran, "failed: make dist"},
		"- No manual step ran.":                                    {ran},
		"- Focused parser tests":                                   {ran, "claim: Focused parser tests"},
		"\n## Checklist\n- [x] I signed off (`git commit -s ...`)": {ran},
		"\nI tested it on a fork:\nhttps://example.com/1":          {ran, "claim: I tested it on a fork:"},
		"\nI tested it like this:\n- `make e2e`":                   {ran, "passed: make e2e"},
		"- Full `make e2e`":                                        {ran, "passed: make e2e"},
		"\nChecked by hand:\n- The totals line up":                 {ran, "claim: The totals line up"},
		"\n## Usage\nCall it once.\n\nAll 9 tests pass.":           {ran, "claim: All 9 tests pass"},
	})
}

func TestCommandsInRunningText(t *testing.T) {
	wantReadings(t, "", map[string][]string{
		"- The job's `make spell` now checks every title too, with no config changes.": nil,
		"The bot pushes only if `mvn verify` passes.":                                  nil,
		"Changed paths are passed to `git add` at once.":                               nil,
		"The release job ran `make check` too early.":                                  nil,
		"```sh\nmake demo\n```\n## Testing\nAll tests pass.":                           {"claim: All tests pass"},
		"- Ran make lint successfully":                                                 {"passed: make lint"},
		"Validated with pnpm run tsc and pnpm run test.":                               {"passed: pnpm run tsc", "passed: pnpm run test"},
		"Gates: pytest 80 passed; mypy clean":                                          {"claim: Gates: pytest 80 passed; mypy clean"},
		"| Measure | Value |\n|-|-|\n| Tests passing | 8 |":                            {"claim: Tests passing — 8"},
	})
}

func TestSearches(t *testing.T) {
	wantReadings(t, "## Testing\n", map[string][]string{
		"- `grep -rn old .` finds nothing":            {"passed: grep -rn old . finds nothing"},
		"- `git grep old` (exit 1, as it should)":     {"passed: git grep old finds nothing"},
		"- No references remain: `rg old src`":        {"passed: rg old src finds nothing"},
		"- `grep -c old a.lock` → `0`":                {"passed: grep -c old a.lock finds nothing"},
		"```\n$ rg old src\n(no matches)\n```":        {"passed: rg old src finds nothing"},
		"- `rg -n old src`":                           {"passed: rg -n old src finds anything"},
		"- `rg old` has no matches outside the notes": {"passed: rg old"},
		"- `grep -q new a.go`":                        {"passed: grep -q new a.go"},
		"- `! grep -r old .` finds nothing":           {"passed: ! grep -r old ."},
		"- [ ] `rg old` finds nothing":                {"not_run: rg old"},
	})
}

func TestFoldersInWords(t *testing.T) {
	wantReadings(t, "## Testing\n", map[string][]string{
		"`npm test` passes in `web/`.":                  {"passed: npm test in web"},
		"- `npm test` (from the web folder)":            {"passed: npm test in web"},
		"- In `web`, `npm test` and `npm run e2e` pass": {"passed: npm test in web", "passed: npm run e2e in web"},
		"- `npm test` and `npm run e2e` pass in web/":   {"passed: npm test in web", "passed: npm run e2e in web"},
		"- `make` and `npm test` (in `web/`)":           {"passed: make", "passed: npm test in web"},
		"- `npm test` in `/home/me/shop/web`":           {"passed: npm test in home/me/shop/web"},
		"- `npm test` fails in `pay/`":                  {"failed: npm test"},
		"- `pytest` passes in `tests/test_a.py`":        {"passed: pytest"},
		"- `npm test` from `../other`":                  {"passed: npm test"},
	})
}

// wrap breaks lines as GitHub does when it squashes: at 72 columns, with no indent.
func wrap(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		width := 0
		for _, word := range strings.Fields(line) {
			switch {
			case width == 0:
			case width+1+len(word) > commitWidth:
				b.WriteString("\n")
				width = 0
			default:
				b.WriteString(" ")
				width++
			}
			b.WriteString(word)
			width += len(word)
		}
		b.WriteString("\n")
	}
	return b.String()
}

func TestWrappingChangesNothing(t *testing.T) {
	for _, item := range []string{
		"- npx vitest run src/PAD.test.ts src/ledger/rounding.test.ts src/ledger/refunds.test.ts",
		"- cargo clippy -p PAD --all-features --target wasm32-wasip1 -- -D warnings && cargo test --lib",
		"- [x] `node scripts/PAD.js --locale de --strict > report.txt` and `make lint` pass",
		"- `pytest tests/PAD.py` was attempted, but it could not run because the driver is missing",
		"- The PAD importer's unit tests and the slower round trip tests all pass on Linux",
		"| Command | Result |\n|---|---|\n| `go test ./PAD/... -run TestRoundTrip -count=1` | 2 failed on a slow disk |",
	} {
		for length := 1; length < 50; length++ {
			text := "## Testing\n" + strings.Replace(item, "PAD", strings.Repeat("x", length), 1) + "\n- `make docs`\n"
			want := reading(t, text)
			if got := reading(t, wrap(text)); len(want) < 2 || !slices.Equal(got, want) {
				t.Fatalf("%s\n got %q\nwant %q", wrap(text), got, want)
			}
		}
	}
}

func TestCommitMessages(t *testing.T) {
	const trailers = "\n\n---------\n\nTested-by: A <a@example.com>\nCo-authored-by: B <b@example.com>\n"
	wantReadings(t, "", map[string][]string{
		"test: cover refunds\n\n- `make demo` seeds a refund\n- The list shows it" + trailers:        nil,
		"Fix it\n\n- It printed:\n  ```\na long line\n  ```\n\n## Testing\n- `make test`" + trailers: {"passed: make test"},
		"Fix it\n\n## Testing\n- Ran:\n  ```\npytest\ntests/" + strings.Repeat("x", 62) + ".py\n-q -x\n  ```": {
			"passed: pytest tests/" + strings.Repeat("x", 62) + ".py -q -x",
		},
		"Add tests\n\n- `make demo`\n- The list shows refunds" + trailers: nil,
		"Round once (#7)\n\n* Round once\n\n## Testing\n- `make test`\n\n" +
			"* npm audit fix\n\n* Show totals correctly\n\nAll tests pass." + trailers: {
			"passed: make test", "claim: All tests pass",
		},
	})
}
