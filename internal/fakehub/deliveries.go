package fakehub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// firstDeliveryID is that of the oldest delivery sent. The others count up from it.
const firstDeliveryID int64 = 1 << 40

func (h *Hub) readHookConfig(*call) reply {
	config := object{"content_type": "json", "insecure_ssl": "0"}
	if h.outbox.url != "" {
		config["url"] = h.outbox.url
	}
	if h.WebhookSecret != "" {
		config["secret"] = "********"
	}
	return ok(config)
}

// listDeliveries goes from newest to oldest. A cursor is the position of the next row.
func (h *Hub) listDeliveries(c *call) reply {
	size, _ := strconv.Atoi(c.query("per_page"))
	if size < 1 {
		size = 30
	}
	next := len(h.outbox.sent) - 1
	if cursor := c.query("cursor"); cursor != "" {
		at, err := strconv.Atoi(strings.TrimPrefix(cursor, "v1_"))
		if err != nil || at < 0 || at > next {
			return refuse(http.StatusBadRequest, "Invalid cursor")
		}
		next = at
	}
	rows := []object{}
	for ; next >= 0 && len(rows) < min(size, 100); next-- {
		if wanted := c.query("status"); wanted == "" || (wanted == "success") == (h.outbox.sent[next].Status/100 == 2) {
			rows = append(rows, h.deliveryJSON(next))
		}
	}
	if next >= 0 {
		query := c.URL.Query()
		query.Set("cursor", fmt.Sprintf("v1_%d", next))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), query.Encode()))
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
	code, status := d.Status, fmt.Sprintf("Invalid HTTP Response: %d", d.Status)
	switch {
	case code == 0:
		code, status = http.StatusBadGateway, "failed to connect"
	case code/100 == 2:
		status = "OK"
	}
	return object{
		"id": firstDeliveryID + int64(i), "guid": d.GUID, "delivered_at": timestamp(d.sentAt), "duration": 0.01,
		"redelivery": slices.ContainsFunc(h.outbox.sent[:i], func(earlier Delivery) bool { return earlier.GUID == d.GUID }),
		"status":     status, "status_code": code, "event": d.Event, "action": payload.Action,
		"installation_id": payload.Installation.ID, "repository_id": payload.Repository.ID,
	}
}

func (h *Hub) redeliver(c *call) reply {
	i := c.number("delivery_id") - firstDeliveryID
	if i < 0 || i >= int64(len(h.outbox.sent)) {
		return refuse(http.StatusBadRequest, "No such delivery")
	}
	h.outbox.queue = append(h.outbox.queue, h.outbox.sent[i])
	return reply{http.StatusAccepted, object{}}
}
