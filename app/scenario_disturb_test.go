package app

import (
	"bytes"
	"context"
	"flag"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// The commands that make GitHub, the network or the server misbehave.

func (s *scenario) fail(args []string) {
	var flags flag.FlagSet
	times := flags.Int("times", 0, "")
	lands := flags.Bool("lands", false, "")
	args = s.parse(&flags, args, 3, 3)
	s.hub.Fail(fakehub.Fault{Lands: *lands, Method: args[0], Path: args[1], Status: s.number(args[2]), Times: *times})
}

func (s *scenario) rateLimit(args []string) {
	args = s.arguments(args, 2, 2)
	lasts, err := time.ParseDuration(args[1])
	s.ts.Check(err)
	s.repo.Installation.Limit(fakehub.RateLimit{Secondary: args[0] == "secondary", For: lasts})
}

// spent requires that the installation has spent at most so much quota since the last call.
func (s *scenario) spent(args []string) {
	most, now := s.number(s.arguments(args, 1, 1)[0]), s.repo.Installation.Spent()
	if now-s.spentBefore > most {
		s.requests(nil)
		s.ts.Fatalf("%d requests cost quota, over %d", now-s.spentBefore, most)
	}
	s.spentBefore = now
}

func (s *scenario) sweep([]string) {
	sweeper := s.server.newSweeper()
	s.ts.Check(sweeper.Start(context.Background()))
	sweeper.Wait()
}

// interrupt stops the server at a log line until it has acknowledged a burst of webhooks, and then a comment.
func (s *scenario) interrupt(args []string) {
	args = s.arguments(args, 2, 2)
	pull, body, log := s.pull, s.text(args[1]), &s.server.log
	log.mu.Lock()
	defer log.mu.Unlock()
	log.trigger = args[0]
	log.interrupt = func() {
		opened := slices.DeleteFunc(s.hub.Deliveries(), func(d fakehub.Delivery) bool { return d.Event != "pull_request" })
		s.hub.Redeliver(slices.Repeat(opened[:1], 500)...)
		pull.AddComment(s.hub.User(pull.author), body)
		_ = s.hub.Flush(context.Background()) // a delivery times out by itself
	}
}

func (s *scenario) heal([]string)         { s.hub.Heal() }
func (s *scenario) expireTokens([]string) { s.hub.ExpireTokens() }

func (s *scenario) webhooks(args []string) {
	switch verb := s.arguments(args, 1, 1)[0]; verb {
	case "hold":
		s.wait("deliver webhooks", s.hub.Flush)
		s.hub.HoldWebhooks()
	case "release":
		s.hub.ReleaseWebhooks()
	case "reverse":
		s.hub.ReverseWebhooks()
	case "drop":
		s.hub.DropWebhooks()
	case "fail":
		s.wait("deliver webhooks", s.hub.Flush)
		s.misdirected = true
		s.hub.SendWebhooksTo(s.server.webhookURL + "/elsewhere")
	case "mend":
		s.wait("deliver webhooks", s.hub.Flush)
		s.hub.SendWebhooksTo(s.server.webhookURL)
	case "off":
		s.wait("deliver webhooks", s.hub.Flush)
		s.hub.SendWebhooksTo("")
	case "repeat":
		s.hub.Redeliver(s.hub.Deliveries()...)
	default:
		s.ts.Fatalf("webhooks cannot %q", verb)
	}
}

// postWebhook posts the newest held webhook, spoiled in one way, and prints the status.
func (s *scenario) postWebhook(args []string) {
	held := s.hub.DropWebhooks()
	if len(held) == 0 {
		s.ts.Fatalf("no webhook is held")
	}
	s.hub.Redeliver(held...)
	d, secret, tamper := held[len(held)-1], s.hub.WebhookSecret, func(*http.Request) {}
	switch how := s.arguments(args, 1, 1)[0]; how {
	case "intact":
	case "wrong-secret":
		secret = "another secret"
	case "empty-secret":
		secret = ""
	case "unsigned":
		tamper = func(r *http.Request) { r.Header.Del("X-Hub-Signature-256") }
	case "garbled-signature":
		tamper = func(r *http.Request) { r.Header.Set("X-Hub-Signature-256", "sha256=zz") }
	case "not-json":
		d.Payload = []byte("{")
	case "oversized":
		d.Payload = append(bytes.Repeat([]byte(" "), 25<<20), d.Payload...)
		tamper = func(r *http.Request) { r.Header.Set("Expect", "100-continue") }
	default:
		s.ts.Fatalf("unknown way to spoil a webhook: %q", how)
	}
	s.printf("%d\n", s.server.post(d, secret, tamper))
}

func (s *scenario) restart(args []string) {
	var flags flag.FlagSet
	limit := flags.Duration("max-timeout", s.server.settings.MaxTimeout, "")
	processes := flags.Int("max-processes", s.server.settings.MaxProcesses, "")
	disk := flags.Int64("max-disk", s.server.settings.MaxDisk, "")
	owner := flags.String("owner", "", "")
	s.parse(&flags, args, 0, 0)
	s.server.stop()
	s.server.settings.Owners = strings.Fields(*owner)
	s.server.settings.MaxTimeout, s.server.settings.MaxProcesses, s.server.settings.MaxDisk = *limit, *processes, *disk
	s.server.start()
}
