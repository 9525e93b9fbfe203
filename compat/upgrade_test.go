package compat

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// TestUpgrade starts on what a release stored, and requires what the release itself did when it started on that.
func TestUpgrade(t *testing.T) {
	t.Parallel()
	forEachRelease(t, func(t *testing.T, r release) {
		if recording() {
			recordStory(t, r)
		}
		// The other cases compare with what this one records.
		t.Run("data folder", func(t *testing.T) {
			s := r.unpack(t)
			s.upgrade()
			r.keeps(t, "verdicts.txt", s.listVerdicts())
			r.keeps(t, "receipts.txt", s.listReceipts(r))
			r.keeps(t, "routes.txt", s.listRoutes())
			s.requireListed()
			// A new run makes a new receipt, so this part shows what the server writes today.
			s.rerunAll()
			r.keeps(t, "rerun.txt", slices.Concat(s.listVerdicts(), s.listReceiptFields(), s.listMetrics()))
		})
		t.Run("backup on SQLite", func(t *testing.T) {
			t.Parallel()
			r.testBackup(t, "")
		})
		t.Run("backup on PostgreSQL", func(t *testing.T) {
			if testing.Short() {
				t.Skip("needs PostgreSQL")
			}
			t.Parallel()
			postgres := must(testbed.StartPostgres(t.Context()))
			t.Cleanup(func() { check(postgres.Stop()) })
			r.testBackup(t, must(postgres.NewDatabase(t.Context())))
		})
		t.Run("changed reader", func(t *testing.T) {
			if recording() {
				t.Skip("a release need not survive its own reader changing")
			}
			t.Parallel()
			// The database now says that the release read each text otherwise than this version does.
			s := r.unpack(t)
			s.query(`UPDATE revisions SET revision = json_set(revision,
				'$.handoff.objective', 'As an older reader saw it', '$.digest', printf('%064x', rowid))`)
			s.upgrade()
			requireLines(t, r.lines("verdicts.txt"), s.listVerdicts())
		})
		t.Run("lost records are seen", func(t *testing.T) {
			if testing.Short() {
				t.Skip("tests the test")
			}
			t.Parallel()
			s := r.unpack(t)
			for _, table := range []string{"revisions", "notes", "parked"} {
				s.query(`DELETE FROM ` + table)
			}
			s.query(`UPDATE pulls SET state = json_remove(state, '$.presses', '$.answers', '$.edits')`)
			s.upgrade()
			lost := strings.Join(missing(r.lines("verdicts.txt"), s.listVerdicts()), "\n")
			for _, name := range []string{"edited", "deleted", "earlier-head", "approved-by-button", "note", "parked"} {
				if !strings.Contains(lost, name+": gate") {
					t.Errorf("the gate of %q does not depend on what was stored", name)
				}
			}
		})
	})
}

func (r release) testBackup(t *testing.T, databaseURL string) {
	s := newSite(t)
	s.databaseURL = databaseURL
	h := r.history()
	backup := filepath.Join(s.bed.Dir, "backup.gz")
	writeGzip(backup, bytes.ReplaceAll(readGzip(r.path("backup.gz")), []byte(h.HubURL), []byte(s.hub.URL)))
	s.run("restore", backup)
	s.rebuildGitHub(h)
	s.upgrade()
	requireLines(t, r.lines("verdicts.txt"), s.listVerdicts())
	requireLines(t, r.lines("receipts.txt"), s.listReceipts(r))
	requireLines(t, r.lines("routes.txt"), s.listRoutes())
	s.requireListed()
}

// requireListed requires each agent's pull request once in the repository's list, which a release need not have stored.
func (s *site) requireListed() {
	if recording() {
		return
	}
	_, list := s.getAs(s.signIn(), "/r/acme/shop?format=json")
	for name, pull := range s.pulls {
		rows := bytes.Count(list, fmt.Appendf(nil, `"number":%d,`, pull.Number))
		if (rows == 1) == (name == "person") {
			s.t.Errorf("%q has %d rows in %s", name, rows, list)
		}
	}
}

func (r release) history() (h history) {
	check(json.Unmarshal(readGzip(r.path("github.json.gz")), &h))
	return h
}

// unpack prepares a site with a copy of the release's data folder. Only the stand-in's port is changed in it.
func (r release) unpack(t *testing.T) *site {
	s := newSite(t)
	check(os.Mkdir(s.dataDir(), 0o700))
	must(output(s.dataDir(), "tar", "--no-same-owner", "-xzf", r.path("data.tar.gz")))
	h := r.history()
	s.query(`UPDATE pulls SET state = replace(state, $1, $2)`, h.HubURL, s.hub.URL)
	s.rebuildGitHub(h)
	return s
}

