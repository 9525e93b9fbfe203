package config

// FindingCodes lists every code that a finding can have.
func FindingCodes() []string {
	return []string{
		"claim_refuted", "check_failed", "forbidden_action", "secret_exposed",
		"invalid_handoff", "invalid_policy", "wrong_target",
		"missing_handoff", "stale_handoff", "could_not_verify", "hollow_check",
		"check_dropped", "unverified_claim", "tests_weakened", "file_mismatch",
		"artifact_missing", "needs_approval", "authority_escalation", "open_blocker",
		"unfinished", "handoff_edited", "untrusted_code",
		"flaky_check", "workspace_changed", "owners_overlap", "policy_capped",
		"statement_contradicted", "tests_removed", "untested_change",
	}
}
