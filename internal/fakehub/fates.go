package fakehub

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
	defer h.change()()
	h.outbox.url, h.outbox.route = h.URL, route // events are kept only while there is a URL
}

// next takes the webhook to send. Its URL is empty if it must fail.
func (o *outbox) next() (d Delivery, url string, found bool) {
	for o.ready() {
		fate := Arrived
		if d, url, o.queue = o.queue[0], o.url, o.queue[1:]; o.route != nil {
			url, fate = o.route()
		}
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
		case Arrived:
		}
		o.queue, o.overtaken = append(o.queue, o.overtaken...), nil
		return d, url, true
	}
	return Delivery{}, "", false
}
