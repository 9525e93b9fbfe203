package doctor

import (
	"context"
	"slices"
	"strings"
	"time"
)

const databaseTimeout = time.Minute

func (e *checkup) checkDatabase(ctx context.Context) {
	name := "SQLite in " + e.Settings.DataDir
	fix := "Run this as the server's user, and check HANDOFF_DATA_DIR. If the file is damaged, restore a backup."
	if e.Settings.DatabaseURL != "" {
		name = "PostgreSQL"
		fix = "Check HANDOFF_DATABASE_URL, and that PostgreSQL runs and takes connections from this machine."
	}
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	switch used, err := e.ExamineDatabase(ctx, e.Settings); {
	case err != nil:
		// The driver has a line for each try, and often tries one address twice.
		lines := slices.Compact(strings.Split(err.Error(), "\n"))
		e.fail("database", name+": "+strings.Join(lines, ""), fix)
	case !used:
		e.skip("database", "no server has made its tables on "+name,
			"If one has started, run this with its HANDOFF_DATA_DIR and HANDOFF_DATABASE_URL.")
	default:
		e.pass("database", name+" answers, in a format that this version knows")
	}
}
