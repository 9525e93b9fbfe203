package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/app"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/enroll"
	"github.com/handoff-gate/handoff/internal/runner"
)

func serveCommand() *cobra.Command {
	settings := config.DefaultSettings()
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: `Run the GitHub App until it is stopped. If it has no credentials yet, it first
prints a link at which you can register the App.

Each flag can also be set by an environment variable: --app-id is HANDOFF_APP_ID.
If both are set, the flag is used.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return serve(cmd.Context(), settings, cmd.ErrOrStderr())
		},
	}
	addSettings(cmd, &settings, serverFlags(&settings))
	return cmd
}

func serve(ctx context.Context, settings config.Settings, out io.Writer) error {
	settings, err := enroll.Load(settings)
	if err != nil {
		return err
	}
	if err := settings.Validate(); err != nil && !enroll.Needed(settings) {
		return err
	}
	listener, err := net.Listen("tcp", settings.Addr)
	if err != nil {
		return fmt.Errorf("%w; set HANDOFF_ADDR to a free address, such as :8080", err)
	}
	defer listener.Close()
	if enroll.Needed(settings) {
		if registered, err := setUp(ctx, settings, listener.(*net.TCPListener), out); err != nil || !registered {
			return err
		}
		if settings, err = enroll.Load(settings); err != nil {
			return err
		}
	}
	server, err := app.New(ctx, settings, slog.New(slog.NewTextHandler(out, nil)))
	if err != nil {
		return err
	}
	return server.Serve(ctx, listener)
}

// setUp serves /setup until the App is registered or ctx ends. It reports whether the App is registered.
func setUp(ctx context.Context, settings config.Settings, listener *net.TCPListener, out io.Writer) (bool, error) {
	setup, err := enroll.New(settings, listener)
	if err != nil {
		return false, err
	}
	// Nobody should register an App and only then learn that this machine cannot run checks.
	if settings.Runners > 0 {
		if err := checkSandbox(ctx, settings.DataDir); err != nil {
			return false, err
		}
	}
	fmt.Fprintf(out, setupMessage, setup.URL())
	registered, err := setup.Serve(ctx)
	if registered {
		fmt.Fprintf(out, "The App is registered, and its credentials are saved in %s. Setup is closed.\n",
			settings.DataDir)
	} else {
		fmt.Fprint(out, setup.Abandoned())
	}
	return registered, err
}

const setupMessage = `Handoff has no GitHub App yet. To register one, open this link. Do not share it:

  %s

If you have an App already, set HANDOFF_APP_ID, HANDOFF_PRIVATE_KEY_FILE and HANDOFF_WEBHOOK_SECRET instead.
`

// checkSandbox makes a runner in a temporary folder, which fails if the sandbox does not work.
func checkSandbox(ctx context.Context, dataDir string) error {
	dataDir, err := filepath.Abs(dataDir)
	if err != nil {
		return err
	}
	dir := filepath.Join(dataDir, "trial")
	_, err = runner.New(ctx, runner.Options{Dir: dir, Caches: filepath.Join(dir, "caches"), Hide: []string{dataDir}})
	return errors.Join(err, os.RemoveAll(dir))
}
