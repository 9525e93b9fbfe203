package gather

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/git"
)

const (
	// maxLinkHops is how many links Linux follows in one path.
	maxLinkHops = 40
	// maxAliases bounds the work for one commit: a few links can give a file very many paths.
	maxAliases = 100_000
)

// gatherAliases finds the other paths that lead to each changed file, by the links of the base or of the head.
func (g Git) gatherAliases(ctx context.Context, facts *checks.Facts) error {
	changed := map[string]bool{}
	for _, snapshot := range facts.Earlier {
		for _, change := range snapshot.Patch {
			changed[change.Path] = true
		}
	}
	facts.Aliases = map[string][]string{}
	// The base comes first, so that links added by the pull request cannot use up the limit.
	for _, commit := range slices.Compact([]string{g.Base, facts.Pull.MergeBase, facts.Pull.Head}) {
		links, err := g.Repo.Links(ctx, commit)
		if err != nil {
			return err
		}
		if len(links) == 0 {
			continue
		}
		tree := newLinkTree(links)
		if slices.ContainsFunc(slices.Collect(maps.Keys(links)), func(link string) bool { return changed[link] }) {
			tree.files, err = g.Repo.Files(ctx, commit)
			if err != nil {
				return err
			}
			slices.Sort(tree.files)
		}
		for _, file := range slices.Sorted(maps.Keys(changed)) {
			aliases, err := tree.aliases(file)
			if len(aliases) > 0 {
				aliases = append(aliases, facts.Aliases[file]...)
				slices.Sort(aliases)
				facts.Aliases[file] = slices.Compact(aliases)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// A linkTree holds the symbolic links of one commit.
type linkTree struct {
	// targets maps each link to the path that it finally leads to.
	targets map[string]string
	// linksTo lists the links that end at a path, and linksVia those that pass through it.
	// Their keys are folded, since a link also works with another letter case on macOS and Windows.
	linksTo, linksVia map[string][]string
	// files is sorted. It is only needed if a link has changed.
	files []string
	// visited counts the paths found so far.
	visited int
}

func newLinkTree(links map[string]string) *linkTree {
	t := &linkTree{targets: map[string]string{}, linksTo: map[string][]string{}, linksVia: map[string][]string{}}
	for _, link := range slices.Sorted(maps.Keys(links)) {
		target, via := resolveLink(links, link)
		// A folder above the target may be a submodule, which changes as a whole.
		for folder := path.Dir(target); folder != "."; folder = path.Dir(folder) {
			via = append(via, folder)
		}
		for _, other := range via {
			key := action.FoldPath(other)
			t.linksVia[key] = append(t.linksVia[key], link)
		}
		// A link to a folder above itself, such as tests/role -> .., would put every file under every rule on it.
		if target == "" || strings.HasPrefix(link, target+"/") {
			continue
		}
		t.targets[link] = target
		key := action.FoldPath(target)
		t.linksTo[key] = append(t.linksTo[key], link)
	}
	return t
}

// resolveLink follows a link as the kernel does, and lists the other links on the way.
// The target is empty if it is the root or outside the repository, or if the links form a loop.
func resolveLink(links map[string]string, link string) (target string, via []string) {
	var resolved []string
	rest := strings.Split(link, "/")
	for hops := 0; len(rest) > 0; {
		name := rest[0]
		rest = rest[1:]
		switch name {
		case "", ".":
			continue
		case "..":
			if len(resolved) == 0 {
				return "", via
			}
			resolved = resolved[:len(resolved)-1]
			continue
		}
		current := path.Join(path.Join(resolved...), name)
		next, isLink := links[current]
		if !isLink {
			resolved = append(resolved, name)
			continue
		}
		if current != link {
			via = append(via, current)
		}
		hops++
		if hops > maxLinkHops || path.IsAbs(next) {
			return "", via
		}
		rest = append(strings.Split(next, "/"), rest...)
	}
	return path.Join(resolved...), via
}

// aliases lists the other paths whose content changes when the file does. At the limit, it returns those found so far.
func (t *linkTree) aliases(file string) ([]string, error) {
	// An alias remembers the links in it, since two folders may link to each other.
	type alias struct {
		path  string
		links []string
	}
	var found []string
	queue := []alias{{path: file}}
	push := func(name string, links []string) {
		t.visited++
		if t.visited <= maxAliases {
			found = append(found, name)
			queue = append(queue, alias{name, links})
		}
	}
	// Changing a link changes every link that passes through it, and all files that these lead to.
	for _, link := range append([]string{file}, t.linksVia[action.FoldPath(file)]...) {
		if link != file {
			push(link, nil)
		}
		folder := t.targets[link] + "/"
		i, _ := slices.BinarySearch(t.files, folder)
		for ; i < len(t.files) && strings.HasPrefix(t.files[i], folder) && t.visited <= maxAliases; i++ {
			push(link+"/"+strings.TrimPrefix(t.files[i], folder), []string{link})
		}
	}
	for ; len(queue) > 0 && t.visited <= maxAliases; queue = queue[1:] {
		current := queue[0]
		for prefix := current.path; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
			for _, link := range t.linksTo[action.FoldPath(prefix)] {
				if !slices.Contains(current.links, link) {
					push(link+strings.TrimPrefix(current.path, prefix), append([]string{link}, current.links...))
				}
			}
		}
	}
	if t.visited > maxAliases {
		return found, fmt.Errorf("%w: links give the changed files more than %d paths", git.ErrLimit, maxAliases)
	}
	return found, nil
}
