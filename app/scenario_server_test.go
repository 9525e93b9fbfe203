package app

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
)

// scenarioServer is the real server, in this process, pointed at a stand-in.
type scenarioServer struct {
	*Server
	t          testing.TB
	hub        *fakehub.Hub
	settings   config.Settings
	log        scenarioLog
	webhookURL string
	stop       func()
}

func startScenarioHub(t testing.TB) *fakehub.Hub {
	hub, err := fakehub.Start(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	return hub
}

func startScenarioServer(t testing.TB, hub *fakehub.Hub, databaseURL string) *scenarioServer {
	// Not t.TempDir: its parent is closed to the sandbox's user.
	dataDir, err := os.MkdirTemp("", "handoff-scenario-")
	if err != nil {
		t.Fatal(err)
	}
	settings := config.DefaultSettings()
	settings.DataDir, settings.PrivateKeyFile = dataDir, filepath.Join(t.TempDir(), "app.pem")
	settings.GitHubURL, settings.GitHubAPIURL = hub.URL, hub.APIURL
	settings.AppID, settings.WebhookSecret = fakehub.AppID, hub.WebhookSecret
	settings.Runners, settings.PublicURL = 2, "https://handoff.example.com"
	settings.ClientID = hub.ClientID
	settings.ClientSecret = hub.ClientSecret
	hub.AllowCallback(settings.PublicURL + "/login/callback")
	// A script sweeps when it says so.
	settings.DatabaseURL, settings.SweepInterval = databaseURL, 0
	s := &scenarioServer{t: t, hub: hub, settings: settings, stop: func() {}}
	t.Cleanup(func() {
		s.stop()
		if t.Failed() {
			t.Logf("the server's log:\n%s", s.log.String())
		}
		if err := os.RemoveAll(dataDir); err != nil {
			t.Error(err)
		}
	})
	if err := os.WriteFile(settings.PrivateKeyFile, hub.PrivateKey, 0o600); err != nil {
		t.Fatal(err)
	}
	s.start()
	return s
}

func (s *scenarioServer) start() {
	ctx, cancel := context.WithCancel(context.Background())
	s.stop = cancel
	server, err := New(ctx, s.settings, slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	if err != nil {
		s.t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(ctx, listener) }()
	s.Server, s.webhookURL = server, "http://"+listener.Addr().String()+"/webhook"
	s.stop = sync.OnceFunc(func() {
		s.hub.HoldWebhooks()
		_ = s.hub.Flush(context.Background()) // a delivery times out by itself
		cancel()
		if err := <-stopped; err != nil {
			s.t.Errorf("the server did not stop cleanly: %v", err)
		}
	})
	s.hub.SendWebhooksTo(s.webhookURL)
	s.hub.ReleaseWebhooks()
}

// settle returns when the server is idle, even after the webhooks that its own writes caused.
func (s *scenarioServer) settle(ctx context.Context) error {
	for delivered := -1; ; {
		if err := s.hub.Flush(ctx); err != nil {
			return err
		}
		now := len(s.hub.Deliveries())
		if now == delivered {
			return nil
		}
		delivered = now
		if err := s.waitIdle(ctx); err != nil {
			return err
		}
	}
}

// post sends a webhook after letting tamper at it, and returns the status.
func (s *scenarioServer) post(d fakehub.Delivery, secret string, tamper func(*http.Request)) int {
	request, err := d.NewRequest(context.Background(), s.webhookURL, secret)
	if err != nil {
		s.t.Fatal(err)
	}
	tamper(request)
	client := http.Client{Timeout: scenarioPatience, Transport: &http.Transport{ExpectContinueTimeout: scenarioPatience}}
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

type scenarioLog struct {
	mu   sync.Mutex
	text strings.Builder
	// interrupt is called, once, by the goroutine that logs a line with the trigger.
	trigger   string
	interrupt func()
}

func (l *scenarioLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	l.text.Write(p)
	var interrupt func()
	if strings.Contains(string(p), l.trigger) {
		interrupt, l.interrupt = l.interrupt, nil
	}
	l.mu.Unlock()
	if interrupt != nil {
		interrupt()
	}
	return len(p), nil
}

func (l *scenarioLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
