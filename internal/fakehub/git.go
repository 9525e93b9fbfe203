package fakehub

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"strings"
)

// gitEnv keeps the host's git configuration out.
func gitEnv() []string { return []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null"} }

func (r *Repo) git(stdin string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(r.hub.gitPath, args...)
	date := fmt.Sprintf("%d +0000", r.hub.now().Unix())
	cmd.Env = append(gitEnv(), "GIT_DIR="+r.gitDir, "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s in %s: %w: %s", args[0], r.FullName(), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

// gitLine runs a git command that prints one line.
func (r *Repo) gitLine(stdin string, args ...string) (string, error) {
	out, err := r.git(stdin, args...)
	return strings.TrimSpace(out), err
}

// resolve returns the commit that rev names, or "".
func (r *Repo) resolve(rev string) string {
	sha, _ := r.gitLine("", "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	return sha
}

// serveGit answers fetches over git's smart HTTP protocol.
func (h *Hub) serveGit(w http.ResponseWriter, r *http.Request) {
	fullName, service, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), ".git/")
	repo, status := h.authorizeGit(r, fullName)
	if status != http.StatusOK {
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		}
		message := http.StatusText(status)
		if user, password, _ := r.BasicAuth(); status >= http.StatusInternalServerError {
			message += fmt.Sprintf(" for %s:%s (Authorization: %s)", user, password, r.Header.Get("Authorization"))
		}
		http.Error(w, message, status)
		return
	}
	if service == lfsBatchPath {
		repo.serveLFSBatch(w, r)
		return
	}
	// CGI needs the length, and git sends a large request in chunks.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil
	r.URL.Path = "/" + filepath.Base(repo.gitDir) + "/" + service
	backend := cgi.Handler{
		Path: h.gitPath,
		Args: []string{
			"-c", "uploadpack.allowAnySHA1InWant=true", "-c", "uploadpack.allowFilter=true",
			"-c", "uploadpack.hideRefs=refs/forks", "-c", "http.getanyfile=false", "http-backend",
		},
		Dir:    h.dir,
		Env:    append(gitEnv(), "GIT_PROJECT_ROOT=.", "GIT_HTTP_EXPORT_ALL=1"),
		Stderr: io.Discard,
	}
	backend.ServeHTTP(w, r)
}

// authorizeGit also records the request.
func (h *Hub) authorizeGit(r *http.Request, fullName string) (*Repo, int) {
	defer h.lockToWrite()()
	record := newRequest(r, "", nil)
	_, secret, _ := r.BasicAuth()
	repo, status := h.authorize(secret, fullName, "contents=read")
	record.Status = status
	if repo != nil {
		record.Status = cmp.Or(h.takeFault(r).Status, status)
	}
	record.Injected = record.Status != status
	h.requests = append(h.requests, record)
	return repo, record.Status
}
