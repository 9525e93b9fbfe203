package app

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/handoff-gate/handoff/app/internal/datadir"
	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/enroll"
)

const backupFormat = 1

// A backup is gzip, whose checksum shows damage. It holds this as JSON, and then the store's dump.
type backupHeader struct {
	Format      int                 `json:"handoff_backup"`
	Credentials *enroll.Credentials `json:"credentials,omitempty"`
}

var errNoBackup = errors.New("it is not a backup made by handoff backup")

// Backup writes the database and the saved credentials to a file that only its
// owner can read. The file appears whole or not at all. Servers may be running.
func Backup(ctx context.Context, settings config.Settings, path string) error {
	if err := writeBackup(ctx, settings, path); err != nil {
		return fmt.Errorf("back up to %s: %w", path, err)
	}
	return nil
}

func writeBackup(ctx context.Context, settings config.Settings, path string) (err error) {
	if settings.DataDir, err = filepath.Abs(settings.DataDir); err != nil {
		return err
	}
	if !mayReplace(path) {
		return errors.New("it exists, and is not an earlier backup: name a new file")
	}
	credentials, err := enroll.Saved(settings.DataDir)
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".handoff-backup-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	zipped := gzip.NewWriter(partial)
	out := json.NewEncoder(zipped)
	if err := out.Encode(backupHeader{backupFormat, credentials}); err != nil {
		return err
	}
	if settings.DatabaseURL != "" {
		err = store.DumpPostgres(ctx, settings.DatabaseURL, out)
	} else {
		err = store.DumpSQLite(ctx, datadir.Dir(settings.DataDir).Database(), out)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(zipped.Close(), partial.Sync()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// mayReplace reports whether the path is free, an empty file or an earlier backup.
func mayReplace(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return true // if it cannot be written either, that error follows
	}
	if !info.Mode().IsRegular() {
		return false
	}
	if info.Size() == 0 {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, _, err = readHeader(file)
	return err == nil
}

func readHeader(file io.Reader) (header backupHeader, rest *json.Decoder, err error) {
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return header, nil, errNoBackup
	}
	rest = json.NewDecoder(unzipped)
	if rest.Decode(&header) != nil || header.Format < 1 {
		return header, nil, errNoBackup
	}
	return header, rest, nil
}

// Restore fills an empty database, of either kind, from a backup.
// The next server evaluates every open pull request again.
func Restore(ctx context.Context, settings config.Settings, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := restore(ctx, settings, file); err != nil {
		return fmt.Errorf("restore %s: %w", path, err)
	}
	return nil
}

func restore(ctx context.Context, settings config.Settings, file *os.File) (err error) {
	// The whole file is checked before anything is touched.
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return errNoBackup
	}
	if _, err := io.Copy(io.Discard, unzipped); err != nil {
		return fmt.Errorf("it is damaged or cut short: %w", err)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	header, dump, err := readHeader(file)
	if err != nil {
		return err
	}
	if header.Format > backupFormat {
		return fmt.Errorf("it has format %d, and this version knows only up to %d: upgrade handoff",
			header.Format, backupFormat)
	}
	if settings.DataDir, err = filepath.Abs(settings.DataDir); err != nil {
		return err
	}
	slot, err := datadir.Dir(settings.DataDir).TakeSlot(false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, slot.Release()) }()
	db, err := openDatabase(ctx, settings)
	if err != nil {
		return err
	}
	err = db.Load(ctx, dump, func(tx *store.Tx) error {
		if err := queue.Resume(ctx, db, tx); err != nil {
			return err
		}
		return enroll.Restore(settings.DataDir, header.Credentials)
	})
	return errors.Join(err, db.Close())
}
