package fakehub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// firstDeliveryID is that of the oldest delivery sent. The others count up from it.
const firstDeliveryID int64 = 1 << 40

func (h *Hub) getHookConfig(*call) reply {
	config := object{"content_type": "json", "insecure_ssl": "0"}
	if h.outbox.url != "" {
		config["url"] = h.outbox.url
	}
	if h.WebhookSecret != "" {
		config["secret"] = "********"
	}
	return ok(config)
}

func (h *Hub) updateHookConfig(c *call) reply {
	ask := struct{ Secret string }{h.WebhookSecret}
	if err := json.Unmarshal(c.body, &ask); err != nil {
		return invalid(err)
	}
	h.WebhookSecret = ask.Secret
	return h.getHookConfig(c)
}

// listDeliveries goes from newest to oldest. A cursor is the position of the next row.
func (h *Hub) listDeliveries(c *call) reply {
	next := len(h.outbox.sent) - 1
	if cursor := c.query("cursor"); cursor != "" {
		at, err := strconv.Atoi(strings.TrimPrefix(cursor, "v1_"))
		if err != nil || at < 0 || at > next {
			return refuse(http.StatusBadRequest, "Invalid cursor")
		}
		next = at
	}
	rows := []object{}
	for ; next >= 0 && len(rows) < c.pageSize(); next-- {
		rows = append(rows, h.deliveryJSON(next))
	}
	if next >= 0 {
		c.header.Set("Link", c.link("next", "cursor", fmt.Sprint("v1_", next)))
	}
	return ok(rows)
}

func (h *Hub) deliveryJSON(i int) object {
	d := h.outbox.sent[i]
	var payload struct {
		Action                   *string
		Installation, Repository struct{ ID *int64 }
	}
	_ = json.Unmarshal(d.Payload, &payload) // a payload that a test made up has none of them
	status := fmt.Sprintf("Invalid HTTP Response: %d", d.Status)
	switch d.Status / 100 {
	case 0:
		status = "failed to connect"
	case 2:
		status = "OK"
	}
	again := slices.ContainsFunc(h.outbox.sent[:i], func(earlier Delivery) bool { return earlier.GUID == d.GUID })
	return object{
		"id": firstDeliveryID + int64(i), "guid": d.GUID, "delivered_at": timestamp(d.sentAt), "duration": 0.01,
		"status": status, "status_code": cmp.Or(d.Status, http.StatusBadGateway),
		"redelivery": again, "event": d.Event, "action": payload.Action,
		"installation_id": payload.Installation.ID, "repository_id": payload.Repository.ID,
	}
}

func (h *Hub) getDelivery(c *call) reply {
	i := c.number("delivery_id") - firstDeliveryID
	if i < 0 || i >= int64(len(h.outbox.sent)) {
		return refuse(http.StatusBadRequest, "No such delivery")
	}
	o := h.deliveryJSON(int(i))
	o["request"] = object{"headers": object{}, "payload": json.RawMessage(h.outbox.sent[i].Payload)}
	o["response"] = object{"headers": object{}, "payload": nil}
	return ok(o)
}

func (h *Hub) redeliver(c *call) reply {
	i := c.number("delivery_id") - firstDeliveryID
	if i < 0 || i >= int64(len(h.outbox.sent)) {
		return refuse(http.StatusBadRequest, "No such delivery")
	}
	h.outbox.queue = append(h.outbox.queue, h.outbox.sent[i])
	return reply{http.StatusAccepted, object{}}
}
