package intake

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"

	"github.com/segmentio/encoding/json" // it is several times faster, which a flood needs

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

// A delivery is a stored webhook.
type delivery struct {
	ID    string        `json:"id"`
	Event *github.Event `json:"event,omitempty"`
	// SealedText is the event's text, encrypted, because it may hold a secret.
	SealedText []byte `json:"text,omitempty"`

	// The first release stored Target and NoteJSON in place of the event.
	Target   target `json:"target,omitzero"`
	NoteJSON string `json:"note,omitempty"`

	// note is nil for an event that cannot change a verdict.
	note *store.Note
}

// A target says which of a repository's pull requests an event concerns. Without a subject, they
// are found in our own records, because pushes and a fork's check events list no pull requests.
type target struct {
	store.Key
	Owner string `json:"owner"`
	Name  string `json:"name"`
	// Commit selects by head, and Branch by base. A push to the default branch concerns them all.
	Commit        string `json:"commit,omitempty"`
	Branch        string `json:"branch,omitempty"`
	DefaultBranch bool   `json:"default_branch,omitempty"`
	// Watching limits it to those that watch for deployments, releases and other Apps' check runs.
	Watching bool `json:"watchers,omitempty"`
}

func targetOf(event *github.Event) target {
	t := target{Owner: event.Repo.Owner, Name: event.Repo.Name}
	t.Repository = store.Repository{Installation: event.Installation, ID: event.Repo.ID}
	switch {
	case event.Number != 0:
		t.Subject = store.PullRequest(event.Number)
	case event.Group != nil:
		t.Subject = store.MergeGroup(event.Group.Head)
	default:
		t.Commit = event.Commit
		t.Branch = event.Branch
		t.DefaultBranch = event.DefaultBranch
		t.Watching = event.Ships() || (event.Commit != "" && event.Action != "rerequested")
	}
	return t
}

func (t target) filter() store.Filter {
	switch {
	case t.DefaultBranch && t.Name == config.OwnerRepository:
		// The owner's policy may have changed.
		return store.Filter{Scope: store.WholeInstallation(t.Installation)}
	case t.DefaultBranch:
		return store.Filter{Scope: t.Repository}
	}
	return store.Filter{Scope: t.Repository, Head: t.Commit, BaseBranch: t.Branch, Watching: t.Watching}
}

// A sealer encrypts texts with a key that the database alone does not give.
type sealer struct{ cipher.AEAD }

func newSealer(webhookSecret string, seed [32]byte) sealer {
	// None of these calls can fail with a key of this size.
	key, _ := hkdf.Key(sha256.New, []byte(webhookSecret), seed[:], "stored webhook texts", 32)
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer{aead}
}

func (s sealer) seal(text *github.TextChange) []byte {
	if text == nil {
		return nil
	}
	plain, _ := json.Marshal(text) // it was read from JSON
	return s.Seal(nil, nil, plain, nil)
}

func (s sealer) open(sealed []byte) (text *github.TextChange, err error) {
	if sealed == nil {
		return nil, nil
	}
	plain, err := s.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(plain, &text)
	return text, err
}
