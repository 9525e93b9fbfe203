package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
		Long:  "Run the GitHub App until SIGTERM. With no credentials, it first prints a link that registers the App.\n\nEach flag is also an environment variable: --app-id is HANDOFF_APP_ID. A flag wins.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := fillFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			if err := validateLimits(settings); err != nil {
				return err
			}
			return serve(cmd.Context(), settings, cmd.ErrOrStderr())
		},
	}
	cmd.Flags().AddFlagSet(serverFlags(&settings))
	return cmd
}

// serverFlags are the settings that doctor shares.
func serverFlags(settings *config.Settings) *pflag.FlagSet {
	flags := pflag.NewFlagSet("server", pflag.ContinueOnError)
	flags.StringVar(&settings.Addr, "addr", settings.Addr, "the address to listen on")
	flags.StringVar(&settings.PublicURL, "public-url", "", "the URL at which GitHub and people reach this server")
	flags.StringVar(&settings.DataDir, "data-dir", settings.DataDir, "the folder for the database, mirrors and runs")
	flags.StringVar(&settings.DatabaseURL, "database-url", "", "a postgres:// URL, for several processes (default: SQLite in the data folder); prefer the variable")
	flags.StringVar(&settings.GitHubURL, "github-url", settings.GitHubURL, "GitHub's address, for Enterprise")
	flags.StringVar(&settings.GitHubAPIURL, "github-api-url", "", "the root of GitHub's API (default: derived from --github-url)")
	flags.Int64Var(&settings.AppID, "app-id", 0, "the GitHub App's id")
	flags.StringVar(&settings.PrivateKeyFile, "private-key-file", "", "the App's private key, a .pem file")
	flags.StringVar(&settings.WebhookSecret, "webhook-secret", "", "the App's webhook secret; prefer the variable, since other users can see flags")
	flags.StringVar(&settings.ClientID, "client-id", "", "the App's client id, for signing in to the pages")
	flags.StringVar(&settings.ClientSecret, "client-secret", "", "the App's client secret; prefer the variable")
	flags.Func("owners", "the `accounts` whose repositories are served, separated by commas (default: every installation)", appendTo(&settings.Owners))
	flags.DurationVar(&settings.SweepInterval, "sweep-interval", settings.SweepInterval, "how often to look for what lost webhooks have left undone; 0 for never")
	flags.IntVar(&settings.Runners, "runners", settings.Runners, "how many runs go on at once")
	flags.Var((*days)(&settings.Retention), "retention", "how long the logs and results of closed pull requests are kept, such as 30d or 12h")
	flags.Var((*byteSize)(&settings.DiskBudget), "disk-budget", "the space for mirrors, caches, images and, on SQLite, logs")
	flags.AddFlagSet(sandboxFlags(settings))
	flags.AddFlagSet(limitFlags(settings))
	return flags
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

// setUp serves /setup until the App is registered or ctx ends.
func setUp(ctx context.Context, settings config.Settings, listener *net.TCPListener, out io.Writer) (registered bool, err error) {
	setup, err := enroll.New(settings, listener)
	if err != nil {
		return false, err
	}
	// Nobody should register an App and only then learn that this machine cannot run checks.
	trial, err := filepath.Abs(filepath.Join(settings.DataDir, "trial"))
	if err != nil {
		return false, err
	}
	_, err = runner.New(ctx, runner.Options{Dir: trial, Caches: filepath.Join(trial, "caches"), Hide: []string{filepath.Dir(trial)}})
	if err := errors.Join(err, os.RemoveAll(trial)); err != nil {
		return false, err
	}
	fmt.Fprintf(out, "Handoff has no GitHub App yet. To register one, open this link. Keep it to yourself:\n\n  %s\n\n"+
		"If you have an App already, set HANDOFF_APP_ID, HANDOFF_PRIVATE_KEY_FILE and HANDOFF_WEBHOOK_SECRET instead.\n", setup.URL())
	if registered, err = setup.Serve(ctx); registered {
		fmt.Fprintf(out, "The App is registered, and its credentials are saved in %s. Setup is closed.\n", settings.DataDir)
	}
	return registered, err
}

// sandboxFlags are the settings that verify shares.
func sandboxFlags(settings *config.Settings) *pflag.FlagSet {
	flags := pflag.NewFlagSet("sandbox", pflag.ContinueOnError)
	flags.Func("setup-hosts", "private `hosts` that setup may reach, separated by commas", appendTo(&settings.SetupHosts))
	flags.IntVar(&settings.MaxProcesses, "max-processes", settings.MaxProcesses, "the most processes and threads that one check may have")
	flags.Var((*byteSize)(&settings.MaxDisk), "max-disk", "the most that one run may write")
	return flags
}

// limitFlags cap what a policy may ask for. verify shares them, so that it gives the server's verdict.
func limitFlags(settings *config.Settings) *pflag.FlagSet {
	flags := pflag.NewFlagSet("limits", pflag.ContinueOnError)
	flags.DurationVar(&settings.MaxTimeout, "max-timeout", settings.MaxTimeout, "the highest sandbox.timeout that a policy may set")
	flags.Var((*byteSize)(&settings.MaxMemory), "max-memory", "the highest sandbox.memory that a policy may set")
	flags.IntVar(&settings.MaxRetries, "max-retries", settings.MaxRetries, "the highest sandbox.retries that a policy may set; at least 1")
	return flags
}

// validateLimits refuses zero too: Settings reads it as "the default", which is not what a user who types 0 means.
func validateLimits(settings config.Settings) error {
	switch {
	case settings.MaxTimeout <= 0:
		return errors.New("HANDOFF_MAX_TIMEOUT must be a duration such as 60m")
	case settings.MaxMemory < 1e6: // a forgotten unit
		return errors.New("HANDOFF_MAX_MEMORY must be a size of 1MB or more, such as 32GiB")
	case settings.MaxRetries < 1:
		return errors.New("HANDOFF_MAX_RETRIES must be at least 1")
	}
	return nil
}

// appendTo reads a flag that lists names.
func appendTo(names *[]string) func(string) error {
	return func(list string) error {
		*names = append(*names, strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))...)
		return nil
	}
}

type byteSize int64

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }
func (b *byteSize) Type() string   { return "size" }

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	*b = byteSize(min(size, math.MaxInt64))
	return err
}

// days is a duration that may also be given in days.
type days time.Duration

func (d *days) String() string { return fmt.Sprint(time.Duration(*d).Hours()/24, "d") }
func (d *days) Type() string   { return "duration" }

func (d *days) Set(text string) error {
	if count, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprint(count*24, "h")
	}
	duration, err := time.ParseDuration(text)
	*d = days(duration)
	return err
}

func fillFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "HANDOFF_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && flag.Value.Set(value) != nil {
			want := "a whole number"
			switch flag.Value.Type() {
			case "duration":
				want = "a duration such as 5m"
			case "size":
				want = "a size such as 20GiB"
			}
			err = fmt.Errorf("%s must be %s", name, want)
		}
	})
	return err
}
