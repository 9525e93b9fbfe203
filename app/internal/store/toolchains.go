package store

import (
	"context"
	"strings"
	"time"
)

// toolchainsTask starts the name of the task that announces one set of toolchains.
const toolchainsTask = "toolchains "

// AnnounceToolchains says that a process runs checks with these toolchains.
func (t Tasks) AnnounceToolchains(ctx context.Context, toolchains string) error {
	return t.SaveProgress(ctx, toolchainsTask+toolchains, time.Now())
}

// LatestToolchains returns those that were last announced, or "" if none were.
func (t Tasks) LatestToolchains(ctx context.Context) (string, error) {
	name, err := get(ctx, t.conn, "read the workers' toolchains", column[string],
		`SELECT name FROM chores WHERE name LIKE $1 ORDER BY at_ms DESC LIMIT 1`, toolchainsTask+"%")
	return strings.TrimPrefix(name, toolchainsTask), IgnoreNotFound(err)
}
