package store_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/handoff-gate/handoff/app/internal/intake"
	"github.com/handoff-gate/handoff/app/internal/metrics"
	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

type object = map[string]any

// webhooks is an intake whose dispatcher runs only when the test flushes it.
type webhooks struct {
	*intake.Dispatcher
	handler *intake.Handler
	secret  string
}

func (p process) intake(secret string) webhooks {
	handler, dispatcher := intake.New(intake.Options{
		Settings: config.Settings{WebhookSecret: secret},
		DB:       p.DB,
		Queue:    p.queue,
		GitHub:   &github.App{},
		Metrics:  metrics.New(metrics.Gauges{}),
		Log:      noLog,
	})
	return webhooks{dispatcher, handler, secret}
}

// comment delivers a new comment on the pull request, and returns the status of the answer.
func (w webhooks) comment(delivery, text string) int {
	body := must(json.Marshal(object{
		"action":       "created",
		"installation": object{"id": shopRepo.Installation},
		"repository":   object{"id": shop.ID, "name": shop.Name, "owner": object{"login": shop.Owner}},
		"issue":        object{"number": shopKey.Subject.Number(), "pull_request": object{}},
		"comment":      object{"id": 1, "body": text},
	}))
	mac := hmac.New(sha256.New, []byte(w.secret))
	mac.Write(body)
	request := httptest.NewRequest(http.MethodPost, "/webhook", bytes.NewReader(body))
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	request.Header.Set("X-GitHub-Event", "issue_comment")
	request.Header.Set("X-GitHub-Delivery", delivery)
	response := httptest.NewRecorder()
	w.handler.ServeHTTP(response, request)
	return response.Code
}

func handoff(brief any) string { return fmt.Sprintf("```yaml handoff\nbrief: %v\n```\n", brief) }

// recordNotes returns handlers that pass on the notes of each reconcile, and then wait for proceed if there is one.
func recordNotes(proceed <-chan struct{}) (queue.Handlers, chan []store.Note) {
	reconciles := make(chan []store.Note, 100)
	return queue.Handlers{Reconcile: func(_ context.Context, _ *store.Pull, notes []store.Note) error {
		reconciles <- notes
		if proceed != nil {
			<-proceed
		}
		return nil
	}}, reconciles
}

func testBurst(t *testing.T, d database) {
	proceed := make(chan struct{})
	handlers, reconciles := recordNotes(proceed)
	p := d.start(handlers)
	w := p.intake("secret")
	w.comment("first", handoff("first"))
	must(w.Flush(t.Context()))
	<-reconciles
	var senders sync.WaitGroup
	for i := range 300 {
		// Each delivery comes twice, and there are three distinct notes.
		senders.Go(func() { w.comment(fmt.Sprint(i/2), handoff(i/2%3)) })
	}
	senders.Wait()
	w.comment("first", handoff("a repeat has no effect"))
	must(w.Flush(t.Context()))
	close(proceed)
	p.waitIdle()
	notes := <-reconciles
	if len(reconciles) != 0 || len(notes) != 3 || must(p.Pulls.Get(t.Context(), shopKey)).Schedule.Requests != 151 {
		t.Errorf("%d more reconciles, after one with %+v", len(reconciles), notes)
	}
}

func testFlood(t *testing.T, d database) {
	p := d.start(queue.Handlers{})
	w := p.intake("secret")
	const size = 70
	for i := range size {
		w.comment(fmt.Sprint(i), handoff(fmt.Sprint("turn ", i)))
	}
	must(w.Flush(t.Context()))
	notes := must(p.Notes.List(t.Context(), shopKey))
	const readAtOnce = 4
	unread := slices.Clone(notes[readAtOnce:])
	notes = notes[:readAtOnce]
	for _, note := range unread {
		if !note.Unread {
			t.Fatalf("the intake has read %+v", note)
		}
		texts := must(p.Notes.Texts(t.Context(), shopKey, note.Sequence))
		notes = append(notes, must(w.ReadTexts(texts, func(*github.TextChange) (bool, error) { return true, nil }))...)
	}
	if len(notes) != size {
		t.Fatalf("%d of %d comments were kept", len(notes), size)
	}
	for i, note := range notes {
		if brief := note.Revisions[0].Handoff.Brief; brief != fmt.Sprint("turn ", i) {
			t.Errorf("comment %d is %q", i, brief)
		}
	}
}

