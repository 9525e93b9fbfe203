// Package demo runs the real server against the GitHub stand-in, and tells what happens.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/handoff-gate/handoff/app"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
)

// patience turns a hang into an error; the demo takes a few seconds.
const patience = 2 * time.Minute

// Run plays the demo on out. It fails if an outcome is not the expected one.
func Run(ctx context.Context, out io.Writer) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no verdict within %s", patience))
	defer cancel()
	dir, err := os.MkdirTemp("", "handoff-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	hub, err := fakehub.Start(dir)
	if err != nil {
		return err
	}
	defer hub.Close()
	s, err := newStory(hub, out)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	serve, err := prepareServer(ctx, hub, dir)
	if err != nil {
		return err
	}
	stopped := make(chan error, 1)
	go func() {
		stopped <- serve()
		stop(errors.New("the server stopped"))
	}()
	err = s.tell(ctx)
	stop(nil)
	return errors.Join(err, <-stopped)
}

// prepareServer installs the App on hub, and returns the function that serves it until ctx ends.
func prepareServer(ctx context.Context, hub *fakehub.Hub, dir string) (func() error, error) {
	settings := config.DefaultSettings()
	settings.DataDir, settings.PrivateKeyFile = filepath.Join(dir, "data"), filepath.Join(dir, "app.pem")
	settings.GitHubURL, settings.GitHubAPIURL = hub.URL, hub.APIURL
	settings.AppID, settings.WebhookSecret = fakehub.AppID, hub.WebhookSecret
	// Under root, checks run as another user, who must be able to reach the data folder.
	if err := errors.Join(os.Chmod(dir, 0o711), os.WriteFile(settings.PrivateKeyFile, hub.PrivateKey, 0o600)); err != nil {
		return nil, err
	}
	server, err := app.New(ctx, settings, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	hub.SendWebhooksTo("http://" + listener.Addr().String() + "/webhook")
	return func() error { return server.Serve(ctx, listener) }, nil
}
