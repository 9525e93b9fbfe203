package checks

// An Amendment is a maintainer's own small change to a pull request that had passed: the commits after From, up to To.
// The caller has checked who made it, and has put both commits in Facts.Earlier.
type Amendment struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// onlyAmendedSince reports whether amendments and clean rebases are all that lies between a snapshot and the head.
func (h history) onlyAmendedSince(then Snapshot) bool {
	covered := map[string]bool{patchDigest(then.Patch): true}
	for _, amendment := range h.Amendments {
		from, knowsFrom := h.Earlier[amendment.From]
		to, knowsTo := h.Earlier[amendment.To]
		if knowsFrom && knowsTo && covered[patchDigest(from.Patch)] {
			covered[patchDigest(to.Patch)] = true
		}
	}
	return covered[patchDigest(h.Patch)]
}
