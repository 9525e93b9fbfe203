package github

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// shortestPause is what GitHub asks for after a secondary limit that names no time. It doubles with each in a row.
	shortestPause = time.Minute
	// longestPause bounds what a header can ask: no limit of GitHub's lasts longer.
	longestPause    = time.Hour + time.Minute
	maxRefusalBytes = 64 << 10
)

// A Quota is what GitHub last said of an installation's primary limit, and how long it wants no request.
type Quota struct {
	// Limit is 0 if GitHub has not said.
	Limit, Remaining      int
	ResetsAt, PausedUntil time.Time
}

// A limiter sends one installation's requests. While a rate limit lasts it fails them at once, so that no worker waits.
type limiter struct {
	next http.RoundTripper

	mu      sync.Mutex
	quota   Quota
	strikes int
}

func (l *limiter) current() Quota {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.quota
}

func (l *limiter) RoundTrip(request *http.Request) (*http.Response, error) {
	if until := l.current().PausedUntil; time.Now().Before(until) {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, limited(until)
	}
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	refused := isRateLimit(response)
	until := l.learn(response, refused, time.Now())
	if refused {
		_ = response.Body.Close()
		return nil, limited(until)
	}
	return response, nil
}

func limited(until time.Time) error {
	return fmt.Errorf("GitHub's rate limit lasts until %s", until.UTC().Format(time.TimeOnly+" MST"))
}

// isRateLimit tells a limit from a missing permission, which is a 403 too.
func isRateLimit(response *http.Response) bool {
	if response.StatusCode != http.StatusForbidden {
		return response.StatusCode == http.StatusTooManyRequests
	}
	if response.Header.Get("Retry-After") != "" || response.Header.Get("X-Ratelimit-Remaining") == "0" {
		return true
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // a cut one is only a worse message
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	said := strings.ToLower(string(body))
	return strings.Contains(said, "rate limit") || strings.Contains(said, "abuse")
}

// learn waits for Retry-After; else for the reset, if nothing remains; else for a minute or more.
func (l *limiter) learn(response *http.Response, refused bool, now time.Time) (until time.Time) {
	number := func(name string) (int, bool) {
		n, err := strconv.Atoi(response.Header.Get(name))
		return n, err == nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	remaining, counted := number("X-Ratelimit-Remaining")
	reset, resets := number("X-Ratelimit-Reset")
	counted = counted && resets
	if counted {
		// By GitHub's clock, which may differ from ours.
		theirs, err := http.ParseTime(response.Header.Get("Date"))
		if err != nil {
			theirs = now
		}
		l.quota.Limit, _ = number("X-Ratelimit-Limit")
		l.quota.Remaining = remaining
		l.quota.ResetsAt = now.Add(time.Unix(int64(reset), 0).Sub(theirs))
	}
	var pause time.Duration
	switch seconds, named := number("Retry-After"); {
	case refused && named:
		pause = time.Duration(max(seconds, 1)) * time.Second
	case counted && remaining == 0:
		pause = max(l.quota.ResetsAt.Sub(now), time.Second)
	case refused && now.Before(l.quota.PausedUntil):
		// It was sent before we heard of the limit.
	case refused:
		pause = shortestPause << min(l.strikes, 6)
		l.strikes++
	case now.After(l.quota.PausedUntil):
		l.strikes = 0
	}
	until = now.Add(min(pause, longestPause))
	if pause > 0 && until.After(l.quota.PausedUntil) {
		l.quota.PausedUntil = until
	}
	return l.quota.PausedUntil
}

// limiter is an installation's or, for 0, that of the App's own requests.
func (a *App) limiter(installation int64) *limiter {
	found, _ := a.limiters.LoadOrStore(installation, &limiter{next: a.network})
	return found.(*limiter)
}

// Quota returns what is known of an installation's limits.
func (a *App) Quota(installation int64) Quota { return a.limiter(installation).current() }

// PausedUntil says when a rate limit that the installation has hit ends.
func (a *App) PausedUntil(installation int64) time.Time { return a.Quota(installation).PausedUntil }

// Quotas lists what is known of each installation's limits. The App's own are under 0.
func (a *App) Quotas() map[int64]Quota {
	quotas := map[int64]Quota{}
	for installation, l := range a.limiters.Range {
		quotas[installation.(int64)] = l.(*limiter).current()
	}
	return quotas
}
