package chaos

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/receipt"
)

func everPassed(repo *fakehub.Repo, commits ...string) error {
	for _, run := range repo.CheckRuns() {
		if run.Name == fakehub.GateName && slices.Contains(commits, run.HeadSHA) && slices.ContainsFunc(run.History, fakehub.CheckState.Passes) {
			return fmt.Errorf("the gate has passed on %s, which should block", run.HeadSHA)
		}
	}
	return nil
}

func inProgress(repo *fakehub.Repo) (err error) {
	for _, run := range repo.CheckRuns() {
		if run.Conclusion == "" {
			err = errors.Join(err, fmt.Errorf("%s: %q is in progress on %s", repo.FullName(), run.Name, run.HeadSHA))
		}
	}
	return err
}

// requireRight waits until all is as the stories want it, at one time. It then checks what has ever been shown.
func (c *cluster) requireRight(stories ...*story) {
	c.t.Helper()
	var repos []*fakehub.Repo
	var failures error
	for _, s := range stories {
		if failures = errors.Join(failures, s.err); !slices.Contains(repos, s.repo) {
			repos = append(repos, s.repo)
		}
	}
	must(c.t, failures)
	must(c.t, c.await(func() (err error) {
		for _, s := range stories {
			if wrong := s.wrong(); wrong != nil {
				err = errors.Join(err, fmt.Errorf("%s %s: %w", s.repo.FullName(), s.branch, wrong))
			}
		}
		for _, repo := range repos {
			err = errors.Join(err, inProgress(repo))
		}
		return err
	}))
	for _, s := range stories {
		must(c.t, everPassed(s.repo, s.blocked...))
	}
	for _, server := range c.servers() {
		for _, repo := range repos {
			c.requireReceipts(server, repo)
		}
	}
}

// requireReceipts has a server give the receipt of every gate that ever concluded, and its key.
func (c *cluster) requireReceipts(server *node, repo *fakehub.Repo) {
	key, err := receipt.ParsePublicKey(c.get(server, "/receipts/key.pem"))
	must(c.t, err)
	for _, gate := range repo.CheckRuns() {
		if gate.Name != fakehub.GateName || gate.Conclusion == "" || gate.Conclusion == cancelled.state {
			continue
		}
		envelope, link := receipt.InGate(gate.Text)
		served := c.get(server, strings.TrimPrefix(link, publicURL))
		proven, err := key.Verify(c.t.Context(), served)
		must(c.t, err)
		if !bytes.Equal(served, envelope) || proven.Commit != gate.HeadSHA || (proven.Verdict == "pass") != gate.Passes() {
			c.t.Errorf("the gate on %s is %s, but %s says %s of %s", gate.HeadSHA, gate.Conclusion, link, proven.Verdict, proven.Commit)
		}
	}
}

func (c *cluster) get(server *node, path string) []byte {
	response, err := http.Get(server.process.Load().URL + path)
	must(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(c.t, err)
	if response.StatusCode != http.StatusOK {
		c.t.Fatalf("GET %s: %s: %s", path, response.Status, body)
	}
	return body
}
