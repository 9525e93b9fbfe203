// Package fakehub is a stateful stand-in for GitHub on loopback, for tests and the demo.
//
// The App under test reaches it over HTTP: the REST API, git, and signed webhooks in return.
// People and agents act through the Go methods of Repo and Pull. Each resource has one file
// with its state, those methods, its endpoints and its JSON; api.go lists the endpoints.
package fakehub

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// AppID is the id of the one App that is registered on every hub.
const AppID int64 = 4242

// Hub is one running stand-in. Its methods, and those of what it returns, are safe for concurrent use.
type Hub struct {
	URL           string // the web and git root
	APIURL        string
	PrivateKey    []byte // the App's key, as PEM
	WebhookSecret string
	ClientID      string
	ClientSecret  string

	dir     string
	gitPath string
	key     *rsa.PublicKey
	bot     *User
	started time.Time
	server  *http.Server
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu            sync.Mutex
	changed       chan struct{} // closed and replaced at every change
	lastID        int64
	now           func() time.Time // the time of commits, comments and events
	users         map[string]*User
	installations []*Installation
	tokens        map[string]*token
	userTokens    map[string]*User
	signIns       signIns
	registrations registrations
	requests      []Request
	faults        []*Fault
	outbox        outbox
	grants        Grants
}

// appKey is shared by the hubs of one process, since making one is slow.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// Start runs a hub that keeps its git repositories under dir.
func Start(dir string) (*Hub, error) {
	gitPath, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("start the GitHub stand-in: %w", err)
	}
	key, err := appKey()
	if err != nil {
		return nil, fmt.Errorf("generate the App's key: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the GitHub stand-in: %w", err)
	}
	url := "http://" + listener.Addr().String()
	ctx, stop := context.WithCancel(context.Background())
	h := &Hub{
		URL:           url,
		APIURL:        url + apiRoot,
		PrivateKey:    pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
		WebhookSecret: rand.Text(),
		ClientID:      "Iv23li" + rand.Text()[:14],
		ClientSecret:  rand.Text(),
		signIns:       signIns{codes: map[string]signInCode{}},
		registrations: registrations{pending: map[string]Manifest{}},
		dir:           dir,
		gitPath:       gitPath,
		key:           &key.PublicKey,
		started:       time.Now(),
		stop:          stop,
		grants:        DefaultGrants(),
		changed:       make(chan struct{}),
		lastID:        1 << 32, // real ids outgrow 32 bits
		now:           time.Now,
		users:         map[string]*User{},
		tokens:        map[string]*token{},
		userTokens:    map[string]*User{},
	}
	h.outbox.route = func() (string, Fate) { return h.outbox.url, Arrived }
	h.bot = h.User(appSlug + "[bot]")
	h.server = &http.Server{Handler: h.routes(), ReadHeaderTimeout: time.Minute}
	h.workers.Go(func() { _ = h.server.Serve(listener) }) // ends with ErrServerClosed
	h.workers.Go(func() { h.sendWebhooks(ctx) })
	return h, nil
}

// Close stops the hub. The caller removes its folder.
func (h *Hub) Close() {
	h.stop()
	_ = h.server.Close()
	h.workers.Wait()
}

// SetApp replaces the App's key, which is PEM, and its secrets.
func (h *Hub) SetApp(privateKey []byte, webhookSecret, clientID, clientSecret string) error {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(privateKey)
	if err != nil {
		return fmt.Errorf("read the App's key: %w", err)
	}
	defer h.lockToWrite()()
	h.key = &key.PublicKey
	h.PrivateKey = privateKey
	h.WebhookSecret = webhookSecret
	h.ClientID = clientID
	h.ClientSecret = clientSecret
	return nil
}

// Pin stops the clock and sets the last id given out, so that the same actions make the same commits and ids.
func (h *Hub) Pin(now time.Time, lastID int64) {
	defer h.lockToWrite()()
	h.now = func() time.Time { return now }
	h.lastID = lastID
}

// Advance sets the clock forward. GitHub's times are in whole seconds, so it tells apart what a test does at once.
func (h *Hub) Advance(by time.Duration) {
	defer h.lockToWrite()()
	before := h.now
	h.now = func() time.Time { return before().Add(by) }
}

// Wait returns once done reports true. It asks again after every change, and done may use the hub.
func (h *Hub) Wait(ctx context.Context, done func() bool) error {
	for {
		h.mu.Lock()
		changed := h.changed
		h.mu.Unlock()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// lockToWrite locks the hub, and returns the function that wakes its waiters and unlocks it.
func (h *Hub) lockToWrite() (unlock func()) {
	h.mu.Lock()
	return func() {
		close(h.changed)
		h.changed = make(chan struct{})
		h.mu.Unlock()
	}
}

// lockToRead locks the hub, and returns the function that unlocks it.
func (h *Hub) lockToRead() (unlock func()) {
	h.mu.Lock()
	return h.mu.Unlock
}

func (h *Hub) newID() int64 {
	h.lastID++
	return h.lastID
}
