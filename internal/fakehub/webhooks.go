package fakehub

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Delivery is one webhook.
type Delivery struct {
	GUID, Event string
	Payload     []byte
	Status      int // of the App's answer; 0 if none came

	sentAt time.Time
}

// outbox sends webhooks in order, one at a time, and like GitHub never retries.
type outbox struct {
	url     string
	count   int // of all events so far
	held    bool
	sending bool
	queue   []Delivery
	sent    []Delivery
	route   func() (url string, fate Fate)
	// overtaken waits for the next webhook to go first.
	overtaken []Delivery
}

func (o *outbox) ready() bool { return o.url != "" && !o.held && len(o.queue) > 0 }

// SendWebhooksTo sets the App's webhook URL. Events that happen while there is none are lost.
func (h *Hub) SendWebhooksTo(url string) {
	defer h.lockToWrite()()
	h.outbox.url = url
}

// HoldWebhooks keeps webhooks back until ReleaseWebhooks.
func (h *Hub) HoldWebhooks() {
	defer h.lockToWrite()()
	h.outbox.held = true
}

// ReleaseWebhooks sends the webhooks that were held, and later ones as they come.
func (h *Hub) ReleaseWebhooks() {
	defer h.lockToWrite()()
	h.outbox.held = false
}

// ReverseWebhooks puts the waiting webhooks out of order.
func (h *Hub) ReverseWebhooks() {
	defer h.lockToWrite()()
	slices.Reverse(h.outbox.queue)
}

// DropWebhooks loses the waiting webhooks, and returns them.
func (h *Hub) DropWebhooks() []Delivery {
	defer h.lockToWrite()()
	dropped := h.outbox.queue
	h.outbox.queue = nil
	return dropped
}

// Redeliver sends webhooks again, under the same GUIDs.
func (h *Hub) Redeliver(deliveries ...Delivery) {
	defer h.lockToWrite()()
	h.outbox.queue = append(h.outbox.queue, deliveries...)
}

// Deliveries returns the webhooks sent so far, oldest first.
func (h *Hub) Deliveries() []Delivery {
	defer h.lockToRead()()
	return slices.Clone(h.outbox.sent)
}

// Flush returns when every webhook that is not held has been answered.
func (h *Hub) Flush(ctx context.Context) error {
	return h.Wait(ctx, func() bool {
		defer h.lockToRead()()
		return !h.outbox.sending && !h.outbox.ready()
	})
}

// NewRequest builds the signed request that carries d to url.
func (d Delivery) NewRequest(ctx context.Context, url, secret string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(d.Payload))
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(d.Payload)
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "GitHub-Hookshot/stand-in")
	request.Header.Set("X-GitHub-Event", d.Event)
	request.Header.Set("X-GitHub-Delivery", d.GUID)
	return request, nil
}

func (r *Repo) emit(event string, sender *User, payload object) {
	payload["repository"] = r.json()
	if !r.Installation.suspended {
		r.Installation.emit(event, sender, payload)
	}
}

func (in *Installation) emit(event string, sender *User, payload object) {
	h := in.hub
	if h.outbox.url == "" {
		return
	}
	payload["sender"] = sender.json()
	payload["installation"] = object{"id": in.ID, "node_id": nodeID("I", in.ID)}
	body, _ := json.Marshal(payload) // maps of plain values always encode
	h.outbox.count++
	guid := fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(h.started.UnixNano()), h.outbox.count)
	h.outbox.queue = append(h.outbox.queue, Delivery{GUID: guid, Event: event, Payload: body})
}

func (h *Hub) sendWebhooks(ctx context.Context) {
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	var d Delivery
	var url, secret string
	takeNext := func() bool {
		defer h.lockToRead()()
		d, url, h.outbox.sending = h.outbox.next()
		secret = h.WebhookSecret
		return h.outbox.sending
	}
	for ctx.Err() == nil && h.Wait(ctx, takeNext) == nil {
		d.sentAt = time.Now()
		d.Status = d.post(ctx, client, url, secret)
		unlock := h.lockToWrite()
		h.outbox.sent = append(h.outbox.sent, d)
		h.outbox.sending = false
		unlock()
	}
}

// post returns 0 if no answer came, as with an empty url.
func (d Delivery) post(ctx context.Context, client *http.Client, url, secret string) (status int) {
	request, err := d.NewRequest(ctx, url, secret)
	if err != nil {
		return 0
	}
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// A Fate is what becomes of a webhook.
type Fate string

// A webhook that is Lost leaves no trace. One that has Failed is listed, and can be redelivered.
const (
	Arrived   Fate = "arrived"
	Lost      Fate = "lost"
	Failed    Fate = "failed"
	Doubled   Fate = "doubled"
	Overtaken Fate = "overtaken"
)

// RouteWebhooks has route say where each webhook goes and what becomes of it.
// An empty URL stands for a server that is down. route may not use the hub.
func (h *Hub) RouteWebhooks(route func() (url string, fate Fate)) {
	defer h.lockToWrite()()
	h.outbox.url = h.URL // events are kept only while there is a URL
	h.outbox.route = route
}

// next takes the webhook to send. Its URL is empty if it must fail.
func (o *outbox) next() (d Delivery, url string, found bool) {
	for o.ready() {
		d = o.queue[0]
		o.queue = o.queue[1:]
		url, fate := o.route()
		switch fate {
		case Lost:
			continue
		case Overtaken:
			o.overtaken = append(o.overtaken, d)
			continue
		case Failed:
			url = ""
		case Doubled:
			o.queue = append(o.queue, d)
		}
		o.queue = append(o.queue, o.overtaken...)
		o.overtaken = nil
		return d, url, true
	}
	return Delivery{}, "", false
}
