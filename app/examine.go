package app

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/handoff-gate/handoff/app/internal/datadir"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
)

// ExamineDatabase fails if a server could not work with the database of these settings, and reports
// whether one has ever started on it. It changes nothing, so servers may be running.
func ExamineDatabase(ctx context.Context, settings config.Settings) (used bool, err error) {
	dataDir, err := filepath.Abs(settings.DataDir)
	if err != nil {
		return false, err
	}
	if settings.DatabaseURL != "" {
		err = store.ExaminePostgres(ctx, settings.DatabaseURL)
	} else {
		err = store.ExamineSQLite(ctx, datadir.Dir(dataDir).Database())
	}
	if errors.Is(err, store.ErrUnused) {
		return false, nil
	}
	return err == nil, err
}
