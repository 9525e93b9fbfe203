package gather

import (
	"errors"
	"fmt"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/memo"
	"github.com/handoff-gate/handoff/internal/secret"
)

// A Revision is one state of a handoff, in the form in which it is remembered.
type Revision struct {
	// Texts are hashes of the latest texts that held it. They identify it, however the reader changes.
	// There are several because an edit around a handoff makes no new revision. The first release stored none.
	Texts []string `json:"texts,omitempty"`
	// Reading is a hash of what the reader made of the text.
	Reading string `json:"digest"`
	checks.Revision
}

// A Reader finds the handoffs in a conversation. The zero Reader caches nothing.
type Reader struct {
	cache *memo.Memo[string, *Revision]
}

// NewReader returns a Reader that caches its results, for a caller that reads the same texts often.
func NewReader() Reader {
	const cacheBytes = 4 << 20
	return Reader{cache: memo.New[string, *Revision](cacheBytes)}
}

// Read returns the handoff in a description or comment, whoever wrote it. It reports false if there is none.
func (r Reader) Read(text github.Comment) (Revision, bool) {
	cached := r.parse(text.Body)
	if cached == nil {
		return Revision{}, false
	}
	// In a comment, "the tests pass" is a remark. It must name a check to replace the handoff.
	isRemark := cached.Form == comments.FormReport && cached.Handoff != nil && len(cached.Handoff.Verification) == 0
	if isRemark && !text.IsDescription() {
		return Revision{}, false
	}
	revision := *cached
	revision.Place = text.ID
	revision.At = text.UpdatedAt.Unix()
	revision.Sender = Account(text.Author)
	revision.URL = text.URL
	revision.Source = fmt.Sprintf("a comment by `%s`", text.Author.Login)
	if text.IsDescription() {
		revision.Source = "the description"
	}
	// Other senders must not be able to keep a claim from being checked by adding the link.
	if text.IsDescription() || !isCodex(text.Author) {
		revision.Task = nil
	} else if revision.Task != nil {
		revision.Reading = digest.Of(revision.Reading, revision.Task)
	}
	return revision, true
}

func (r Reader) parse(text string) *Revision {
	hash := digest.Of(text)
	if cached, ok := r.cache.Get(hash); ok {
		return cached
	}
	revision, found := ReadRevision(text)
	if !found {
		r.cache.Put(hash, nil, 0)
		return nil
	}
	parsed := &Revision{Texts: []string{hash}, Reading: digest.Of(revision), Revision: revision}
	parsed.Task = readTask(text)
	r.cache.Put(hash, parsed, 2*len(text)+1024)
	return parsed
}

// ReadRevision reads the handoff in a text, valid or not, with its secrets removed. It reports false if there is none.
func ReadRevision(text string) (checks.Revision, bool) {
	revision, found := readHandoff(text)
	if !found {
		return revision, false
	}
	secrets, withoutSecrets := secret.ScanAndRedact(text)
	if len(secrets) == 0 {
		return revision, true
	}
	redacted, found := readHandoff(withoutSecrets)
	if !found {
		redacted.Form = revision.Form
		redacted.Problem = &checks.Problem{Cause: "it cannot be read once its credentials are removed"}
	}
	// The two kinds are counted apart, so that many doubtful findings cannot hide a certain one.
	kept := map[bool]int{}
	for _, s := range secrets {
		if kept[s.Generic] < maxSecrets {
			kept[s.Generic]++
			redacted.Secrets = append(redacted.Secrets, checks.Secret{Rule: s.Rule, Generic: s.Generic, Line: s.Line})
		}
	}
	return redacted, true
}

func readHandoff(text string) (checks.Revision, bool) {
	handoff, err := comments.Read(text)
	if err != nil {
		invalid := &comments.Error{Cause: err.Error()}
		errors.As(err, &invalid)
		problem := &checks.Problem{Line: invalid.Line, Cause: invalid.Cause}
		return checks.Revision{Form: invalid.Form, Problem: problem}, true
	}
	if handoff == nil {
		return checks.Revision{}, false
	}
	return checks.Revision{Form: handoff.Form, Handoff: handoff}, true
}

// Account converts one of GitHub's accounts.
func Account(a github.Account) checks.Account { return checks.Account{ID: a.ID, Login: a.Login} }
