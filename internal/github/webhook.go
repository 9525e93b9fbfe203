package github

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"sync"

	gh "github.com/google/go-github/v66/github"
	"github.com/segmentio/encoding/json" // it skips the fields that we do not read several times faster
)

// maxWebhookBytes is the most that GitHub sends.
const maxWebhookBytes, usualWebhookBytes = 25 << 20, 128 << 10

// The ways in which an Inlet refuses a request, apart from a malformed payload.
var (
	ErrSignature = errors.New("X-Hub-Signature-256 is missing or does not match the webhook secret")
	ErrTooLarge  = errors.New("the body is over 25 MB")
)

// An Event is the part of a webhook that says which pull requests to look at again.
type Event struct {
	Delivery     string
	Name, Action string
	Installation int64
	Repo         Repo
	Sender       Account

	// Repositories are those added to or removed from the installation.
	Repositories []int64
	// Number is set for an event on one pull request.
	Number int
	// Commit is set for an event on a check run or suite of the App with this AppID.
	Commit string
	AppID  int64
	// Button is the one pressed on the check run with the id CheckRun.
	Button   string
	CheckRun int64
	Group    *MergeGroup
	// Shipped is set for a deployment or a release.
	Shipped bool
	// Retargeted is set when a pull request got another base branch.
	Retargeted bool
	// Branch is set for a push; DefaultBranch says whether it is the default one.
	Branch        string
	DefaultBranch bool

	// Comment is the comment or description as the event left it, and Before its text ahead of an edit.
	Comment *Comment
	Before  string
	Edited  bool
}

// A MergeGroup is a commit that a merge queue wants checked.
type MergeGroup struct {
	Head       string `json:"head"`
	BaseBranch string `json:"base_branch"`
	CloneURL   string `json:"clone_url"`
	// Pull is the last pull request in it, or 0 if its ref does not say.
	Pull      int  `json:"pull"`
	Destroyed bool `json:"destroyed,omitempty"`
}

// An Inlet reads webhooks that are signed with one secret.
type Inlet struct {
	secret  []byte
	buffers sync.Pool
}

// NewInlet returns an Inlet, which is safe for concurrent use.
func NewInlet(secret string) *Inlet {
	return &Inlet{secret: []byte(secret), buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }}}
}

func (i *Inlet) release(buffer *bytes.Buffer) {
	if buffer.Reset(); buffer.Cap() <= usualWebhookBytes {
		i.buffers.Put(buffer)
	}
}

// Read checks a delivery's signature and reads its event.
func (i *Inlet) Read(w http.ResponseWriter, r *http.Request) (Event, error) {
	if r.ContentLength > maxWebhookBytes {
		return Event{}, ErrTooLarge
	}
	buffer := i.buffers.Get().(*bytes.Buffer)
	defer i.release(buffer)
	_, err := buffer.ReadFrom(http.MaxBytesReader(w, r.Body, maxWebhookBytes))
	body := buffer.Bytes()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return Event{}, ErrTooLarge
	}
	if err != nil {
		return Event{}, fmt.Errorf("read the body: %w", err)
	}
	// go-github would also accept SHA-1.
	signature := r.Header.Get(gh.SHA256SignatureHeader)
	if !strings.HasPrefix(signature, "sha256=") || gh.ValidateSignature(signature, body, i.secret) != nil {
		return Event{}, ErrSignature
	}
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType == "application/x-www-form-urlencoded" {
		if body, err = gh.ValidatePayloadFromBody(mediaType, bytes.NewReader(body), signature, i.secret); err != nil {
			return Event{}, fmt.Errorf("read the form: %w", err)
		}
	}
	event := Event{Delivery: gh.DeliveryID(r), Name: gh.WebHookType(r)}
	if event.Name == "" {
		return Event{}, errors.New("X-GitHub-Event is missing")
	}
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return Event{}, fmt.Errorf("read the %s payload: %w", event.Name, err)
	}
	p.describe(&event)
	return event, nil
}
