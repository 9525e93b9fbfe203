package github

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"
)

func TestLimiter(t *testing.T) {
	// GitHub's clock is a day behind ours.
	theirs := time.Now().Add(-24 * time.Hour)
	spent := map[string]string{"X-Ratelimit-Remaining": "0", "X-Ratelimit-Reset": strconv.FormatInt(theirs.Add(20*time.Minute).Unix(), 10)}
	for name, c := range map[string]struct {
		status   int
		header   map[string]string
		body     string
		answered bool
		pause    time.Duration
	}{
		"primary":                {status: 403, header: spent, pause: 20 * time.Minute},
		"primary as 429":         {status: 429, header: spent, pause: 20 * time.Minute},
		"the last of the quota":  {status: 200, header: spent, answered: true, pause: 20 * time.Minute},
		"secondary with a time":  {status: 403, header: map[string]string{"Retry-After": "300"}, pause: 5 * time.Minute},
		"secondary in words":     {status: 403, body: "You have exceeded a secondary rate limit", pause: time.Minute},
		"a bare 429":             {status: 429, pause: time.Minute},
		"an absurd time":         {status: 429, header: map[string]string{"Retry-After": "999999"}, pause: longestPause},
		"a permission is absent": {status: 403, body: "Resource not accessible by integration", answered: true},
	} {
		t.Run(name, func(t *testing.T) {
			requests := make(chan struct{}, 2)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests <- struct{}{}
				w.Header().Set("Date", theirs.UTC().Format(http.TimeFormat))
				for name, value := range c.header {
					w.Header().Set(name, value)
				}
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}))
			defer server.Close()
			l := &limiter{next: http.DefaultTransport}
			get := func() (body string, answered bool) {
				response, err := (&http.Client{Transport: l}).Get(server.URL)
				if err != nil {
					return "", false
				}
				defer response.Body.Close()
				read, _ := io.ReadAll(response.Body)
				return string(read), true
			}
			before := time.Now()
			if body, answered := get(); answered != c.answered || answered && body != c.body {
				t.Errorf("answered %v with %q", answered, body)
			}
			if until := l.current().PausedUntil; c.pause > 0 && (until.Before(before.Add(c.pause)) || until.After(time.Now().Add(c.pause))) {
				t.Errorf("paused for %s, want %s", until.Sub(before), c.pause)
			}
			if get(); (len(requests) == 1) != (c.pause > 0) {
				t.Errorf("%d requests were sent", len(requests))
			}
		})
	}
}
