package fakehub

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const hourlyQuota = 15_000

// A RateLimit refuses an installation's requests for a time.
type RateLimit struct {
	// Secondary names the time in Retry-After; otherwise the quota is spent until it resets.
	Secondary bool
	For       time.Duration
}

// Limit starts a rate limit.
func (in *Installation) Limit(limit RateLimit) {
	defer in.hub.lockToWrite()()
	in.limit = limit
	in.limitEnds = time.Now().Add(limit.For)
}

// Spent counts the installation's requests that cost quota: all but those answered with 304.
func (in *Installation) Spent() int {
	defer in.hub.lockToRead()()
	return in.spent
}

// refuseOverLimit gives the answer to a request during a rate limit.
func refuseOverLimit(c *call) (answer reply, refused bool) {
	if c.token == nil || time.Now().After(c.token.installation.limitEnds) {
		return reply{}, false
	}
	in := c.token.installation
	if in.limit.Secondary {
		c.header.Set("Retry-After", strconv.Itoa(int(time.Until(in.limitEnds).Seconds())+1))
		return refuse(http.StatusForbidden, "You have exceeded a secondary rate limit"), true
	}
	showQuota(c, 0, in.limitEnds.Add(time.Second))
	return refuse(http.StatusTooManyRequests, "API rate limit exceeded"), true
}

// chargeQuota answers a conditional request for what has not changed with 304, and charges for any other.
func chargeQuota(c *call, record *Request) {
	if c.Method == http.MethodGet && record.Status == http.StatusOK {
		// As on GitHub, an ETag holds only for the token that got it.
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append([]byte(c.Header.Get("Authorization")), record.Reply...)))
		c.header.Set("ETag", etag)
		if c.Header.Get("If-None-Match") == etag {
			record.Status = http.StatusNotModified
			record.Reply = nil
		}
	}
	if c.token == nil {
		return
	}
	in := c.token.installation
	if record.Status != http.StatusNotModified {
		in.spent++
	}
	// The quota runs out only when a test calls Limit.
	showQuota(c, max(hourlyQuota-in.spent, hourlyQuota/2), in.hub.started.Add(time.Hour))
}

func showQuota(c *call, remaining int, reset time.Time) {
	c.header.Set("X-Ratelimit-Limit", strconv.Itoa(hourlyQuota))
	c.header.Set("X-Ratelimit-Remaining", strconv.Itoa(remaining))
	c.header.Set("X-Ratelimit-Reset", strconv.FormatInt(reset.Unix(), 10))
}
