package git

import (
	"context"
	"strings"
)

// The most by which an attribute can multiply a file's size: "$Id$" gains a hash, and a byte becomes four in UTF-32.
const (
	identGrowth    = 18
	encodingGrowth = 5
)

// checkGrowth applies the limit on a checkout's size to the files as .gitattributes will have them written.
// It reads the attributes from the index.
func (r *Repo) checkGrowth(ctx context.Context, files []entry) error {
	var total int64
	var paths strings.Builder
	sizes := map[string]int64{}
	for _, e := range files {
		total += e.size
	}
	if total*identGrowth*encodingGrowth <= r.limits.checkout {
		return nil
	}
	for _, e := range files {
		sizes[e.path] = e.size
		paths.WriteString(e.path + "\x00")
	}
	c := r.command(ctx, "check-attr", "--cached", "-z", "--stdin", "ident", "working-tree-encoding")
	c.Stdin = strings.NewReader(paths.String())
	out, err := c.output(3 * r.limits.text)
	if err != nil {
		return err
	}
	growth := map[string]int64{"ident": identGrowth, "working-tree-encoding": encodingGrowth}
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 3; fields = fields[3:] {
		path := fields[0]
		if value := fields[2]; value != "unspecified" && value != "unset" {
			total += sizes[path] * (growth[fields[1]] - 1)
			sizes[path] *= growth[fields[1]]
		}
	}
	if total > r.limits.checkout {
		return overLimit("the working tree", r.limits.checkout)
	}
	return nil
}
