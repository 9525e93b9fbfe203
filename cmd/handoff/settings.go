package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/handoff-gate/handoff/config"
)

// addSettings adds the flags of some settings to a command. Before the command
// runs, each of them that was not given is read from its environment variable.
func addSettings(cmd *cobra.Command, settings *config.Settings, flags *pflag.FlagSet) {
	cmd.Flags().AddFlagSet(flags)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if err := fillFromEnvironment(flags); err != nil {
			return err
		}
		return cmp.Or(validateLimits(*settings), settings.ValidateSandbox())
	}
}

// serverFlags are the settings of serve, worker and doctor.
func serverFlags(s *config.Settings) *pflag.FlagSet {
	flags := limitFlags(s)
	flags.StringVar(&s.Addr, "addr", s.Addr, "the address to listen on")
	flags.StringVar(&s.PublicURL, "public-url", "", "the URL at which GitHub and people reach this server")
	flags.StringVar(&s.GitHubURL, "github-url", s.GitHubURL, "GitHub's address; set it for GitHub Enterprise")
	flags.StringVar(&s.GitHubAPIURL, "github-api-url", "", "GitHub's API address (default: derived from --github-url)")
	flags.Int64Var(&s.AppID, "app-id", 0, "the GitHub App's id")
	flags.StringVar(&s.PrivateKeyFile, "private-key-file", "", "the App's private key, a .pem file")
	flags.StringVar(&s.WebhookSecret, "webhook-secret", "", "the App's webhook secret"+preferVariable)
	flags.StringVar(&s.ClientID, "client-id", "", "the App's client id, for signing in to the pages")
	flags.StringVar(&s.ClientSecret, "client-secret", "", "the App's client secret"+preferVariable)
	flags.VarPF(optionalBool{&s.PublicPages}, "public-pages", "",
		"open the pages and logs of public repositories to everyone, with no sign-in").NoOptDefVal = "true"
	flags.Func("owners", "serve only these `accounts`, separated by commas (default: all)", appendTo(&s.Owners))
	flags.DurationVar(&s.SweepInterval, "sweep-interval", s.SweepInterval,
		"how often to check GitHub for changes whose webhooks were lost; 0 means never")
	flags.IntVar(&s.Runners, "runners", s.Runners, "how many checks can run at the same time")
	flags.Var((*days)(&s.Retention), "retention",
		"how long to keep the logs and results of closed pull requests, such as 30d or 12h")
	flags.Var((*byteSize)(&s.DiskBudget), "disk-budget",
		"the disk space for git mirrors, caches and images, and with SQLite also for logs")
	flags.AddFlagSet(storageFlags(s))
	flags.AddFlagSet(sandboxFlags(s))
	return flags
}

const preferVariable = "; prefer the environment variable, because other users can see flags"

// storageFlags say where the server's data is.
func storageFlags(s *config.Settings) *pflag.FlagSet {
	flags := pflag.NewFlagSet("storage", pflag.ContinueOnError)
	flags.StringVar(&s.DataDir, "data-dir", s.DataDir, "the folder for the database, git mirrors and runs")
	flags.StringVar(&s.DatabaseURL, "database-url", "",
		"a postgres:// URL (default: SQLite in the data folder)"+preferVariable)
	return flags
}

// sandboxFlags are the settings of every command that runs checks.
func sandboxFlags(s *config.Settings) *pflag.FlagSet {
	flags := pflag.NewFlagSet("sandbox", pflag.ContinueOnError)
	flags.Func("setup-hosts", "private `hosts` that setup may reach, separated by commas", appendTo(&s.SetupHosts))
	flags.IntVar(&s.MaxProcesses, "max-processes", s.MaxProcesses, "the limit on one check's processes and threads")
	flags.Var((*byteSize)(&s.MaxDisk), "max-disk", "the limit on what one run writes to disk")
	return flags
}

// limitFlags cap what a policy may ask for. verify has them too, so that it gives the server's verdict.
func limitFlags(s *config.Settings) *pflag.FlagSet {
	flags := pflag.NewFlagSet("limits", pflag.ContinueOnError)
	flags.DurationVar(&s.MaxTimeout, "max-timeout", s.MaxTimeout, "the limit on a policy's sandbox.timeout")
	flags.Var((*byteSize)(&s.MaxMemory), "max-memory", "the limit on a policy's sandbox.memory")
	flags.IntVar(&s.MaxRetries, "max-retries", s.MaxRetries, "the limit on a policy's sandbox.retries; at least 1")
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

func fillFromEnvironment(flags *pflag.FlagSet) (err error) {
	expected := map[string]string{
		"duration": "a duration such as 5m",
		"size":     "a size such as 20GiB",
		"bool":     "true or false",
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "HANDOFF_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		// A shell keeps the line ends of a file from Windows, and a mounted secret often has one.
		value := strings.TrimRight(os.Getenv(name), "\r\n")
		if value == "" || flag.Changed {
			return
		}
		if flag.Value.Set(value) != nil {
			err = fmt.Errorf("%s must be %s", name, cmp.Or(expected[flag.Value.Type()], "a whole number"))
		}
	})
	return err
}

// appendTo reads a flag that lists names.
func appendTo(names *[]string) func(string) error {
	return func(list string) error {
		*names = append(*names, strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))...)
		return nil
	}
}

// An optionalBool stays nil unless it is given, so that "false" can override a saved "true".
type optionalBool struct{ value **bool }

func (b optionalBool) String() string { return strconv.FormatBool(*b.value != nil && **b.value) }
func (b optionalBool) Type() string   { return "bool" }

func (b optionalBool) Set(text string) error {
	value, err := strconv.ParseBool(text)
	if err != nil {
		return errors.New("give true or false")
	}
	*b.value = &value
	return nil
}

type byteSize int64

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }
func (b *byteSize) Type() string   { return "size" }

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil {
		return errors.New("give a size such as 20GiB")
	}
	*b = byteSize(min(size, math.MaxInt64))
	return nil
}

// days is a duration that may also be given in days.
type days time.Duration

func (d *days) String() string { return fmt.Sprint(time.Duration(*d).Hours()/24, "d") }
func (d *days) Type() string   { return "duration" }

func (d *days) Set(text string) error {
	number, inDays := strings.CutSuffix(text, "d")
	if count, err := strconv.ParseUint(number, 10, 16); inDays && err == nil {
		text = fmt.Sprint(count*24, "h")
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		return errors.New("give a duration such as 30d or 12h")
	}
	*d = days(duration)
	return nil
}
