// Package intake takes in GitHub's webhooks. The Handler verifies a webhook, stores it and answers.
// The Dispatcher then reads the stored webhooks, queues the reconciles that they need, and deletes them.
package intake

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/app/internal/metrics"
	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

const (
	maxBatch = 256
	// lingerTime follows a commit of several deliveries. More are then on their way, and can share the next one.
	lingerTime = 300 * time.Microsecond
	// storeTimeout is how long GitHub waits for an answer.
	storeTimeout = 10 * time.Second
)

// Options are what the intake needs.
type Options struct {
	Settings config.Settings
	DB       *store.DB
	Queue    *queue.Queue
	GitHub   *github.App
	Reader   gather.Reader
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	// Seed is a random value of this database. With the webhook secret, it gives the key for stored texts.
	Seed [32]byte
}

// A Handler serves the webhook's address.
type Handler struct {
	Options
	webhooks   *github.WebhookReader
	dispatcher *Dispatcher

	// Deliveries that arrive together are committed together, because each commit waits for the disk.
	mu      sync.Mutex
	waiting []arrival
	storing bool
}

type arrival struct {
	// delivery is JSON.
	delivery []byte
	stored   chan error
}

// New returns the two halves of the intake.
func New(options Options) (*Handler, *Dispatcher) {
	dispatcher := &Dispatcher{
		Options: options,
		sealer:  newSealer(options.Settings.WebhookSecret, options.Seed),
		arrived: make(chan struct{}, 1),
	}
	webhooks := github.NewWebhookReader(options.Settings.WebhookSecret)
	return &Handler{Options: options, webhooks: webhooks, dispatcher: dispatcher}, dispatcher
}

// ServeHTTP answers 202 only when the event is stored, because GitHub does not send it again.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	event, err := h.webhooks.Read(w, r)
	if err != nil {
		status := refusalStatus(err)
		h.Metrics.CountWebhook(status)
		h.Log.Warn("webhook refused", "status", status, "error", err)
		http.Error(w, err.Error(), status)
		return
	}
	if h.isRelevant(event) {
		err = h.store(event)
	}
	if err != nil {
		h.Metrics.CountWebhook(http.StatusServiceUnavailable)
		h.Log.Error("webhook not stored",
			"repository", event.Repo.String(), "pull", event.Number, "delivery", event.Delivery, "error", err)
		http.Error(w, "the event could not be stored", http.StatusServiceUnavailable)
		return
	}
	h.Metrics.CountWebhook(http.StatusAccepted)
	w.WriteHeader(http.StatusAccepted)
}

func refusalStatus(err error) int {
	switch {
	case errors.Is(err, github.ErrSignature):
		return http.StatusUnauthorized
	case errors.Is(err, github.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusBadRequest
}

// isRelevant leaves out the events that concern no pull request, and those that our own writes cause.
func (h *Handler) isRelevant(event github.Event) bool {
	switch {
	case event.ChangesInstallation():
		return true
	case event.Installation == 0 || event.Repo.ID == 0 || !h.Settings.Serves(event.Repo.Owner):
		return false
	case event.Commit != "" && event.AppID != h.GitHub.ID:
		return event.Name == "check_run" && (event.Action == "created" || event.Action == "completed")
	case event.Commit != "":
		return event.Action == "rerequested" || (event.Action == "requested_action" && event.Button != "")
	case event.Number != 0:
		return event.Sender.Login == "" || event.Sender.Login != h.GitHub.KnownLogin()
	}
	return event.Branch != "" || event.Ships() || event.Group != nil
}

// store returns when the event would survive a power cut.
func (h *Handler) store(event github.Event) error {
	encoded, err := json.Marshal(delivery{
		ID:         cmp.Or(event.Delivery, rand.Text()),
		Event:      &event,
		SealedText: h.dispatcher.sealer.seal(event.Text),
	})
	if err != nil {
		return err
	}
	next := arrival{delivery: encoded, stored: make(chan error, 1)}
	h.mu.Lock()
	h.waiting = append(h.waiting, next)
	if !h.storing {
		h.storing = true
		go h.storeWaiting()
	}
	h.mu.Unlock()
	return <-next.stored
}

func (h *Handler) storeWaiting() {
	for arrivals := h.takeWaiting(); len(arrivals) > 0; arrivals = h.takeWaiting() {
		batch := make([][]byte, len(arrivals))
		for i, a := range arrivals {
			batch[i] = a.delivery
		}
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		err := h.DB.TransactDurably(ctx, func(tx *store.Tx) error { return tx.Inbox.Add(ctx, batch) })
		cancel()
		for _, a := range arrivals {
			a.stored <- err
		}
		h.dispatcher.notify()
		if len(arrivals) > 1 {
			time.Sleep(lingerTime)
		}
	}
}

func (h *Handler) takeWaiting() []arrival {
	h.mu.Lock()
	defer h.mu.Unlock()
	count := min(len(h.waiting), maxBatch)
	taken := h.waiting[:count:count]
	h.waiting = h.waiting[count:]
	h.storing = count > 0
	return taken
}
