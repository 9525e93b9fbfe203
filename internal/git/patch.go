package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Git holds both versions of a file in memory before it prints their diff.
const maxDiffMemory = 512 << 20

// Diff gives the unified diff of the literal paths, with one line of context and
// no index lines. It is valid UTF-8, and ends with the last line that fits in
// limit bytes. No paths give no diff.
func (r *Repo) Diff(ctx context.Context, from, to string, paths []string, limit int) (string, error) {
	if err := checkRevs(from, to); err != nil || len(paths) == 0 {
		return "", err
	}
	return cached(r, fmt.Sprintf("diff %d %q", limit, paths), []string{from, to}, length, func() (string, error) {
		return withContent(ctx, r, []string{from, to}, func() (string, error) {
			return r.diff(ctx, from, to, paths, limit)
		})
	})
}

func (r *Repo) diff(ctx context.Context, from, to string, paths []string, limit int) (string, error) {
	c := r.patchCommand(ctx, append([]string{"--unified=1", "--no-renames", from, to, "--"}, paths...)...)
	var diff strings.Builder
	full := errors.New("the diff is long enough")
	err := c.streamPatch(func(out *bufio.Reader) error {
		for {
			line, err := out.ReadString('\n')
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if strings.HasPrefix(line, "index ") {
				continue
			}
			line = strings.ToValidUTF8(line, "\uFFFD")
			if diff.Len()+len(line) > limit {
				return full
			}
			diff.WriteString(line)
		}
	})
	if err != nil && !errors.Is(err, full) {
		return "", err
	}
	return diff.String(), nil
}

// patchCommand prints patches in a form that no setting of the repository changes.
func (r *Repo) patchCommand(ctx context.Context, args ...string) *command {
	c := r.command(ctx, append([]string{"diff-tree", "-r", "--patch", "--text", "--inter-hunk-context=0",
		"--no-ext-diff", "--no-textconv", "--no-color", "--diff-algorithm=myers"}, args...)...)
	c.Env = append(c.Env, fmt.Sprint("GIT_ALLOC_LIMIT=", maxDiffMemory))
	c.configure(map[string]string{"core.quotePath": "true"})
	return c
}

// streamPatch is stream, with ErrLimit for a file that git may not load.
func (c *command) streamPatch(read func(*bufio.Reader) error) error {
	err := c.stream(read)
	if err != nil && strings.Contains(c.stderr.String(), "over limit") {
		return overLimit("a changed file", maxDiffMemory)
	}
	return err
}

// Renames maps each deleted path to the added one that git takes it to have become.
// It is a guess, so no restriction may rest on it.
func (r *Repo) Renames(ctx context.Context, from, to string) (map[string]string, error) {
	out, err := withContent(ctx, r, []string{from, to}, func() (string, error) {
		return r.runCached(ctx, []string{from, to}, "diff-tree", "-r", "-z", "-M", "-l1000",
			"--diff-filter=R", "--name-status", "--end-of-options", from, to)
	})
	renames := map[string]string{}
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		renames[fields[1]] = fields[2]
	}
	return renames, err
}
