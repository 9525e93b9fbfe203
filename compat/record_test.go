package compat

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// A history is what GitHub had seen of a release when that stopped.
type history struct {
	// HubURL is where the stand-in was. Stored clone URLs begin with it.
	HubURL string `json:"hub_url"`
	// Writes holds the App's writes after each step.
	Writes [][]write `json:"writes"`
}

// recordStory has the binary register an App and serve the story, and keeps what it stored.
func recordStory(t *testing.T, r release) {
	s := newSite(t)
	s.start(slices.Concat(savedCredentials, []string{"HANDOFF_SWEEP_INTERVAL=0"})...)
	s.register()
	h := history{HubURL: s.hub.URL}
	for number, step := range slices.Concat(story, lastMoments) {
		before := len(s.hub.Requests())
		s.hub.HoldWebhooks()
		s.play(number, step)
		switch number {
		case len(story):
			s.leaveNote()
		case len(story) + 1:
			s.parkAndStop()
		default:
			s.hub.ReleaseWebhooks()
			s.settle()
		}
		h.Writes = append(h.Writes, writesIn(s.hub.Requests()[before:]))
	}
	s.run("backup", r.path("backup.gz"))
	check(os.Chmod(r.path("backup.gz"), 0o644))
	// work is scratch space, with copies of this machine's /etc. A server clears it when it starts.
	must(output(s.dataDir(), "tar", "--exclude=./work", "--owner=0", "--group=0", "--numeric-owner",
		"-czf", r.path("data.tar.gz"), "."))
	writeGzip(r.path("github.json.gz"), must(json.Marshal(h)))
	for _, table := range []string{"notes", "parked"} {
		if rows := s.query(`SELECT 1 FROM ` + table); len(rows) == 0 {
			t.Fatalf("the table %s is empty: record again", table)
		}
	}
}

// register goes through /setup, so that the server saves the App's credentials itself.
func (s *site) register() {
	var link []byte
	s.await("the setup link", func() bool {
		link = regexp.MustCompile(`/setup\?\S+`).Find(must(os.ReadFile(s.server.Log)))
		return link != nil
	})
	_, page := s.get(string(link))
	form := regexp.MustCompile(`method="post" action="(.*?)">\s*<input .*? value="(.*?)"`).FindStringSubmatch(string(page))
	response, err := http.PostForm(html.UnescapeString(form[1]), url.Values{"manifest": {html.UnescapeString(form[2])}})
	check(err)
	check(response.Body.Close())
	s.await("the end of setup", func() bool {
		status, _ := s.get("/readyz")
		return status == http.StatusOK
	})
}

// leaveNote keeps the server from reading the pull request, so what the webhooks said stays unapplied.
func (s *site) leaveNote() {
	pull := s.pulls["note"]
	s.hub.Fail(fakehub.Fault{Method: http.MethodGet, Path: pullPath(pull), Status: http.StatusBadGateway})
	s.hub.ReleaseWebhooks()
	check(s.hub.Flush(s.t.Context()))
	s.await("the gate to be put on hold", func() bool { return !pull.CanMerge() })
}

// parkAndStop makes a burst of the held webhooks. The server parks a burst, and applies it a moment later.
func (s *site) parkAndStop() {
	held := s.hub.DropWebhooks()
	// The server has seen this one, so it only occupies the intake while the burst gathers.
	seen := s.hub.Deliveries()
	filler := seen[slices.IndexFunc(seen, func(d fakehub.Delivery) bool { return d.Event == "pull_request" })]
	var posts sync.WaitGroup
	post := func(d fakehub.Delivery) {
		request := must(d.NewRequest(s.t.Context(), s.server.URL+"/webhook", s.hub.WebhookSecret))
		posts.Go(func() {
			if status, answer := send(http.DefaultClient, request); status != http.StatusAccepted {
				s.t.Errorf("post a webhook: status %d: %s", status, answer)
			}
		})
		time.Sleep(100 * time.Millisecond) // nothing shows that it waits for the lock
	}
	db := s.openDatabase()
	defer db.Close()
	lock := must(db.Begin())
	must(lock.Exec(`DELETE FROM probes WHERE id < 0`))
	for _, d := range slices.Concat([]fakehub.Delivery{filler, filler, filler}, held) {
		post(d)
	}
	check(lock.Rollback())
	posts.Wait()
	s.stop()
}

func writeGzip(path string, content []byte) {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	must(writer.Write(content))
	check(writer.Close())
	check(os.WriteFile(path, zipped.Bytes(), 0o644))
}

func readGzip(path string) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path)))))))
}

func TestFixturesHoldNoLocalPath(t *testing.T) {
	t.Parallel()
	if recording() {
		t.Skip("the fixtures are being written")
	}
	local := regexp.MustCompile(`/(home|Users|root|tmp|work)/[\w.-]+`)
	forEachRelease(t, func(t *testing.T, r release) {
		for _, entry := range must(os.ReadDir(string(r))) {
			content := must(os.ReadFile(r.path(entry.Name())))
			if strings.HasSuffix(entry.Name(), ".gz") {
				content = readGzip(r.path(entry.Name()))
			}
			if path := local.Find(content); path != nil {
				t.Errorf("%s holds the path %s", entry.Name(), path)
			}
		}
	})
}
