package gather

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/shell"
)

// gatherFolders gives each check in the thread the folder of the head in which its author ran it.
func (g Git) gatherFolders(ctx context.Context, facts *checks.Facts) error {
	hasChecks := func(r checks.Revision) bool { return r.Handoff != nil && len(r.Handoff.Verification) > 0 }
	if !slices.ContainsFunc(facts.Thread, hasChecks) {
		return nil
	}
	files, err := g.Repo.Files(ctx, facts.Pull.Head)
	if errors.Is(err, git.ErrLimit) {
		return nil // such a tree cannot be checked out either, and the run says so
	}
	if err != nil {
		return err
	}
	reader := fileReader{repo: g.Repo}
	placer := checkPlacer{tree: lang.NewTree(files, reader.at(ctx, facts.Pull.Head)), known: map[string]string{}}
	// The handoffs are shared with the reader's cache and with the history, so they are copied.
	facts.Thread = slices.Clone(facts.Thread)
	for i, revision := range facts.Thread {
		if hasChecks(revision) {
			placed := *revision.Handoff
			placed.Verification = placer.place(placed.Verification, revision.Form)
			facts.Thread[i].Handoff = &placed
		}
	}
	return reader.err
}

type checkPlacer struct {
	tree *lang.Tree
	// known holds the folders of the commands seen so far, since revisions repeat them.
	known map[string]string
}

func (p checkPlacer) place(recorded []comments.Check, form comments.Form) []comments.Check {
	placed := slices.Clone(recorded)
	for i := range placed {
		check := &placed[i]
		// An earlier command may make a folder that git does not have, as `cmake -B build` does.
		mayMakeIt := func(earlier comments.Check) bool { return strings.Contains(earlier.Run, check.Dir) }
		isFromWords := check.Dir != "" && form != comments.FormBlock
		if isFromWords {
			found, exists := shell.InTree(p.tree.Files, check.Dir)
			isFolder := exists && !slices.Contains(p.tree.Files, found)
			if isFolder && !shell.NeedsRoot(check.Run, found, p.tree.Files) {
				check.Dir = found
			} else if exists || !slices.ContainsFunc(placed[:i], mayMakeIt) {
				check.Dir = ""
			}
		}
		if check.Dir == "" {
			check.Dir = p.onlyFolder(check.Run)
		}
		for _, l := range ecosystem.All {
			if l.Complete != nil && form != comments.FormBlock {
				check.Run = l.Complete(p.tree, path.Clean(check.Dir), check.Run)
			}
		}
	}
	return placed
}

func (p checkPlacer) onlyFolder(script string) string {
	dir, ok := p.known[script]
	if !ok {
		dir = shell.OnlyFolder(script, p.tree)
		p.known[script] = dir
	}
	return dir
}
