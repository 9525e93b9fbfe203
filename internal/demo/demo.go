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
	"github.com/handoff-gate/handoff/internal/testbed"
)

// patience turns a hang into an error; the demo takes a few seconds.
const patience = 2 * time.Minute

// Run plays the demo on out. It fails if an outcome is not the expected one.
func Run(ctx context.Context, out io.Writer) error {
	ctx, cancel := withPatience(ctx)
	defer cancel()
	return withServer(ctx, out, func(ctx context.Context, s *story) error { return s.tell(ctx) })
}

// Serve plays the demo and some more work, and then serves their pages on loopback until ctx ends.
func Serve(ctx context.Context, out io.Writer) error {
	err := withServer(ctx, out, func(ctx context.Context, s *story) error {
		playing, cancel := withPatience(ctx)
		defer cancel()
		if err := s.tell(playing); err != nil {
			return err
		}
		if err := s.fillPages(playing); err != nil {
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

func withPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience, fmt.Errorf("no verdict within %s", patience))
}

// withServer runs the server and the stand-in for as long as play takes, and leaves nothing behind.
func withServer(ctx context.Context, out io.Writer, play func(context.Context, *story) error) (err error) {
	dir, err := os.MkdirTemp("", "handoff-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	bed, err := testbed.New("", dir)
	if err != nil {
		return err
	}
	defer bed.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	s := newStory(bed.Hub, out, "http://"+listener.Addr().String())

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	server, err := app.New(ctx, settingsFor(bed, s.url), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	bed.Hub.SendWebhooksTo(s.url + "/webhook")
	stopped := make(chan error, 1)
	go func() {
		stopped <- server.Serve(ctx, listener)
		stop(errors.New("the server stopped"))
	}()
	err = play(ctx, s)
	stop(nil)
	return errors.Join(err, <-stopped)
}

func settingsFor(bed *testbed.Bed, url string) config.Settings {
	settings := config.DefaultSettings()
	settings.PublicURL = url
	settings.DataDir = filepath.Join(bed.Dir, "data")
	settings.GitHubURL = bed.Hub.URL
	settings.AppID = fakehub.AppID
	settings.PrivateKeyFile = bed.KeyFile()
	settings.WebhookSecret = bed.Hub.WebhookSecret
	settings.ClientID = bed.Hub.ClientID
	settings.ClientSecret = bed.Hub.ClientSecret
	return settings
}
