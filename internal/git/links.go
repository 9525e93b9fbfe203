package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	linkMode = "120000"
	// maxLinkBytes is the longest target that a file system accepts.
	maxLinkBytes = 4096
)

func (r *Repo) linkEntries(ctx context.Context, commit string) ([]entry, error) {
	return cached(r, "link entries", []string{commit}, listSize, func() ([]entry, error) {
		list, err := r.entries(ctx, commit, []string{"-r", "-t"})
		// The clone lets go of the whole list.
		return slices.Clone(slices.DeleteFunc(list, func(e entry) bool { return e.mode != linkMode })), err
	})
}

// Links maps the path of each symbolic link in a commit to its target, as written. Callers share the map.
func (r *Repo) Links(ctx context.Context, commit string) (map[string]string, error) {
	links, err := r.linkEntries(ctx, commit)
	if err != nil || len(links) == 0 {
		return nil, err
	}
	size := func(map[string]string) int { return listSize(links) }
	return cached(r, "links", []string{commit}, size, func() (map[string]string, error) {
		return withContent(ctx, r, []string{commit}, func() (map[string]string, error) {
			return r.readLinks(ctx, links)
		})
	})
}

func (r *Repo) readLinks(ctx context.Context, links []entry) (map[string]string, error) {
	var ids strings.Builder
	for _, link := range links {
		fmt.Fprintln(&ids, link.id)
	}
	c := r.command(ctx, "cat-file", "--batch=%(objectsize)")
	c.Stdin = strings.NewReader(ids.String())
	targets := map[string]string{}
	err := c.stream(func(out *bufio.Reader) error {
		var total int64
		for _, link := range links {
			var size int64
			if _, err := fmt.Fscanln(out, &size); err != nil {
				return fmt.Errorf("read the link %q: %w", link.path, err)
			}
			total += size
			if total > r.limits.diff {
				return overLimit("the list of symbolic links", r.limits.diff)
			}
			target := make([]byte, size+1) // a newline follows each object
			if _, err := io.ReadFull(out, target); err != nil {
				return err
			}
			if size <= maxLinkBytes {
				targets[link.path] = string(target[:size])
			}
		}
		return nil
	})
	return targets, err
}
