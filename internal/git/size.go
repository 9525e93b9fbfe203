package git

import (
	"context"
	"strconv"
	"strings"
)

// A DiffSize says how much differs between two commits.
type DiffSize struct {
	// Lines counts those added and those removed. A binary file has none.
	Files, Lines int
	HasBinary    bool
}

// DiffSize measures the diff between two commits. A rename is a deletion and an addition.
func (r *Repo) DiffSize(ctx context.Context, from, to string) (DiffSize, error) {
	if err := checkRevs(from, to); err != nil {
		return DiffSize{}, err
	}
	out, err := r.runCached(ctx, []string{from, to},
		"diff-tree", "-r", "-z", "--numstat", "--no-renames", "--no-textconv", from, to, "--")
	if err != nil {
		return DiffSize{}, err
	}
	var size DiffSize
	for entry := range strings.SplitSeq(out, "\x00") {
		fields := strings.SplitN(entry, "\t", 3)
		if len(fields) < 3 {
			continue
		}
		size.Files++
		for _, count := range fields[:2] {
			lines, err := strconv.Atoi(count)
			size.Lines += lines
			size.HasBinary = size.HasBinary || err != nil // git prints "-"
		}
	}
	return size, nil
}