// rebuildGitHub makes the stand-in expect the credentials that the release saved, and replays the story.
func (s *site) rebuildGitHub(h history) {
	read := func(name string) []byte { return must(os.ReadFile(filepath.Join(s.dataDir(), "credentials", name))) }
	var app struct {
		WebhookSecret string `json:"webhook_secret"`
		ClientID      string `json:"client_id"`
		ClientSecret  string `json:"client_secret"`
	}
	check(json.Unmarshal(read("app.json"), &app))
	check(s.hub.SetApp(read("private-key.pem"), app.WebhookSecret, app.ClientID, app.ClientSecret))
	s.replay(h.Writes)
}

func (s *site) openDatabase() *sql.DB {
	if s.databaseURL != "" {
		return must(sql.Open("pgx", s.databaseURL))
	}
	return must(sql.Open("sqlite", filepath.Join(s.dataDir(), "handoff.db")+"?_pragma=busy_timeout(10000)"))
}

// query runs a statement that gives at most one column.
func (s *site) query(statement string, args ...any) (values []string) {
	db := s.openDatabase()
	defer db.Close()
	rows := must(db.Query(statement, args...))
	defer rows.Close()
	for rows.Next() {
		var value string
		check(rows.Scan(&value))
		values = append(values, value)
	}
	check(rows.Err())
	return values
}

func pullPath(pull *fakehub.Pull) string { return fmt.Sprint("/pulls/", pull.Number) }

// upgrade starts the server, and has it evaluate every pull request again.
func (s *site) upgrade() {
	s.start(savedCredentials...)
	s.settle()
	before := len(s.hub.Requests())
	for _, pull := range s.pulls {
		pull.AddComment(s.maintainer, "How is this going?")
	}
	s.await("a new look at every pull request", func() bool {
		unread := maps.Clone(s.pulls)
		for _, request := range s.hub.Requests()[before:] {
			maps.DeleteFunc(unread, func(_ string, pull *fakehub.Pull) bool {
				return strings.HasSuffix(request.URL.Path, pullPath(pull))
			})
		}
		return len(unread) == 0
	})
	s.awaitGates(nil)
}

func (s *site) names() []string { return append(slices.Collect(maps.Keys(s.pulls)), groupName) }

// awaitGates waits until every gate has concluded, in another check run than the one that it must replace.
func (s *site) awaitGates(replaced map[string]int64) {
	s.settle()
	for _, name := range s.names() {
		s.await("the gate of "+name, func() bool {
			gate := s.gate(name)
			return gate.Conclusion != "" && gate.ID != replaced[name]
		})
	}
	s.settle()
}

// rerunAll presses Re-run on the open pull requests of agents.
func (s *site) rerunAll() {
	replaced := map[string]int64{}
	for name, pull := range s.pulls {
		if name != "merged" && name != "person" {
			replaced[name] = s.gate(name).ID
			check(pull.Rerun(s.maintainer, fakehub.GateName))
		}
	}
	s.awaitGates(replaced)
}

var receiptLink = regexp.MustCompile(`(/receipts/[\w-]+)\)`)

func receiptPaths(text string) (paths []string) {
	for _, match := range receiptLink.FindAllStringSubmatch(text, -1) {
		paths = append(paths, match[1])
	}
	return paths
}

// verifyReceipt downloads a receipt, and returns it with what `handoff receipt verify --json` prints.
func (s *site) verifyReceipt(path string) (envelope, verified []byte) {
	_, key := s.get("/receipts/key.pem")
	keyFile := filepath.Join(s.bed.Dir, "key.pem")
	check(os.WriteFile(keyFile, key, 0o600))
	status, envelope := s.get(path)
	if status != http.StatusOK {
		s.t.Fatalf("GET %s: status %d", path, status)
	}
	cmd := handoff(s.t, "receipt", "verify", "-", "--key", keyFile, "--json")
	cmd.Stdin = bytes.NewReader(envelope)
	return envelope, must(outputOf(cmd))
}

// statement is what the gate's receipt says, as it was signed.
func (s *site) statement(name string) (envelope, statement []byte) {
	paths := receiptPaths(s.gate(name).Text)
	if len(paths) == 0 {
		s.t.Fatalf("the gate of %q links to no receipt", name)
	}
	_, envelope = s.get(paths[0])
	var signed struct{ Payload []byte }
	check(json.Unmarshal(envelope, &signed))
	return envelope, signed.Payload
}

