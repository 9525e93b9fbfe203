package egress

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/netutil"
)

const (
	maxConnections = 512 // so that one sandbox cannot use up our file descriptors
	maxRefused     = 20
	maxHostLength  = 253
)

// Proxy is a running HTTP proxy.
type Proxy struct {
	transport *Transport
	logins    *Logins
	server    *http.Server
	// lifetime ends with Close.
	lifetime   context.Context
	listener   net.Listener
	disconnect context.CancelFunc

	mu      sync.Mutex
	refused []refusal
}

// Listen serves a proxy on a new unix socket. Any user who can reach the
// socket's folder may connect, since a sandbox runs as another user.
func Listen(socket string, rules Rules) (*Proxy, error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, fmt.Errorf("start the egress proxy: %w", err)
	}
	if err := os.Chmod(socket, 0o666); err != nil {
		listener.Close()
		return nil, fmt.Errorf("start the egress proxy: %w", err)
	}
	ctx, disconnect := context.WithCancel(context.Background())
	p := &Proxy{transport: NewTransport(rules), logins: rules.Logins, lifetime: ctx, disconnect: disconnect}
	p.listener = netutil.LimitListener(listener, maxConnections)
	p.server = newServer(ctx, p.route)
	go p.server.Serve(boundListener{p.listener, ctx}) //nolint:errcheck // it ends with Close
	return p, nil
}

var silent = log.New(io.Discard, "", 0)

func newServer(ctx context.Context, handle http.HandlerFunc) *http.Server {
	return &http.Server{
		Handler:        handle,
		BaseContext:    func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       silent,
	}
}

// Refused lists the first hosts that were refused, each once. The sandbox
// chose these names: treat them as untrusted text.
func (p *Proxy) Refused() (hosts []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, refused := range p.refused {
		hosts = append(hosts, refused.host)
	}
	return hosts
}

// Faults says what the operator must mend for those hosts. Few tools show what a proxy answers them.
func (p *Proxy) Faults() (faults []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, refused := range p.refused {
		if refused.isFault {
			faults = append(faults, refused.Error())
		}
	}
	return faults
}

// Close ends every connection and removes the socket.
func (p *Proxy) Close() error {
	defer p.listener.Close() // the server may not have taken it over yet
	defer p.transport.CloseIdleConnections()
	defer p.disconnect()
	return p.server.Close()
}

func (p *Proxy) route(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Hostname() == "":
		http.Error(w, "not a proxy request", http.StatusBadRequest)
	case r.Method != http.MethodConnect:
		p.forward(w, r)
	case p.logins.covers(r.URL):
		p.intercept(w, r)
	default:
		p.tunnel(w, r)
	}
}

// forward sends on a request that the proxy can read.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request) {
	login := p.logins.forRequest(r)
	forwarder := httputil.ReverseProxy{
		Transport: p.transport, ErrorHandler: p.fail, ErrorLog: silent, FlushInterval: -1,
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.Host = ""
			request.Out.URL.RawQuery = r.URL.RawQuery
			if login != nil {
				login.addTo(request.Out)
			}
		},
	}
	if login != nil {
		forwarder.ModifyResponse = login.maskIn
	}
	forwarder.ServeHTTP(w, r)
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	far, err := p.transport.dial(p.lifetime, "tcp", net.JoinHostPort(r.URL.Hostname(), portOf(r.URL)))
	if err != nil {
		p.fail(w, r, err)
		return
	}
	far = closeOnDone(p.lifetime, far)
	defer far.Close()
	if client, err := acceptTunnel(w); err == nil {
		relay(client, far)
	}
}

// intercept plays the far end of a tunnel to a registry that needs a login, so that it can add that to each request.
func (p *Proxy) intercept(w http.ResponseWriter, r *http.Request) {
	const tlsHandshake = 0x16
	client, err := acceptTunnel(w)
	if err != nil {
		return
	}
	// Some clients tunnel plain HTTP too.
	conn := net.Conn(client)
	scheme := "http"
	if first, _ := client.reader.Peek(1); bytes.Equal(first, []byte{tlsHandshake}) {
		conn = tls.Server(client, p.logins.serverTLS)
		scheme = "https"
	}
	server := newServer(p.lifetime, func(w http.ResponseWriter, inner *http.Request) {
		inner.URL.Scheme = scheme
		inner.URL.Host = strings.TrimSuffix(r.URL.Host, ":"+portOf(&url.URL{Scheme: scheme}))
		p.forward(w, inner)
	})
	_ = server.Serve(&oneConnListener{conn: conn}) // it always ends with the listener
}

func acceptTunnel(w http.ResponseWriter) (bufferedConn, error) {
	conn, buffers, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return bufferedConn{}, err
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return bufferedConn{}, errors.Join(err, conn.Close())
	}
	// The server's own reader would go on reporting to the server.
	early, _ := buffers.Peek(buffers.Reader.Buffered())
	return bufferedConn{conn, bufio.NewReader(io.MultiReader(bytes.NewReader(early), conn))}, nil
}

func (p *Proxy) fail(w http.ResponseWriter, _ *http.Request, err error) {
	refused, isRefusal := errors.AsType[refusal](err)
	if isRefusal {
		p.record(refused)
	}
	if isRefusal && !refused.isFault {
		http.Error(w, "The sandbox may not connect: "+refused.Error()+".", http.StatusForbidden)
		return
	}
	http.Error(w, "The sandbox's proxy could not connect: "+err.Error(), http.StatusBadGateway)
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

func (p *Proxy) record(refused refusal) {
	refused.host = canonical(refused.host[:min(len(refused.host), maxHostLength)])
	isKnown := func(other refusal) bool { return other.host == refused.host }
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refused) < maxRefused && !slices.ContainsFunc(p.refused, isKnown) {
		p.refused = append(p.refused, refused)
	}
}
