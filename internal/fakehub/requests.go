package fakehub

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Request is one API or git request that the hub answered.
type Request struct {
	Method   string
	URL      *url.URL
	Header   http.Header
	Body     []byte
	Route    string            // the path in GitHub's OpenAPI description; empty for git and unknown endpoints
	Params   map[string]string // the values of Route's wildcards
	Status   int
	Reply    []byte // JSON; not kept for git
	Injected bool   // a Fault answered
}

func newRequest(r *http.Request, route string, body []byte) Request {
	route = strings.ReplaceAll(route, "...}", "}")
	params := map[string]string{}
	for segment := range strings.SplitSeq(route, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			params[name] = r.PathValue(name)
		}
	}
	return Request{Method: r.Method, URL: r.URL, Header: r.Header, Body: body, Route: route, Params: params}
}

// Requests returns every request so far, oldest first.
func (h *Hub) Requests() []Request {
	defer h.lockToRead()()
	return slices.Clone(h.requests)
}

// A Fault makes requests fail. Git's are under "/OWNER/NAME.git/", and their error repeats
// the credentials, as a careless proxy's would.
type Fault struct {
	Method string // empty for any
	Path   string // any part of the request's path
	Status int
	Times  int // 0 means until Heal
	// Lands carries out an API request all the same: only its answer is lost.
	Lands bool
	// When, if set, says of each matching request whether it fails.
	When func() bool
}

// Fail injects a fault.
func (h *Hub) Fail(f Fault) {
	defer h.lockToWrite()()
	h.faults = append(h.faults, &f)
}

// Heal removes every fault.
func (h *Hub) Heal() {
	defer h.lockToWrite()()
	h.faults = nil
}

// takeFault returns how r must fail. Its Status is 0 if it must not.
func (h *Hub) takeFault(r *http.Request) Fault {
	for i, f := range h.faults {
		matches := (f.Method == "" || f.Method == r.Method) && strings.Contains(r.URL.Path, f.Path)
		if !matches || (f.When != nil && !f.When()) {
			continue
		}
		f.Times--
		if f.Times == 0 {
			h.faults = slices.Delete(h.faults, i, i+1)
		}
		return *f
	}
	return Fault{}
}
