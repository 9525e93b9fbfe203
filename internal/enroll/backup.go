package enroll

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Credentials are all that setup saved, for a backup.
type Credentials struct {
	App saved  `json:"app"`
	Key string `json:"private_key"`
}

// Saved returns nil if setup has saved nothing.
func Saved(dataDir string) (*Credentials, error) {
	dir := filepath.Join(dataDir, savedFolder)
	text, err := os.ReadFile(filepath.Join(dir, savedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	key, keyErr := os.ReadFile(filepath.Join(dir, keyFile))
	if errors.Is(keyErr, fs.ErrNotExist) {
		keyErr = nil // HANDOFF_PRIVATE_KEY_FILE may have taken its place
	}
	if err := errors.Join(err, keyErr); err != nil {
		return nil, fmt.Errorf("read the saved credentials: %w", err)
	}
	credentials := &Credentials{Key: string(key)}
	if json.Unmarshal(text, &credentials.App) != nil {
		return nil, fmt.Errorf("%s is damaged", filepath.Join(dir, savedFile))
	}
	return credentials, nil
}

// Restore saves credentials, which may be nil. It never replaces others.
func Restore(dataDir string, credentials *Credentials) error {
	present, err := Saved(dataDir)
	switch {
	case err != nil || credentials == nil:
		return err
	case present == nil:
		return save(dataDir, credentials.App, credentials.Key)
	case *present != *credentials:
		dir := filepath.Join(dataDir, savedFolder)
		return fmt.Errorf("%s holds other credentials: restore into a new data folder", dir)
	}
	return nil
}
