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
const maxWebhookBytes = 25 << 20

// A buffer that has grown beyond usualWebhookBytes is not reused.
const usualWebhookBytes = 128 << 10

// The ways in which a WebhookReader refuses a request, apart from a malformed payload.
var (
	ErrSignature = errors.New("X-Hub-Signature-256 is missing or does not match the webhook secret")
	ErrTooLarge  = errors.New("the body is over 25 MB")
)

// An Event is the part of a webhook that the App uses. It is stored as JSON until it has been applied.
type Event struct {
	Delivery     string  `json:"-"`
	Name         string  `json:"name"`
	Action       string  `json:"action,omitempty"`
	Installation int64   `json:"installation"`
	Repo         Repo    `json:"repo,omitzero"`
	Sender       Account `json:"sender,omitzero"`
	// Repositories are those added to or removed from the installation.
	Repositories []int64 `json:"repositories,omitempty"`

	// Number is set for an event on one pull request.
	Number int `json:"number,omitempty"`
	// PullAuthor is the id of its author, for an event on a comment.
	PullAuthor int64 `json:"pull_author,omitempty"`
	// Retargeted is set when a pull request got another base branch.
	Retargeted bool `json:"retargeted,omitempty"`
	// NewHead is set when the sender pushed to a pull request.
	NewHead string `json:"new_head,omitempty"`
	// Text is set for an event on a comment or a description. It may hold a secret, so it is not in the JSON.
	Text *TextChange `json:"-"`

	// Commit is set for an event on a check run or suite of the App with this AppID.
	Commit string `json:"commit,omitempty"`
	AppID  int64  `json:"app,omitempty"`
	// Button is the one pressed on the check run with the id CheckRun.
	Button   string `json:"button,omitempty"`
	CheckRun int64  `json:"check_run,omitempty"`

	// Branch is set for a push. DefaultBranch says whether it is the default one.
	Branch        string      `json:"branch,omitempty"`
	DefaultBranch bool        `json:"default_branch,omitempty"`
	Group         *MergeGroup `json:"group,omitempty"`
}

// ChangesInstallation reports whether the event is about where the App is installed.
func (e Event) ChangesInstallation() bool {
	return e.Name == "installation" || e.Name == "installation_repositories"
}

// Ships reports whether the event is a deployment or a release.
func (e Event) Ships() bool { return e.Name == "deployment" || e.Name == "release" }

// A TextChange is a comment or a description as an event left it.
type TextChange struct {
	Comment Comment `json:"comment"`
	// Before is the body before an edit. It is nil if the event is not an edit of the body.
	Before *string `json:"before,omitempty"`
}

// Bytes is the size of its longer side.
func (t *TextChange) Bytes() int {
	if t.Before == nil {
		return len(t.Comment.Body)
	}
	return max(len(t.Comment.Body), len(*t.Before))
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

// A WebhookReader reads webhooks that are signed with one secret.
type WebhookReader struct {
	secret  []byte
	buffers sync.Pool
}

// NewWebhookReader returns a reader, which is safe for concurrent use.
func NewWebhookReader(secret string) *WebhookReader {
	return &WebhookReader{secret: []byte(secret), buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }}}
}

func (w *WebhookReader) release(buffer *bytes.Buffer) {
	buffer.Reset()
	if buffer.Cap() <= usualWebhookBytes {
		w.buffers.Put(buffer)
	}
}

// Read checks a delivery's signature and reads its event.
func (w *WebhookReader) Read(response http.ResponseWriter, r *http.Request) (Event, error) {
	if r.ContentLength > maxWebhookBytes {
		return Event{}, ErrTooLarge
	}
	buffer := w.buffers.Get().(*bytes.Buffer)
	defer w.release(buffer)
	_, err := buffer.ReadFrom(http.MaxBytesReader(response, r.Body, maxWebhookBytes))
	body := buffer.Bytes()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return Event{}, ErrTooLarge
	}
	if err != nil {
		return Event{}, fmt.Errorf("read the body: %w", err)
	}
	// go-github would also accept SHA-1.
	signature := r.Header.Get(gh.SHA256SignatureHeader)
	if !strings.HasPrefix(signature, "sha256=") || gh.ValidateSignature(signature, body, w.secret) != nil {
		return Event{}, ErrSignature
	}
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType == "application/x-www-form-urlencoded" {
		if body, err = gh.ValidatePayloadFromBody(mediaType, bytes.NewReader(body), signature, w.secret); err != nil {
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
