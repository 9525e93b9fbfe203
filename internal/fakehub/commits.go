package fakehub

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Commit describes a commit to push.
type Commit struct {
	Branch  string
	From    string // where a new branch starts; by default, the default branch
	Author  *User
	Pusher  *User // by default, the author
	Message string
	Rename  map[string]string // old path to new path
	Delete  []string
	Write   map[string]string // path to content; one that starts with "#!" is executable
	Pin     map[string]string // a submodule's path to its commit
	Force   bool              // start again at From, dropping the branch's commits
}

// Push adds a commit to a branch, moves its pull requests along, and returns the commit's SHA.
func (r *Repo) Push(c Commit) (string, error) {
	defer r.hub.lockToWrite()()
	return r.push(c)
}

func (r *Repo) push(c Commit) (string, error) {
	ref := r.refPrefix + c.Branch
	before := r.resolve(ref)
	parent := before
	if parent == "" || c.Force {
		parent = r.resolve("refs/heads/" + cmp.Or(c.From, DefaultBranch))
	}
	after, err := r.gitLine(c.importStream(ref, parent, r.hub.now()), "fast-import", "--quiet", "--force")
	if err != nil {
		return "", err
	}
	return after, r.branchMoved(c.Branch, before, after, cmp.Or(c.Pusher, c.Author), c.Force)
}

// Branch starts a branch at a commit that the repository has.
func (r *Repo) Branch(by *User, name, sha string) error {
	defer r.hub.lockToWrite()()
	return r.moveBranch(name, "", sha, by, false)
}

// Rebase replays the pull request's commits on the tip of its base, force-pushes them and returns the new head.
// A file that both sides changed counts as a conflict.
func (p *Pull) Rebase(by *User) (string, error) {
	r := p.repo
	defer r.hub.lockToWrite()()
	before := p.head
	after := r.resolve(r.refPrefix + p.base)
	commits, err := r.log("--no-merges", after+".."+before)
	if err != nil {
		return "", err
	}
	for _, c := range commits {
		tree, err := r.mergeTrees(c.sha+"^", after, c.sha)
		if err != nil {
			return "", err
		}
		if after, err = r.commitTree(r.hub.user(c.name), c.message, tree, after); err != nil {
			return "", err
		}
	}
	return after, p.from.moveBranch(p.branch, before, after, by, true)
}

func (r *Repo) commitTree(by *User, message, tree string, parents ...string) (string, error) {
	args := []string{"-c", "user.name=" + by.Login, "-c", "user.email=" + by.email(), "commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return r.gitLine(message, args...)
}

func (r *Repo) moveBranch(branch, before, after string, by *User, forced bool) error {
	if _, err := r.git("", "update-ref", r.refPrefix+branch, after); err != nil {
		return err
	}
	return r.branchMoved(branch, before, after, by, forced)
}

// importStream is the input that makes git fast-import create c and print its SHA.
func (c Commit) importStream(ref, parent string, now time.Time) string {
	var s strings.Builder
	message := cmp.Or(c.Message, "Update "+c.Branch)
	fmt.Fprintf(&s, "commit %s\nmark :1\n", ref)
	fmt.Fprintf(&s, "committer %s <%s> %d +0000\n", c.Author.Login, c.Author.email(), now.Unix())
	fmt.Fprintf(&s, "data %d\n%s\n", len(message), message)
	if parent != "" {
		fmt.Fprintf(&s, "from %s\n", parent)
	}
	for from, to := range c.Rename {
		fmt.Fprintf(&s, "R %s %s\n", quotePath(from), quotePath(to))
	}
	for _, path := range c.Delete {
		fmt.Fprintf(&s, "D %s\n", quotePath(path))
	}
	for path, content := range c.Write {
		mode := "644"
		if strings.HasPrefix(content, "#!") {
			mode = "755"
		}
		fmt.Fprintf(&s, "M %s inline %s\ndata %d\n%s\n", mode, quotePath(path), len(content), content)
	}
	for path, sha := range c.Pin {
		fmt.Fprintf(&s, "M 160000 %s %s\n", sha, quotePath(path))
	}
	return s.String() + "\nget-mark :1\n"
}

func quotePath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}

func (u *User) email() string { return fmt.Sprintf("%d+%s@users.noreply.github.com", u.ID, u.Login) }

func (r *Repo) branchMoved(branch, before, after string, by *User, forced bool) error {
	if r.parent == nil {
		r.emit("push", by, object{
			"ref": r.refPrefix + branch, "before": cmp.Or(before, strings.Repeat("0", len(after))), "after": after,
			"created": before == "", "deleted": false, "forced": forced, "commits": []object{},
			"pusher": object{"name": by.Login, "email": by.email()},
		})
	}
	for _, p := range cmp.Or(r.parent, r).pulls {
		if p.from != r || p.branch != branch || !p.closed.IsZero() {
			continue
		}
		if err := p.moveHead(after); err != nil {
			return err
		}
		if forced {
			p.record("head_ref_force_pushed", by, after)
		}
		p.emitUpdate("synchronize", by, object{"before": before, "after": after})
	}
	return nil
}

func (p *Pull) listCommits(c *call) reply {
	const limit = 250
	commits, err := p.repo.log(p.baseSHA + ".." + p.head)
	if err != nil {
		return broken(err)
	}
	return ok(each(page(c, commits[:min(len(commits), limit)]), p.repo.commitJSON))
}

func (r *Repo) getCommit(c *call) reply {
	sha := r.resolve(c.PathValue("ref"))
	if sha == "" {
		return invalid(fmt.Errorf("no commit found for %s", c.PathValue("ref")))
	}
	commits, err := r.log("--max-count=1", sha)
	if err != nil {
		return broken(err)
	}
	return ok(r.commitJSON(commits[0]))
}

type logEntry struct{ sha, tree, parents, name, email, date, message string }

// log lists commits, oldest first.
func (r *Repo) log(args ...string) (entries []logEntry, err error) {
	const format = "--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%B"
	out, err := r.git("", append([]string{"log", "--reverse", "-z", format}, args...)...)
	for entry := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		f := strings.SplitN(entry, "\n", 7)
		entries = append(entries, logEntry{f[0], f[1], f[2], f[3], f[4], f[5], f[6]})
	}
	return entries, err
}

func (r *Repo) commitJSON(c logEntry) object {
	link := func(sha string) object { return object{"sha": sha, "url": r.apiURL() + "/commits/" + sha} }
	url := r.apiURL() + "/commits/" + c.sha
	signature := object{"name": c.name, "email": c.email, "date": c.date}
	return fill(object{
		"sha": c.sha, "node_id": nodeID("C", c.sha), "url": url, "comments_url": url + "/comments",
		"html_url": r.htmlURL() + "/commit/" + c.sha, "parents": each(strings.Fields(c.parents), link),
		"commit": object{
			"author": signature, "committer": signature, "message": strings.TrimSpace(c.message),
			"tree": link(c.tree), "url": url, "comment_count": 0,
		},
	}, r.hub.user(c.name).json(), "author committer")
}
