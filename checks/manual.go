package checks

import (
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	// byHand says that someone looked at the running program.
	byHand = regexp.MustCompile(`(?i)\b(manual(ly)?|by hand|visual(ly)?|screenshots?|clicked|browsers?|` +
		`chrome|chromium|firefox|safari|simulator|emulator|iphone|device|dev server|on staging|in production)\b`)
	// manualCheck names such a look as a test. "Manual tests" is left out: it may be the suite, started by hand.
	manualCheck = regexp.MustCompile(`(?i)\b(manual|visual)( browser| smoke)? ` +
		`(test|testing|check|verification|qa)\b( passed)?`)
	// testedBuild is where someone looked, not a claim that the project builds.
	testedBuild = regexp.MustCompile(`(?i)\b(on|in|with|against) (an?|the|my)( \w+)? build\b`)
	// automatedCheck names a check that a command can repeat, or gives the result of one.
	automatedCheck = regexp.MustCompile(`(?i:\b(tests?|specs?|suites?|checks|unit|integration|e2e|end-to-end|` +
		`automated|ci|coverage|lint\w*|type[- ]?check\w*|builds?|compil\w+|pass(e[sd]|ing)?|green|failures)\b)|` +
		`\b[Tt]est[A-Z_]|_test\b|テスト|测试`)
)

// isManual reports whether a claim is only about a check by hand. One that also speaks of
// a test is not, or an agent could get any claim through by adding "manually".
func isManual(c comments.Claim) bool {
	if c.By != "" || !byHand.MatchString(c.Claim) {
		return false
	}
	rest := manualCheck.ReplaceAllString(c.Claim, "")
	rest = testedBuild.ReplaceAllString(rest, "")
	return claim.KindsIn(rest) == 0 && !automatedCheck.MatchString(rest)
}

// unbackedLevel applies the policy's `manual_claims` to a claim that nothing backs. Empty is the usual level.
func unbackedLevel(d *decision, c comments.Claim) Level {
	if d.policy.ManualClaims == string(LevelNotice) && isManual(c) {
		return LevelNotice
	}
	return ""
}
