package runner

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/egress"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/sandbox/limit"
	"github.com/handoff-gate/handoff/internal/secret"
)

const (
	bundlePath      = "/run/handoff/ca-bundle.pem"
	bundleVariables = "SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE PIP_CERT CURL_CA_BUNDLE GIT_SSL_CAINFO CARGO_HTTP_CAINFO"
)

// runOnline runs a command behind a proxy of its own, and lists the hosts that it was refused.
func (j *job) runOnline(ctx context.Context, workspace *sandbox.Workspace, command sandbox.Command, rules egress.Rules) (sandbox.Result, []string, error) {
	if j.options.NoSandbox {
		ran, err := workspace.Run(ctx, command)
		return ran, nil, err
	}
	dir, err := os.MkdirTemp("", limit.OwnPrefix()) // a socket's path must be short
	if err != nil {
		return sandbox.Result{}, nil, err
	}
	defer os.RemoveAll(dir)
	command.Proxy = filepath.Join(dir, "proxy")
	proxy, err := egress.Listen(command.Proxy, rules)
	if err != nil {
		return sandbox.Result{}, nil, err
	}
	defer proxy.Close()
	ran, err := workspace.Run(ctx, command)
	var refused []string
	for _, host := range proxy.Refused() {
		refused = append(refused, secret.Redact(host))
	}
	return ran, refused, err
}

// certificates shows the operator's CA bundle to a workspace that goes online.
func (j *job) certificates() map[string]string {
	// Even the system's has to be named: Node and pip bring their own.
	bundle := cmp.Or(j.mirrors().CABundle, "/etc/ssl/certs/ca-certificates.crt")
	if _, err := os.Stat(bundle); err != nil {
		return nil
	}
	return map[string]string{bundlePath: bundle}
}

// loopbackURL matches the start of a mirror's address on the server itself.
var loopbackURL = regexp.MustCompile(`//(?:localhost|127\.0\.0\.1):(\d+)`)

// setupAccess gives setup's proxy rules and environment. The sandbox has a
// loopback of its own, so a mirror on the server's is reached through the proxy too.
func (j *job) setupAccess() (egress.Rules, map[string]string) {
	rules := egress.Rules{Public: true, Trusted: slices.Concat(j.mirrors().Hosts, j.options.SetupHosts)}
	env := j.mirrorEnv(true)
	if j.options.NoSandbox {
		return rules, env
	}
	env["NO_PROXY"], env["no_proxy"] = "", ""
	if proxies := env["GOPROXY"]; proxies != "" {
		// Go never sends "localhost" or its address to a proxy, but does send the name in capitals.
		env["GOPROXY"] = loopbackURL.ReplaceAllString(proxies, "//LOCALHOST:$1")
		for _, m := range loopbackURL.FindAllStringSubmatch(proxies, -1) {
			rules.Trusted = append(rules.Trusted, "localhost:"+m[1])
		}
	}
	return rules, env
}

// mirrorEnv points package managers at the operator's mirrors. Offline it still
// matters, since they file what they download under its address.
func (j *job) mirrorEnv(online bool) map[string]string {
	if j.options.NoSandbox {
		return nil // the user's own settings apply
	}
	// By default npm waits 70 seconds before it gives up on a registry.
	env := map[string]string{"npm_config_fetch_retry_mintimeout": "500", "npm_config_fetch_retry_maxtimeout": "2000"}
	maps.Copy(env, j.mirrors().Env)
	if !online {
		delete(env, "GOPROXY")
	} else if j.certificates() != nil {
		for name := range strings.FieldsSeq(bundleVariables) {
			env[name] = bundlePath
		}
	}
	// A toolchain is fetched by a command of its own, so that setup and checks use the same one.
	env["GOTOOLCHAIN"] = "local"
	maps.DeleteFunc(env, func(name, _ string) bool {
		_, set := j.run.Sandbox.Env[name]
		return set
	})
	return env
}