// listVerdicts describes each gate, the handoffs and approvals behind it, and the App's comments.
func (s *site) listVerdicts() (lines []string) {
	for _, name := range s.names() {
		var statement struct {
			Predicate struct {
				Findings []struct {
					ID, Code, Level string
					LiftedBy        string `json:"lifted_by"`
				}
				Chain []struct {
					Sender, Commit  string
					Edited, Deleted bool
				}
				Approvals   []struct{ By, Override, Reason string }
				PermittedBy string `json:"permitted_by"`
			}
		}
		_, signed := s.statement(name)
		check(json.Unmarshal(signed, &statement))
		receipt := statement.Predicate
		gate := s.gate(name)
		lines = append(lines,
			fmt.Sprintf("%s: gate %s at %.7s, findings %v", name, gate.Conclusion, gate.HeadSHA, receipt.Findings),
			fmt.Sprintf("%s: handoffs %+v", name, receipt.Chain),
			fmt.Sprintf("%s: approvals %v, permit %q", name, receipt.Approvals, receipt.PermittedBy))
	}
	for name, pull := range s.pulls {
		revisions := s.query(`SELECT count(*) FROM revisions WHERE number = $1`, pull.Number)[0]
		ours := slices.DeleteFunc(pull.Comments(), func(c fakehub.Comment) bool { return !c.ByApp })
		lines = append(lines, fmt.Sprintf("%s: %s stored revisions, %d comments by the App", name, revisions, len(ours)))
	}
	return lines
}

// listReceipts covers the keys, and every receipt that the release linked to.
func (s *site) listReceipts(r release) []string {
	_, key := s.get("/receipts/key.pem")
	lines := []string{fmt.Sprintf("public key %x", sha256.Sum256(key))}
	for _, seed := range s.query(`SELECT purpose || ' ' || seed FROM seeds`) {
		lines = append(lines, fmt.Sprintf("seed of %s %x", strings.Fields(seed)[0], sha256.Sum256([]byte(seed))))
	}
	paths := receiptPaths(string(readGzip(r.path("github.json.gz"))))
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		envelope, verified := s.verifyReceipt(path)
		lines = append(lines, fmt.Sprintf("%s %x", path, sha256.Sum256(envelope)))
		lines = append(lines, jsonFields("receipt verify", verified)...)
	}
	return lines
}

// listReceiptFields covers the receipts that the gates link to now.
func (s *site) listReceiptFields() (lines []string) {
	kind := regexp.MustCompile(`(_type|predicateType|payloadType) = `)
	for _, name := range s.names() {
		envelope, statement := s.statement(name)
		lines = slices.Concat(lines, jsonFields("envelope", envelope), jsonFields("statement", statement))
		for _, line := range slices.Concat(jsonValues("envelope", envelope), jsonValues("statement", statement)) {
			if kind.MatchString(line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func (s *site) listMetrics() []string {
	_, metrics := s.get("/metrics")
	return regexp.MustCompile(`(?m)^# TYPE handoff_.*`).FindAllString(string(metrics), -1)
}

func (s *site) listRoutes() []string {
	const pull = "GET /r/acme/shop/pull/"
	routes := []string{
		"GET /", "GET /healthz", "GET /readyz", "GET /metrics", "POST /webhook", "GET /receipts/key.pem",
		"GET /receipts/unknown", "GET /assets/page.css", "GET /login", "GET /login/callback",
		"GET /r/acme/shop", pull + "1", pull + "1/events",
	}
	browser := s.signIn()
	lines := s.probe("signed out", nil, routes...)
	// Links to these pages stand in old check runs. A merge group's has a negative number, made from its commit.
	for _, name := range s.names() {
		first := s.repo.CheckRuns()[slices.IndexFunc(s.repo.CheckRuns(), func(run fakehub.CheckRun) bool {
			return run.HeadSHA == s.gate(name).HeadSHA && run.Name == fakehub.GateName
		})]
		_, path, linked := strings.Cut(first.DetailsURL, "/r/")
		if linked {
			status, page := s.getAs(browser, "/r/"+path)
			showsCommit := bytes.Contains(page, []byte(first.HeadSHA[:7]))
			lines = append(lines, fmt.Sprintf("GET /r/%s, the page of %s: %d, shows its commit: %v", path, name, status, showsCommit))
		}
	}
	return append(lines, s.probe("signed in", browser.Jar, append(routes, "POST /logout")...)...)
}