func testHeavyReconciles(t *testing.T, d database) {
	ctx := t.Context()
	started := make(chan int, 100)
	p := d.start(queue.Handlers{Reconcile: func(ctx context.Context, pull *store.Pull, _ []store.Note) error {
		started <- pull.Subject.Number()
		<-ctx.Done()
		return ctx.Err()
	}})
	flood := []store.Note{{Unread: true, Texts: []byte("a")}, {Unread: true, Texts: []byte("b")}}
	const flooded = 20
	for number := 1; number <= flooded; number++ {
		check(p.queue.Reconcile(ctx, queue.Request{Key: keyOf(number), Repo: shop, Notes: flood, Webhooks: 2}))
	}
	<-started
	<-started
	p.addPull(keyOf(flooded + 1))
	if number := <-started; number != flooded+1 {
		t.Errorf("pull request %d took a third worker", number)
	}
}

// applyAfterRestart returns the notes of the one reconcile that the stored webhooks must cause.
func applyAfterRestart(t *testing.T, d database, secret string) []store.Note {
	handlers, reconciles := recordNotes(nil)
	p := d.start(handlers)
	go p.intake(secret).Run(t.Context())
	p.waitIdle()
	if len(reconciles) != 1 {
		t.Fatalf("there were %d reconciles", len(reconciles))
	}
	return <-reconciles
}

func testStoredWebhook(t *testing.T, d database) {
	p := d.start(queue.Handlers{})
	for range 2 {
		p.intake("secret").comment("1", handoff("kept"))
	}
	p.stop()
	notes := applyAfterRestart(t, d, "secret")
	if len(notes) != 1 || notes[0].Sequence != 1 || notes[0].Revisions[0].Handoff.Brief != "kept" {
		t.Errorf("the delivery was not applied exactly once: %+v", notes)
	}
}

func testSealedText(t *testing.T, d database) {
	p := d.start(queue.Handlers{})
	w := p.intake("secret")
	token := "ghp_" + "x7Kq2mZr9TbW4nYc8LdF3vHs6JgP1aQe5RuN"
	w.comment("1", handoff("use "+token))
	stored := must(p.Inbox.Oldest(t.Context(), 10))
	var batch []struct{ Text []byte }
	check(json.Unmarshal([]byte(stored[0].JSON), &batch))
	if len(batch[0].Text) == 0 || strings.Contains(stored[0].JSON+string(batch[0].Text), token) {
		t.Errorf("the stored webhook is %s", stored[0].JSON)
	}
	must(w.Flush(t.Context()))
	if p.count(`parked`) != 0 || p.count(`notes`) != 1 || p.count(`notes WHERE note LIKE '%`+token+`%'`) != 0 {
		t.Error("the webhook was not replaced by a note without the token")
	}
}

func testChangedSecret(t *testing.T, d database) {
	p := d.start(queue.Handlers{})
	p.intake("old").comment("1", handoff("unreadable"))
	p.stop()
	if notes := applyAfterRestart(t, d, "new"); !reflect.DeepEqual(notes, []store.Note{{Sequence: 1}}) {
		t.Errorf("the notes are %+v", notes)
	}
}

func testReleasedBatch(t *testing.T, d database) {
	p := d.start(queue.Handlers{})
	p.exec(`INSERT INTO parked (at_ns, batch) VALUES (1, $1)`, `[{"id":"1","note":"{\"recheck\":\"c\"}",
		"target":{"installation":34359738368,"repository":1099511627776,"number":7,"owner":"acme","name":"shop"}}]`)
	p.stop()
	if notes := applyAfterRestart(t, d, "secret"); !reflect.DeepEqual(notes, []store.Note{{Sequence: 1, Recheck: "c"}}) {
		t.Errorf("the notes are %+v", notes)
	}
}

func testFullDisk(t *testing.T, d database) {
	fill, free := `PRAGMA max_page_count = 1`, `PRAGMA max_page_count = 1000000`
	if d.shared {
		fill = `ALTER TABLE parked ADD CONSTRAINT no_room CHECK (length(batch) < 1000)`
		free = `ALTER TABLE parked DROP CONSTRAINT no_room`
	}
	p := d.start(queue.Handlers{})
	w := p.intake("secret")
	large := handoff("large") + strings.Repeat("x", 200_000)
	p.exec(fill)
	if status := w.comment("1", large); status != http.StatusServiceUnavailable {
		t.Fatalf("a delivery that was not stored got the answer %d", status)
	}
	p.exec(free)
	status := w.comment("1", large)
	must(w.Flush(t.Context()))
	if notes := p.count(`notes`); status != http.StatusAccepted || notes != 1 {
		t.Errorf("the redelivery got the answer %d, and left %d notes", status, notes)
	}
}
