package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Graft takes Paths from the commit From. A path that From lacks is removed.
type Graft struct {
	From  string
	Paths []string
	// Contents replaces what some files hold.
	Contents map[string][]byte
}

// Checkout makes a working tree of commit in dir, which must be new or empty.
// Its .git has a detached HEAD and the tags, and borrows all objects from
// objectsAt, the paths at which its user will see ObjectsDirs. With a graft, HEAD
// is a new child of commit. Attributes apply as in any clone, but no filter is defined.
func (r *Repo) Checkout(ctx context.Context, commit string, graft Graft, dir string, objectsAt ...string) error {
	head, err := r.Resolve(ctx, commit)
	if err != nil {
		return err
	}
	files, err := r.safeFiles(ctx, head)
	if err != nil {
		return err
	}
	if len(graft.Paths) > 0 {
		donor, err := r.safeFiles(ctx, graft.From)
		if err != nil {
			return err
		}
		files = graft.apply(files, donor)
	}
	if err := r.checkSize(files); err != nil {
		return err
	}
	if old, _ := os.ReadDir(dir); len(old) > 0 {
		return fmt.Errorf("check out into %s: the folder is not empty", dir)
	}
	work, err := r.writeCopy(ctx, head, dir)
	if err != nil {
		return err
	}
	if err := work.replaceContents(ctx, files, graft.Contents); err != nil {
		return err
	}
	if len(graft.Paths)+len(graft.Contents) > 0 {
		head, err = work.commitFiles(ctx, head, files)
	} else {
		_, err = work.run(ctx, "read-tree", head)
	}
	if err != nil {
		return err
	}
	if err := work.checkGrowth(ctx, files); err != nil {
		return err
	}
	if _, err := work.run(ctx, "checkout-index", "--all", "--force", "--index"); err != nil {
		return err
	}
	return work.finishCheckout(head, objectsAt)
}

// safeFiles lists a commit's files, and refuses a tree that git itself would
// never write: one that reaches into .git, outside, or through its own link.
func (r *Repo) safeFiles(ctx context.Context, commit string) ([]entry, error) {
	list, err := r.entries(ctx, commit, []string{"-r", "-t", "--long"})
	if err != nil {
		return nil, err
	}
	isFolder := map[string]bool{"": true}
	for _, e := range list {
		parent, name := path.Split(e.path)
		_, twice := isFolder[e.path]
		inFolder := isFolder[strings.TrimSuffix(parent, "/")] && !path.IsAbs(e.path)
		reserved := slices.Contains([]string{"", ".", ".."}, name) || strings.EqualFold(name, ".git")
		if twice || !inFolder || reserved {
			return nil, fmt.Errorf("the tree holds the unsafe path %q", e.path)
		}
		isFolder[e.path] = e.isFolder()
	}
	return slices.DeleteFunc(list, entry.isFolder), nil
}

func (r *Repo) checkSize(files []entry) error {
	if len(files) > r.limits.entries {
		return r.limits.tooManyEntries()
	}
	var total int64
	for _, e := range files {
		total += e.size
		if total > r.limits.checkout {
			return overLimit("the working tree", r.limits.checkout)
		}
	}
	return nil
}

// covers gives the test of whether a path is taken from the donor.
func (g Graft) covers() func(name string) bool {
	paths := map[string]bool{}
	for _, p := range g.Paths {
		paths[p] = true
	}
	return func(name string) bool {
		for p := name; p != "."; p = path.Dir(p) {
			if paths[p] {
				return true
			}
		}
		return false
	}
}

// apply puts the donor's files last, so that they win where a file meets a folder.
func (g Graft) apply(files, donor []entry) []entry {
	covers := g.covers()
	files = slices.DeleteFunc(files, func(e entry) bool { return covers(e.path) })
	return append(files, slices.DeleteFunc(donor, func(e entry) bool { return !covers(e.path) })...)
}

const alternates = "objects/info/alternates"

// writeCopy writes a .git in dir that borrows r's objects.
func (r *Repo) writeCopy(ctx context.Context, head, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	listTags := r.command(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	tags, err := listTags.output(r.limits.text)
	if err != nil {
		return nil, err
	}
	// Inode, owner and ctime look different from inside a sandbox.
	config := "[core]\n\tbare = false\n\tcheckStat = minimal\n\ttrustctime = false\n"
	if r.format == "sha256" {
		config += "\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	} else {
		config += "\trepositoryformatversion = 0\n"
	}
	// Scripts fetch the base before they compare with it. The copy answers that itself, and takes no push.
	config += "[url \".\"]\n\tinsteadOf = origin\n[url \"/dev/null\"]\n\tpushInsteadOf = origin\n"
	files := map[string]string{
		"HEAD": head + "\n", "config": config, "packed-refs": string(tags), alternates: r.ObjectsDir() + "\n",
	}
	shallow, err := r.shallowCommits()
	if err != nil {
		return nil, err
	}
	if len(shallow) > 0 {
		files["shallow"] = strings.Join(shallow, "\n") + "\n"
	}
	work := &Repo{root: dir, gitDir: filepath.Join(dir, ".git"), limits: r.limits, mirror: r.mirror}
	if err := os.MkdirAll(filepath.Join(work.gitDir, "refs"), 0o755); err != nil {
		return nil, err
	}
	return work, writeFiles(work.gitDir, files)
}

func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// replaceContents stores the new contents, and points the files at them.
func (r *Repo) replaceContents(ctx context.Context, files []entry, contents map[string][]byte) error {
	for i, file := range files {
		content, isReplaced := contents[file.path]
		if !isReplaced {
			continue
		}
		c := r.command(ctx, "hash-object", "-w", "--no-filters", "--stdin")
		c.Stdin = bytes.NewReader(content)
		id, err := c.output(r.limits.text)
		if err != nil {
			return err
		}
		files[i].id = strings.TrimSpace(string(id))
	}
	return nil
}

// commitFiles fills the empty index with files and commits it. The same files
// and parent give the same commit.
func (r *Repo) commitFiles(ctx context.Context, parent string, files []entry) (string, error) {
	var list strings.Builder
	for _, e := range files {
		fmt.Fprintf(&list, "%s %s\t%s\x00", e.mode, e.id, e.path)
	}
	c := r.command(ctx, "update-index", "--add", "--replace", "-z", "--index-info")
	c.Stdin = strings.NewReader(list.String())
	if err := c.wrapError(c.Run()); err != nil {
		return "", err
	}
	if warning := c.stderr.String(); warning != "" { // it only warns of a path that it leaves out
		return "", fmt.Errorf("git update-index: %s", warning)
	}
	tree, err := r.run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	return r.commitTree(ctx, tree, parent, "Take files from another commit")
}

// commitTree gives the same commit whenever it has the same arguments.
func (r *Repo) commitTree(ctx context.Context, tree, parent, message string) (string, error) {
	c := r.command(ctx, "commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree)
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		c.Env = append(c.Env, role+"_NAME=Handoff", role+"_EMAIL=handoff@localhost",
			role+"_DATE=2000-01-01T00:00:00Z")
	}
	sha, err := c.output(r.limits.text)
	return strings.TrimSpace(string(sha)), err
}

// makeReadable undoes a strict umask.
func makeReadable(dir string) error {
	return filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.Type() == fs.ModeSymlink {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		mode := info.Mode().Perm()
		want := mode | 0o044
		if mode&0o100 != 0 {
			want |= 0o011 // what the owner may execute, anyone may
		}
		if want != mode {
			return os.Chmod(name, want)
		}
		return nil
	})
}
