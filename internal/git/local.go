package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// Open opens the repository that holds dir. Nothing in it is changed, but objects that it lacks may be fetched.
func Open(ctx context.Context, dir string) (*Repo, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, err
	}
	if root = RootOf(root); root == "" {
		return nil, fmt.Errorf("git repository at or above %s: %w", dir, ErrNotFound)
	}
	if gitDir := filepath.Join(root, ".git"); exists(gitDir) {
		return open(ctx, root, gitDir)
	}
	return open(ctx, root, root)
}

// RootOf is the top folder of the repository that holds an absolute path, or "" if there is none.
func RootOf(path string) string {
	for {
		has := func(name string) bool { return exists(filepath.Join(path, name)) }
		if has(".git") || (has("HEAD") && has("objects") && has("refs")) {
			return path
		}
		if path == filepath.Dir(path) {
			return ""
		}
		path = filepath.Dir(path)
	}
}

// ResolveLinks follows the links in as much of a path as exists.
func ResolveLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(ResolveLinks(parent), filepath.Base(path))
	}
	return path
}

func open(ctx context.Context, root, gitDir string) (*Repo, error) {
	return identify(ctx, &Repo{root: root, gitDir: gitDir, limits: defaultLimits()})
}

func identify(ctx context.Context, r *Repo) (*Repo, error) {
	out, err := r.run(ctx, "rev-parse", "--show-object-format", "--git-common-dir")
	if err != nil {
		return nil, err
	}
	r.format, r.common, _ = strings.Cut(out, "\n")
	if !filepath.IsAbs(r.common) {
		r.common = filepath.Join(r.root, r.common)
	}
	return r, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Root is the repository's top folder.
func (r *Repo) Root() string { return r.root }

// ObjectsDir is the folder from which checkouts borrow their objects.
func (r *Repo) ObjectsDir() string { return filepath.Join(r.common, "objects") }

// Branch is the current branch, or "" if HEAD is detached.
func (r *Repo) Branch(ctx context.Context) string {
	ref, err := r.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(ref, "refs/heads/")
}

var urlSecrets = regexp.MustCompile(`(://).*@|^[^/@]*:[^/@]*@|[?#].*`)

// RemoteURLs lists the remotes' URLs, without credentials.
func (r *Repo) RemoteURLs(ctx context.Context) []string {
	out, err := r.run(ctx, "config", "-z", "--get-regexp", `^remote\..*\.url$`)
	if err != nil {
		return nil
	}
	var urls []string
	for setting := range strings.SplitSeq(out, "\x00") {
		if _, url, ok := strings.Cut(setting, "\n"); ok {
			urls = append(urls, urlSecrets.ReplaceAllString(url, "$1"))
		}
	}
	return urls
}

// EarlierHeads lists the commits in ref's reflog, newest first.
func (r *Repo) EarlierHeads(ctx context.Context, ref string) []string {
	if checkRevs(ref) != nil {
		return nil
	}
	out, err := r.run(ctx, "rev-list", "--walk-reflogs", "--max-count=500", ref, "--")
	if err != nil {
		return nil
	}
	return strings.Fields(out)
}

// RemoteDefault is origin's default branch as the clone recorded it, such as origin/main, or "".
func (r *Repo) RemoteDefault(ctx context.Context) string {
	name, err := r.run(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
	if err != nil {
		return ""
	}
	return name
}

// RemoteURLOf gives one remote's URL without credentials, or "" if there is no such remote.
func (r *Repo) RemoteURLOf(ctx context.Context, name string) string {
	url, err := r.run(ctx, "config", "--get", "remote."+name+".url")
	if err != nil {
		return ""
	}
	return urlSecrets.ReplaceAllString(url, "$1")
}
