package signin

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var githubName = regexp.MustCompile(`^[\w.-]{1,100}$`)

// A Visitor is whoever made one request.
type Visitor struct {
	// Login is empty for someone who reads a public page without signing in.
	Login string
	// SignInURL brings such a visitor back to the same page. It is empty if sign-in is not set up.
	SignInURL string

	auth *Auth
	// token is a function, so that printing a Visitor does not show it.
	token func() string
	// stop ends the request.
	stop context.CancelCauseFunc
}

type accessKey struct {
	token [sha256.Size]byte
	repo  string
}

type access struct {
	repo     github.Repo
	readable bool
	expires  time.Time
}

// Repository asks GitHub, as the visitor, for a repository. It reports false
// if they cannot read it or there is none. An answer is kept for a minute.
// A visitor who is not signed in can read only what is public.
func (v *Visitor) Repository(ctx context.Context, owner, name string) (github.Repo, bool, error) {
	for _, part := range []string{owner, name} {
		if !githubName.MatchString(part) || part == "." || part == ".." {
			return github.Repo{}, false, nil
		}
	}
	a := v.auth
	if v.Login == "" {
		return a.publicRepository(ctx, owner, name)
	}
	now := a.now()
	key := accessKey{sha256.Sum256([]byte(v.token())), strings.ToLower(owner + "/" + name)}
	if known, ok := a.accessCache.Get(key); ok && now.Before(known.expires) {
		return known.repo, known.readable, nil
	}
	client, err := github.NewUserClient(a.settings.APIURL(), v.token(), github.Repo{Owner: owner, Name: name})
	if err != nil {
		return github.Repo{}, false, err
	}
	repo, readable, err := client.Readable(ctx)
	if github.Status(err) == http.StatusUnauthorized {
		v.stop(errTokenRefused)
		return github.Repo{}, false, errTokenRefused
	} else if err != nil {
		return github.Repo{}, false, hideToken(v.token(), err)
	}
	a.accessCache.Put(key, access{repo, readable, now.Add(accessCacheTime)}, 2*len(key.repo))
	return repo, readable, nil
}
