package config

import (
	"cmp"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

// Limits are the most that an operator lets a policy ask for. A zero field stands for its default.
type Limits struct {
	Timeout time.Duration
	// Memory is in bytes.
	Memory  int64
	Retries int
}

// A Cap says that a policy asked for more than a limit allows, and got the limit.
type Cap struct {
	// Key is the policy's key, and Setting is the operator's setting that limits it.
	Key, Setting string
	// Asked and Limit are the two values, as text.
	Asked, Limit string
}

// Limits returns the settings that cap a policy.
func (s Settings) Limits() Limits {
	return Limits{Timeout: s.MaxTimeout, Memory: s.MaxMemory, Retries: s.MaxRetries}
}

// Apply lowers a policy's sandbox to the limits, and lists what it lowered.
// A default value is lowered without being listed, since nobody asked for it.
func (l Limits) Apply(asked Sandbox) (Sandbox, []Cap) {
	standard := DefaultSettings().Limits()
	allowed := asked
	allowed.Timeout = min(asked.Timeout, cmp.Or(l.Timeout, standard.Timeout))
	allowed.Memory = min(asked.Memory, cmp.Or(l.Memory, standard.Memory))
	allowed.Retries = min(asked.Retries, cmp.Or(l.Retries, standard.Retries))

	var caps []Cap
	note := func(key, setting string, format func(Sandbox) string) {
		if format(asked) != format(allowed) && format(asked) != format(DefaultPolicy().Sandbox) {
			caps = append(caps, Cap{Key: key, Setting: setting, Asked: format(asked), Limit: format(allowed)})
		}
	}
	note("sandbox.timeout", "HANDOFF_MAX_TIMEOUT", func(s Sandbox) string { return s.Timeout.String() })
	note("sandbox.memory", "HANDOFF_MAX_MEMORY", func(s Sandbox) string { return humanize.IBytes(uint64(s.Memory)) })
	note("sandbox.retries", "HANDOFF_MAX_RETRIES", func(s Sandbox) string { return strconv.Itoa(s.Retries) })
	return allowed, caps
}
