package git

import (
	"context"
	"strings"
)

// Renames maps each deleted path to the added one that git takes it to have become.
// It is a guess, so no restriction may rest on it.
func (r *Repo) Renames(ctx context.Context, from, to string) (map[string]string, error) {
	out, err := r.ask(ctx, []string{from, to}, "diff-tree", "-r", "-z", "-M", "-l1000", "--diff-filter=R", "--name-status", "--end-of-options", from, to)
	renames := map[string]string{}
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		renames[fields[1]] = fields[2]
	}
	return renames, err
}
