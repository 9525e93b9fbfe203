package comments

import (
	"path"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/yamldoc"
)

func (d *decoder) check(n *yamldoc.Node) Check {
	c := Check{Result: Passed}
	d.item(n, "run", yamldoc.Fields{
		"name":          yamldoc.Set(&c.Name, d.Text),
		"run":           yamldoc.Set(&c.Run, d.Text),
		"dir":           yamldoc.Set(&c.Dir, d.Text),
		"result":        yamldoc.Set(&c.Result, d.result),
		"tests":         yamldoc.Set(&c.Tests, d.testCount),
		"output":        yamldoc.Set(&c.Output, d.Text),
		"fails_on_base": yamldoc.Set(&c.FailsOnBase, d.Bool),
		"evidence":      yamldoc.Each(&c.Evidence, d.reference),
		"finds":         yamldoc.Set(&c.Finds, d.finds),
		"note":          yamldoc.Set(&c.Note, d.Text),
	})
	return c
}

func (d *decoder) testCount(n *yamldoc.Node) *int { return new(d.Count(n)) }

// resolveCheckDirs makes each check's dir relative to the root of the tree.
func (d *decoder) resolveCheckDirs(h *Handoff, root *yamldoc.Node) {
	isAbsolute := func(dir string) bool { return path.IsAbs(dir) || dir == "~" || strings.HasPrefix(dir, "~/") }
	for i := range h.Verification {
		dir := &h.Verification[i].Dir
		relative, inWorktree := strings.CutPrefix(path.Clean(*dir)+"/", path.Clean(h.Worktree.Path)+"/")
		if isAbsolute(*dir) && h.Worktree.Path != "" && inWorktree {
			*dir = path.Clean(relative)
		}
		if isAbsolute(*dir) || strings.HasPrefix(path.Clean(*dir)+"/", "../") {
			node := root.At("verification", strconv.Itoa(i), "dir")
			d.Fail(node, `"dir" must stay inside the repository: give it relative to the root`)
		}
	}
}

func (d *decoder) worktree(n *yamldoc.Node) (w Worktree) {
	d.item(n, "path", yamldoc.Fields{
		"path":      yamldoc.Set(&w.Path, d.Text),
		"dirty":     yamldoc.Set(&w.Dirty, d.files),
		"untracked": yamldoc.Set(&w.Untracked, d.files),
	})
	return w
}

// files reads a list of paths, or only whether there are any.
func (d *decoder) files(n *yamldoc.Node) (files []string) {
	switch strings.ToLower(n.Text) {
	case "false", "no", "none", "clean", "0":
		return nil
	case "true", "yes":
		return []string{"(files not listed)"}
	}
	yamldoc.Each(&files, d.sentence)(n)
	return files
}

func (d *decoder) changedFile(n *yamldoc.Node) (f ChangedFile) {
	d.item(n, "path", yamldoc.Fields{
		"path": yamldoc.Set(&f.Path, d.Text),
		"why":  yamldoc.Set(&f.Why, d.prose),
	})
	return f
}

func (d *decoder) decision(n *yamldoc.Node) (c Decision) {
	d.item(n, "decision", yamldoc.Fields{
		"decision": yamldoc.Set(&c.Decision, d.prose),
		"reason":   yamldoc.Set(&c.Reason, d.prose),
		"rejected": yamldoc.Each(&c.Rejected, d.sentence),
		"source":   yamldoc.Set(&c.Source, d.prose),
		"standing": yamldoc.Set(&c.Standing, d.word),
	})
	return c
}

func (d *decoder) claim(n *yamldoc.Node) Claim {
	c := Claim{Kind: KindVerified}
	d.item(n, "claim", yamldoc.Fields{
		"claim":    yamldoc.Set(&c.Claim, d.prose),
		"kind":     yamldoc.Set(&c.Kind, d.claimKind),
		"by":       yamldoc.Set(&c.By, d.Text),
		"evidence": yamldoc.Each(&c.Evidence, d.reference),
	})
	return c
}

func (d *decoder) statement(n *yamldoc.Node) (s Statement) {
	d.item(n, "statement", yamldoc.Fields{"statement": yamldoc.Set(&s.Statement, d.prose)})
	return s
}

func (d *decoder) blocker(n *yamldoc.Node) (b Blocker) {
	d.item(n, "blocker", yamldoc.Fields{
		"id":          yamldoc.Set(&b.ID, d.Text),
		"blocker":     yamldoc.Set(&b.Blocker, d.prose),
		"needs_human": yamldoc.Set(&b.NeedsHuman, d.Bool),
	})
	return b
}

var (
	urlText    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://\S+$`)
	commitText = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
	pathText   = regexp.MustCompile(`^\S*[./]\S*[^\s.]$`)
	dateText   = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
)

func (d *decoder) reference(n *yamldoc.Node) (r Reference) {
	main := "note"
	switch {
	case urlText.MatchString(n.Text):
		main = "url"
	case commitText.MatchString(n.Text) && strings.ContainsAny(n.Text, "0123456789"):
		main = "commit"
	case pathText.MatchString(n.Text):
		main = "path"
	}
	d.item(n, main, yamldoc.Fields{
		"path":   yamldoc.Set(&r.Path, d.Text),
		"sha256": yamldoc.Set(&r.SHA256, d.hex),
		"commit": yamldoc.Set(&r.Commit, d.hex),
		"url":    yamldoc.Set(&r.URL, d.Text),
		"note":   yamldoc.Set(&r.Note, d.prose),
		"date":   yamldoc.Set(&r.Date, d.Text),
	})
	return r
}

// artifact takes any other plain string for a path, so that git can check it.
func (d *decoder) artifact(n *yamldoc.Node) Reference {
	r := d.reference(n)
	if n.Kind == yamldoc.Scalar && r.Note != "" {
		return Reference{Path: r.Note}
	}
	return r
}

// historyNote reads a note of history as one line, with its date first.
func (d *decoder) historyNote(n *yamldoc.Node) string {
	keyIsDate := len(n.Children) == 1 && dateText.MatchString(n.Children[0].Key)
	if n.Kind != yamldoc.Mapping || keyIsDate {
		return d.sentence(n)
	}
	r := d.reference(n)
	return joinNonEmpty([]string{r.Date, r.Note, r.Path, r.SHA256, r.Commit, r.URL}, ": ")
}
