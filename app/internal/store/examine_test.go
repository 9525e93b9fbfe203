package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExamineSQLite(t *testing.T) {
	ctx := t.Context()
	path := filepath.Join(t.TempDir(), "handoff.db")
	if err := ExamineSQLite(ctx, path); !errors.Is(err, ErrUnused) {
		t.Errorf("no file gives %v", err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the file was created")
	}
	db, err := OpenSQLite(ctx, path)
	if err != nil {
		t.Fatal(err)
	}
	if err := ExamineSQLite(ctx, path); err != nil {
		t.Errorf("a database in use gives %v", err)
	}
	const upgrade = `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`
	if err := errors.Join(db.exec(ctx, "upgrade", upgrade), db.Close()); err != nil {
		t.Fatal(err)
	}
	if err := ExamineSQLite(ctx, path); err == nil || !strings.Contains(err.Error(), "upgrade handoff") {
		t.Errorf("a newer format gives %v", err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	clear(content[len(content)/2:])
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := ExamineSQLite(ctx, path); err == nil || strings.Contains(err.Error(), "upgrade handoff") {
		t.Errorf("zeroed pages give %v", err)
	}
}
