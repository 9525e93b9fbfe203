package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	// A ref under keepPrefix also proves that its commit arrived whole.
	keepPrefix   = "refs/handoff/keep/"
	fetchTimeout = 30 * time.Minute
)

var (
	fullRef      = regexp.MustCompile(`^refs/[^\x00-\x20\x7f~^:?*\[\\]+$`)
	refInTheWay  = regexp.MustCompile(`'(refs/\S+)' exists; cannot create`)
	noSuchRemote = regexp.MustCompile(`couldn't find remote ref|not our ref|no such remote ref|unadvertised object`)
)

// Fetch brings revs, each a full SHA or a full ref name, into a mirror, with
// the tags that point into their history. A ref keeps its name.
func (r *Repo) Fetch(ctx context.Context, remote, token string, revs ...string) error {
	if err := r.checkFetch(revs); err != nil {
		return err
	}
	u, err := url.Parse(remote)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil {
		return errors.New("git fetch: the clone URL must be http or https, with no credentials in it")
	}
	revs = slices.Compact(slices.Sorted(slices.Values(revs)))
	revs, err = r.notKept(ctx, revs)
	if err != nil || len(revs) == 0 {
		return err
	}
	return r.write(ctx, func(lock *os.File) error {
		refspecs, err := r.refspecs(ctx, revs)
		if err != nil || len(refspecs) == 0 {
			return err
		}
		for {
			err := r.download(ctx, lock, u.String(), token, refspecs)
			if err == nil {
				return r.compact(ctx, lock)
			}
			// A deleted branch "a" that we still hold blocks a new "a/b".
			stale := refInTheWay.FindStringSubmatch(err.Error())
			if stale == nil {
				return err
			}
			if _, missing := r.Resolve(ctx, stale[1]); missing != nil || slices.Contains(revs, stale[1]) {
				return err
			}
			if _, err := r.run(ctx, "update-ref", "-d", stale[1]); err != nil {
				return err
			}
		}
	})
}

// checkFetch refuses what is not a mirror, and what git could take for anything but one commit or ref.
func (r *Repo) checkFetch(revs []string) error {
	if !r.fetches {
		return errors.New("git fetch: a local repository's refs are never written to")
	}
	for _, rev := range revs {
		if rev != "HEAD" && !isSHA(rev) && !fullRef.MatchString(rev) {
			return fmt.Errorf("git fetch: %q is neither a full SHA nor a full ref name", rev)
		}
	}
	return nil
}

// notKept drops the SHAs that were fetched before. It needs no lock.
func (r *Repo) notKept(ctx context.Context, revs []string) (missing []string, err error) {
	for _, rev := range revs {
		if isSHA(rev) {
			err := r.requireKept(ctx, rev)
			if err == nil {
				continue
			}
			if !exitedWith1(err) {
				return nil, err
			}
		}
		missing = append(missing, rev)
	}
	return missing, nil
}

func (r *Repo) requireKept(ctx context.Context, sha string) error {
	_, err := cached(r, "kept", []string{sha}, length, func() (string, error) {
		// A ref has a file of its own until the mirror is compacted.
		if exists(filepath.Join(r.gitDir, keepPrefix, sha)) {
			return "", nil
		}
		return r.run(ctx, "show-ref", "--verify", "--quiet", keepPrefix+sha)
	})
	return err
}

// refspecs keeps the SHAs that are already whole, and says how to fetch the rest.
func (r *Repo) refspecs(ctx context.Context, revs []string) ([]string, error) {
	var refspecs []string
	for _, rev := range revs {
		if rev == "HEAD" {
			refspecs = append(refspecs, "+HEAD:refs/handoff/default")
		} else if !isSHA(rev) {
			refspecs = append(refspecs, "+"+rev+":"+rev)
		} else if _, err := r.run(ctx, "rev-list", "--quiet", "--objects", rev, "--not", "--all", "--"); err != nil {
			refspecs = append(refspecs, "+"+rev+":"+keepPrefix+rev)
		} else if _, err := r.run(ctx, "update-ref", keepPrefix+rev, rev); err != nil {
			return nil, err
		}
	}
	return refspecs, nil
}

func (r *Repo) download(ctx context.Context, lock *os.File, remote, token string, refspecs []string) error {
	err := r.runFetch(ctx, func(ctx context.Context) *command {
		return r.fetchCommand(ctx, lock, remote, token, refspecs)
	})
	if ctx.Err() != nil {
		return fmt.Errorf("git fetch: %w", context.Cause(ctx))
	}
	if err == nil || errors.Is(err, ErrLimit) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	message := scrub(err.Error(), token)
	if errors.Is(err, ErrDamaged) {
		return fmt.Errorf("%w: %s", ErrDamaged, strings.Replace(message, ErrDamaged.Error()+": ", "", 1))
	}
	if noSuchRemote.MatchString(message) {
		return fmt.Errorf("%w: %s", ErrNotFound, message)
	}
	return errors.New(message)
}

func (r *Repo) fetchCommand(ctx context.Context, lock *os.File, remote, token string, refspecs []string) *command {
	args := []string{"fetch", "--no-recurse-submodules", "--no-write-fetch-head", "--", remote}
	c := r.command(ctx, append(args, refspecs...)...)
	c.ExtraFiles = []*os.File{lock} // git holds the lock even if we are killed
	c.Env = append(c.Env, "GIT_ALLOW_PROTOCOL=http:https")
	c.inherit("http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH")
	settings := map[string]string{
		"fetch.unpackLimit":    "1",     // one pack, whose growth we watch
		"http.followRedirects": "false", // git would send the token on
	}
	// Git does not read the variables that give Go's own client its CAs.
	for key, name := range map[string]string{"http.sslCAInfo": "SSL_CERT_FILE", "http.sslCAPath": "SSL_CERT_DIR"} {
		if value := os.Getenv(name); value != "" {
			settings[key] = value
		}
	}
	if token != "" {
		settings["http.extraHeader"] = "Authorization: Basic " + basicAuth(token)
	}
	c.configure(r.limits.withStallLimit(settings))
	return c
}

func (l limits) withStallLimit(settings map[string]string) map[string]string {
	settings["http.lowSpeedLimit"] = "1"
	settings["http.lowSpeedTime"] = fmt.Sprint(int(l.stall.Seconds()))
	return settings
}

// runFetch runs a fetch into r's objects, and stops it at the limits on time and size.
func (r *Repo) runFetch(ctx context.Context, fetch func(context.Context) *command) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := fetch(ctx)
	_, before := r.packs()
	checkSize := func() {
		if _, now := r.packs(); now-before > r.limits.fetch {
			stop(overLimit("the fetch", r.limits.fetch))
		}
	}
	go func() {
		for tick := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-tick {
			checkSize()
		}
	}()
	err := c.Run()
	checkSize()
	return c.wrapError(cmp.Or(ctx.Err(), err))
}

func basicAuth(token string) string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}

var tokenLike = regexp.MustCompile(`[\w.+/=%-]+`)

// scrub hides the token in what a server said, even if only part of it came back.
func scrub(text, token string) string {
	if token == "" {
		return text
	}
	const hidden, piece = "[token]", 12
	forms := []string{basicAuth(token), base64.StdEncoding.EncodeToString([]byte(token)), token}
	for _, form := range forms {
		text = strings.ReplaceAll(text, form, hidden)
	}
	all := strings.Join(forms, " ")
	return tokenLike.ReplaceAllStringFunc(text, func(word string) string {
		for i := 0; i+piece <= len(word); i++ {
			if strings.Contains(all, word[i:i+piece]) {
				return hidden
			}
		}
		return word
	})
}
