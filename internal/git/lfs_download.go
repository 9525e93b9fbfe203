package git

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	lfsMediaType     = "application/vnd.git-lfs+json"
	lfsBatchSize     = 100 // the most that GitHub takes
	lfsDownloads     = 8   // at once
	maxLFSReplyBytes = 8 << 20
)

// An lfsServer speaks the batch API of Git LFS.
type lfsServer struct {
	url string
	// authorization is the value of that header, or empty.
	authorization string
	stall         time.Duration
}

// An lfsOffer is the server's answer for one object.
type lfsOffer struct {
	OID           string `json:"oid"`
	Authenticated bool   `json:"authenticated"`
	Actions       struct {
		Download struct {
			Href   string            `json:"href"`
			Header map[string]string `json:"header"`
		} `json:"download"`
	} `json:"actions"`
	Error struct {
		Code int `json:"code"`
	} `json:"error"`
}

// downloadLFS puts the files' objects in a store, and returns why it could not for some.
func (r *Repo) downloadLFS(ctx context.Context, files []lfsFile, store string) map[lfsObject]error {
	if len(files) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var objects []lfsObject
	failures := map[lfsObject]error{}
	for _, file := range files {
		if _, listed := failures[file.lfsObject]; !listed {
			failures[file.lfsObject] = nil
			objects = append(objects, file.lfsObject)
		}
	}
	server, serverErr := r.lfsServer(ctx)
	var mu sync.Mutex
	for batch := range slices.Chunk(objects, lfsBatchSize) {
		var offers map[string]lfsOffer
		if serverErr == nil {
			offers, serverErr = server.ask(ctx, batch)
		}
		var downloads errgroup.Group
		downloads.SetLimit(lfsDownloads)
		for _, object := range batch {
			downloads.Go(func() error {
				err := serverErr
				if err == nil {
					err = server.download(ctx, object, offers[object.OID], store)
				}
				mu.Lock()
				defer mu.Unlock()
				failures[object] = err
				return nil
			})
		}
		_ = downloads.Wait() // each keeps its own error
	}
	return failures
}

// ask returns the offers by object id.
func (s lfsServer) ask(ctx context.Context, objects []lfsObject) (map[string]lfsOffer, error) {
	batch := map[string]any{"operation": "download", "transfers": []string{"basic"}, "objects": objects}
	body, err := json.Marshal(batch)
	if err != nil {
		return nil, err
	}
	header := map[string]string{"Accept": lfsMediaType, "Content-Type": lfsMediaType, "Authorization": s.authorization}
	var reply struct {
		Objects []lfsOffer `json:"objects"`
	}
	err = s.request(ctx, http.MethodPost, s.url+"/objects/batch", header, body, func(content io.Reader) error {
		if json.NewDecoder(io.LimitReader(content, maxLFSReplyBytes)).Decode(&reply) != nil {
			return errors.New("the Git LFS server's answer could not be read")
		}
		return nil
	})
	offers := map[string]lfsOffer{}
	for _, offer := range reply.Objects {
		offers[offer.OID] = offer
	}
	return offers, err
}

func (s lfsServer) download(ctx context.Context, object lfsObject, offer lfsOffer, store string) error {
	action := offer.Actions.Download
	if action.Href == "" {
		return fmt.Errorf("the Git LFS server does not have it (%d)", cmp.Or(offer.Error.Code, http.StatusNotFound))
	}
	header := map[string]string{}
	if !offer.Authenticated && sameOrigin(action.Href, s.url) {
		header["Authorization"] = s.authorization
	}
	for name, value := range action.Header {
		header[http.CanonicalHeaderKey(name)] = value
	}
	return s.request(ctx, http.MethodGet, action.Href, header, nil, func(content io.Reader) error {
		return object.save(content, object.in(store), 0o644)
	})
}

// request gives up on a server that stalls. Its errors hold no address and no text of the server's,
// since either may hold a credential.
func (s lfsServer) request(
	ctx context.Context, method, address string, header map[string]string, body []byte, read func(io.Reader) error,
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(s.stall, func() { cancel(errors.New("the Git LFS server stopped answering")) })
	defer stalled.Stop()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the Git LFS server's address is not valid")
	}
	for name, value := range header {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	client := http.Client{CheckRedirect: keepCredentials}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the Git LFS server could not be reached: %w", failure.Err)
	}
	defer response.Body.Close()
	if status := response.StatusCode; status != http.StatusOK {
		return fmt.Errorf("the Git LFS server answered %d %s", status, http.StatusText(status))
	}
	return read(io.TeeReader(response.Body, progress(func() { stalled.Reset(s.stall) })))
}

// keepCredentials follows a redirect, but takes the credentials to no other scheme, host or port.
func keepCredentials(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 5
	if len(earlier) > maxRedirects {
		return errors.New("too many redirects")
	}
	if !sameOrigin(next.URL.String(), earlier[0].URL.String()) {
		next.Header.Del("Authorization")
	}
	return nil
}

func sameOrigin(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && first.Scheme == second.Scheme && first.Host == second.Host
}

// progress is a writer that only reports that something was written.
type progress func()

func (p progress) Write(data []byte) (int, error) {
	p()
	return len(data), nil
}
