package egress

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/stripe/smokescreen/pkg/smokescreen"
	"github.com/stripe/smokescreen/pkg/smokescreen/conntrack"
	"golang.org/x/net/netutil"
)

const (
	maxConnections = 512 // so that one sandbox cannot use up our file descriptors
	maxRefused     = 20
	maxHostLength  = 253
)

// Proxy is a running HTTP proxy.
type Proxy struct {
	rules           Rules
	public, trusted http.Handler
	server          *http.Server
	listener        net.Listener
	disconnect      context.CancelFunc

	mu      sync.Mutex
	refused []string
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
	p := &Proxy{rules: rules, disconnect: disconnect, listener: netutil.LimitListener(listener, maxConnections)}
	p.public = p.newSmokescreen(ctx, nil)
	p.trusted = p.newSmokescreen(ctx, []smokescreen.RuleRange{
		{Net: net.IPNet{IP: net.IPv4zero, Mask: net.CIDRMask(0, 32)}},
		{Net: net.IPNet{IP: net.IPv6zero, Mask: net.CIDRMask(0, 128)}},
	})
	p.server = &http.Server{
		Handler:        http.HandlerFunc(p.route),
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       log.New(io.Discard, "", 0),
	}
	go p.server.Serve(boundListener{p.listener, ctx}) //nolint:errcheck // it ends with Close
	return p, nil
}

// Refused lists the first hosts that were refused, each once. The sandbox
// chose these names: treat them as untrusted text.
func (p *Proxy) Refused() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refused)
}

// Close ends every connection and removes the socket.
func (p *Proxy) Close() error {
	defer p.listener.Close() // the server may not have taken it over yet
	defer p.disconnect()
	return p.server.Close()
}

// route checks the name before any DNS lookup, so a refused name reaches no resolver.
func (p *Proxy) route(w http.ResponseWriter, r *http.Request) {
	r.Header.Del("X-Upstream-Https-Proxy") // smokescreen would let the client pick the next hop
	r.Host = r.URL.Host
	host := r.URL.Hostname()
	port := portOf(r.URL)
	switch {
	case host == "":
		http.Error(w, "not a proxy request", http.StatusBadRequest)
	case p.rules.Trusts(host, port):
		p.trusted.ServeHTTP(w, r)
	case p.rules.Public || listed(p.rules.Hosts, host, port):
		p.public.ServeHTTP(w, r)
	default:
		p.recordRefusal(host)
		http.Error(w, "The sandbox may not connect to "+host+".", http.StatusForbidden)
	}
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// newSmokescreen builds a proxy that dials public addresses and those in extra.
func (p *Proxy) newSmokescreen(ctx context.Context, extra []smokescreen.RuleRange) http.Handler {
	config := smokescreen.NewConfig()
	config.Log.SetOutput(io.Discard)
	config.AllowRanges = extra
	config.ShuttingDown.Store(false)
	config.ConnTracker = conntrack.NewTracker(
		config.IdleTimeout, config.MetricsClient, config.Log, config.ShuttingDown, nil)
	config.ProxyDialTimeout = func(_ context.Context, network, addr string, timeout time.Duration) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return closeOnDone(ctx, conn), nil
	}
	config.RejectResponseHandlerWithCtx = func(request *smokescreen.SmokescreenContext, response *http.Response) {
		// Smokescreen refuses with 407, which sends clients looking for a password.
		if response.StatusCode == http.StatusProxyAuthRequired {
			response.StatusCode = http.StatusForbidden
			response.Status = http.StatusText(http.StatusForbidden)
			p.recordRefusal((&url.URL{Host: request.RequestedHost}).Hostname())
		}
	}
	config.PostDecisionRequestHandler = func(r *http.Request) error {
		// goproxy hands a tunnel to our own HTTPS_PROXY, which would resolve the
		// name again, unless the URL is local. The dial does not use the URL.
		if r.Method == http.MethodConnect {
			r.URL.Host = "localhost"
		}
		return nil
	}
	proxy := smokescreen.BuildProxy(config)
	proxy.Logger = log.New(io.Discard, "", 0)
	proxy.Tr.Proxy = nil
	return proxy
}

func (p *Proxy) recordRefusal(host string) {
	host = canonical(host[:min(len(host), maxHostLength)])
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refused) < maxRefused && !slices.Contains(p.refused, host) {
		p.refused = append(p.refused, host)
	}
}

// boundConn closes when its context ends. http.Server forgets a connection
// once it becomes a tunnel, so closing the server is not enough.
type boundConn struct {
	net.Conn
	release func() bool
}

func closeOnDone(ctx context.Context, conn net.Conn) net.Conn {
	return boundConn{conn, context.AfterFunc(ctx, func() { conn.Close() })}
}

func (c boundConn) Close() error {
	c.release()
	return c.Conn.Close()
}

type boundListener struct {
	net.Listener
	ctx context.Context
}

func (l boundListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return closeOnDone(l.ctx, conn), nil
}
