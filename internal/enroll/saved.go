package enroll

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/handoff-gate/handoff/config"
)

const (
	savedFolder = "credentials"
	savedFile   = "app.json"
	keyFile     = "private-key.pem"
)

// saved is what setup learned, apart from the key.
type saved struct {
	AppID         int64  `json:"app_id"`
	WebhookSecret string `json:"webhook_secret"`
	ClientID      string `json:"client_id"`
	ClientSecret  string `json:"client_secret"`
	PublicURL     string `json:"public_url"`
	GitHubURL     string `json:"github_url"`
	GitHubAPIURL  string `json:"github_api_url,omitempty"`
	PublicPages   bool   `json:"public_pages,omitempty"`
}

// Load fills the settings that are unset from what setup saved in the data folder, if anything.
// Settings that name another App get nothing.
func Load(settings config.Settings) (config.Settings, error) {
	settings, err := withSaved(settings)
	// If only an Enterprise API is set, setup and sign-in must not lead to github.com.
	api := settings.APIURL()
	if settings.GitHubURL == config.DefaultSettings().GitHubURL {
		for _, web := range []string{strings.TrimSuffix(api, "/api/v3"), strings.Replace(api, "://api.", "://", 1)} {
			if (config.Settings{GitHubURL: web}).APIURL() == api {
				settings.GitHubURL = web
			}
		}
	}
	return settings, err
}

func withSaved(settings config.Settings) (config.Settings, error) {
	if settings.DataDir == "" {
		return settings, nil
	}
	dir := filepath.Join(settings.DataDir, savedFolder)
	file := filepath.Join(dir, savedFile)
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	}
	if err != nil {
		return settings, fmt.Errorf("read the saved credentials: %w; "+
			"HANDOFF_DATA_DIR must name a folder of the user who runs the server", err)
	}
	var app saved
	// The decoder's error is left out, since it can quote a secret.
	if json.Unmarshal(text, &app) != nil || app.AppID <= 0 {
		return settings, fmt.Errorf("%s is damaged: restore it, or remove %s to register a new App", file, dir)
	}
	if settings.AppID != 0 && settings.AppID != app.AppID {
		return settings, nil
	}
	settings.AppID = app.AppID
	settings.PrivateKeyFile = cmp.Or(settings.PrivateKeyFile, filepath.Join(dir, keyFile))
	settings.WebhookSecret = cmp.Or(settings.WebhookSecret, app.WebhookSecret)
	settings.ClientID = cmp.Or(settings.ClientID, app.ClientID)
	settings.ClientSecret = cmp.Or(settings.ClientSecret, app.ClientSecret)
	settings.PublicURL = cmp.Or(settings.PublicURL, app.PublicURL)
	if settings.PublicPages == nil && app.PublicPages {
		settings.PublicPages = new(true)
	}
	// An App exists on one GitHub only, so the default must not take its credentials to another.
	if settings.GitHubURL == config.DefaultSettings().GitHubURL {
		settings.GitHubURL = cmp.Or(app.GitHubURL, settings.GitHubURL)
	}
	if settings.GitHubURL == app.GitHubURL {
		settings.GitHubAPIURL = cmp.Or(settings.GitHubAPIURL, app.GitHubAPIURL)
	}
	return settings, nil
}

// checkSave fails if save would, since GitHub hands out an App's credentials only once.
func checkSave(dataDir string) error {
	dir := filepath.Join(dataDir, savedFolder)
	if err := os.Remove(dir); errors.Is(err, fs.ErrExist) { // removes the folder only if it is empty
		return fmt.Errorf("%s has no %s: restore it, or remove the folder to register a new App", dir, savedFile)
	}
	draft, err := writeDraft(dataDir, saved{}, "trial")
	if err != nil {
		return fmt.Errorf("write to the data folder: %w; set HANDOFF_DATA_DIR to a writable folder", err)
	}
	return os.RemoveAll(draft)
}

// save makes both files appear at once, or neither.
func save(dataDir string, app saved, key string) error {
	draft, err := writeDraft(dataDir, app, key)
	if err != nil {
		return err
	}
	if err := os.Rename(draft, filepath.Join(dataDir, savedFolder)); err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	if folder, err := os.Open(dataDir); err == nil {
		_ = errors.Join(folder.Sync(), folder.Close()) // not every file system syncs a folder
	}
	return nil
}

func writeDraft(dataDir string, app saved, key string) (string, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(dataDir, "."+savedFolder+"-")
	if err != nil {
		return "", err
	}
	text, _ := json.MarshalIndent(app, "", "  ") // plain values always encode
	if err := errors.Join(
		writePrivate(filepath.Join(draft, savedFile), string(text)+"\n"),
		writePrivate(filepath.Join(draft, keyFile), key),
	); err != nil {
		return "", errors.Join(err, os.RemoveAll(draft))
	}
	return draft, nil
}

func writePrivate(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close())
}
