package config

import (
	"cmp"
	"fmt"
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
	limits := DefaultSettings().Limits()
	allowed := asked
	allowed.Timeout = min(asked.Timeout, cmp.Or(l.Timeout, limits.Timeout))
	allowed.Memory = min(asked.Memory, cmp.Or(l.Memory, limits.Memory))
	allowed.Retries = min(asked.Retries, cmp.Or(l.Retries, limits.Retries))

	defaults := DefaultPolicy().Sandbox
	var caps []Cap
	add := func(key, setting string, asked, limit any) {
		caps = append(caps, Cap{Key: key, Setting: setting, Asked: fmt.Sprint(asked), Limit: fmt.Sprint(limit)})
	}
	if asked.Timeout != allowed.Timeout && asked.Timeout != defaults.Timeout {
		add("sandbox.timeout", "HANDOFF_MAX_TIMEOUT", asked.Timeout, allowed.Timeout)
	}
	if asked.Memory != allowed.Memory && asked.Memory != defaults.Memory {
		size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
		add("sandbox.memory", "HANDOFF_MAX_MEMORY", size(asked.Memory), size(allowed.Memory))
	}
	if asked.Retries != allowed.Retries && asked.Retries != defaults.Retries {
		add("sandbox.retries", "HANDOFF_MAX_RETRIES", asked.Retries, allowed.Retries)
	}
	return allowed, caps
}
