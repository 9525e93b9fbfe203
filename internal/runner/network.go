package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/egress"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/sandbox/limit"
	"github.com/handoff-gate/handoff/internal/secret"
)

// bundlePath is where a workspace finds the operator's certificates.
const bundlePath = "/run/handoff/ca-bundle.pem"

// faultPrefix starts a line that we add to a failed command's output, about a fault of the operator's network.
const faultPrefix = "\nhandoff: "

// runOnline runs a command behind a proxy of its own, and lists the hosts that it was refused.
func (a *activeRun) runOnline(
	ctx context.Context, workspace *sandbox.Workspace, command sandbox.Command, rules egress.Rules,
) (sandbox.Result, []string, error) {
	if a.options.NoSandbox {
		ran, err := workspace.Run(ctx, command)
		return ran, nil, err
	}
	dir, err := os.MkdirTemp("", limit.OwnPrefix()) // a socket's path must be short
	if err != nil {
		return sandbox.Result{}, nil, fmt.Errorf("make the proxy's folder: %w", err)
	}
	defer os.RemoveAll(dir)
	command.Proxy = filepath.Join(dir, "proxy")
	proxy, err := egress.Listen(command.Proxy, rules)
	if err != nil {
		return sandbox.Result{}, nil, fmt.Errorf("start the proxy: %w", err)
	}
	defer proxy.Close()
	ran, err := workspace.Run(ctx, command)
	if ran.ExitCode != 0 {
		for _, fault := range proxy.Faults() {
			ran.Output += faultPrefix + strings.ToValidUTF8(fault, "?") + "\n"
		}
	}
	var refused []string
	for _, host := range proxy.Refused() {
		refused = append(refused, secret.Redact(host))
	}
	return ran, refused, err
}

// certificates shows the operator's CA bundle to a workspace that goes online.
func (a *activeRun) certificates() map[string]string {
	// Even the system's has to be named: some package managers bring their own.
	bundle := cmp.Or(a.mirrors().CABundle, egress.SystemBundle)
	if logins := a.mirrors().Logins; logins != nil {
		bundle = a.bundleWith(logins.Authority, bundle)
	}
	if _, err := os.Stat(bundle); err != nil {
		return nil
	}
	return map[string]string{bundlePath: bundle}
}

// bundleWith returns a file of the proxy's authority, followed by another file's certificates.
func (r *Runner) bundleWith(authority []byte, others string) string {
	r.mending.Lock()
	defer r.mending.Unlock()
	rest, _ := os.ReadFile(others) // the host may have none
	want := slices.Concat(authority, rest)
	file := filepath.Join(r.options.Dir, "ca-bundle.pem")
	if have, _ := os.ReadFile(file); bytes.Equal(have, want) {
		return file
	}
	if errors.Join(os.WriteFile(file, want, 0o644), os.Chmod(file, 0o644)) != nil {
		return others // setup then says that it does not trust the registry
	}
	return file
}

// setupAccess gives setup's proxy rules and environment. The sandbox has a
// loopback of its own, so a mirror on the server's is reached through the proxy too.
func (a *activeRun) setupAccess() (egress.Rules, map[string]string) {
	rules := egress.Rules{Public: true, Trusted: slices.Concat(a.mirrors().Hosts, a.options.SetupHosts)}
	env := a.mirrorEnv(true)
	if a.options.NoSandbox {
		return rules, env
	}
	if rules.Logins = a.mirrors().Logins; rules.Logins != nil {
		env[lang.AuthorityVariable] = bundlePath
	}
	env["NO_PROXY"] = ""
	env["no_proxy"] = ""
	for _, l := range ecosystem.All {
		if l.Mirror.ForceProxy != nil {
			rules.Trusted = append(rules.Trusted, l.Mirror.ForceProxy(env)...)
		}
	}
	return rules, env
}

// mirrorEnv points package managers at the operator's mirrors. Offline it still
// matters, since they file what they download under its address.
func (a *activeRun) mirrorEnv(online bool) map[string]string {
	if a.options.NoSandbox {
		return nil // the user's own settings apply
	}
	env := ecosystem.Env(lang.WithMirrors)
	maps.Copy(env, a.mirrors().Env)
	if !online {
		for name := range ecosystem.Env(lang.Offline) {
			delete(env, name) // the sandbox's own value applies
		}
	} else if a.certificates() != nil {
		for _, name := range ecosystem.Names(lang.CertificateVariables, "SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO") {
			env[name] = bundlePath
		}
	}
	for name := range a.run.Sandbox.Env {
		delete(env, name) // the policy's value applies
	}
	return env
}
