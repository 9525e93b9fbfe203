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
func Run(ctx context.Context, out io.Writer) error {
	return stage(ctx, out, func(ctx context.Context, s *story) error { return patiently(ctx, s.tell) })
}

// Serve plays the demo and some more work, and then serves their pages on loopback until ctx ends.
func Serve(ctx context.Context, out io.Writer) error {
	err := stage(ctx, out, func(ctx context.Context, s *story) error {
		if err := patiently(ctx, s.tell); err != nil {
			return err
		}
		if err := patiently(ctx, s.fill); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return nil // interrupted while the pages were being filled
	}
	return err
}

func patiently(ctx context.Context, play func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no verdict within %s", patience))
	defer cancel()
	return play(ctx)
}

// stage runs the server and the stand-in for as long as play takes, and leaves nothing behind.
func stage(ctx context.Context, out io.Writer, play func(context.Context, *story) error) (err error) {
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
	serve, err := s.prepareServer(ctx, dir)
	if err != nil {
		return err
	}
	stopped := make(chan error, 1)
	go func() {
		stopped <- serve()
		stop(errors.New("the server stopped"))
	}()
	err = play(ctx, s)
	stop(nil)
	return errors.Join(err, <-stopped)
}

// prepareServer installs the App on the stand-in, and returns the function that serves it until ctx ends.
func (s *story) prepareServer(ctx context.Context, dir string) (func() error, error) {
	hub, settings := s.hub, config.DefaultSettings()
	settings.ClientID, settings.ClientSecret = hub.ClientID, hub.ClientSecret
	settings.DataDir, settings.PrivateKeyFile = filepath.Join(dir, "data"), filepath.Join(dir, "app.pem")
	settings.GitHubURL, settings.GitHubAPIURL = hub.URL, hub.APIURL
	settings.AppID, settings.WebhookSecret = fakehub.AppID, hub.WebhookSecret
	// Under root, checks run as another user, who must be able to reach the data folder.
	if err := errors.Join(os.Chmod(dir, 0o711), os.WriteFile(settings.PrivateKeyFile, hub.PrivateKey, 0o600)); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.url = "http://" + listener.Addr().String()
	settings.PublicURL = s.url
	server, err := app.New(ctx, settings, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	hub.SendWebhooksTo(s.url + "/webhook")
	return func() error { return server.Serve(ctx, listener) }, nil
}
