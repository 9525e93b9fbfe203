package doctor

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"github.com/handoff-gate/handoff/internal/fingerprint"
	"github.com/handoff-gate/handoff/internal/github"
)

// A serverState is what the running server has shown.
type serverState struct {
	// address is where it answered. It is empty if it did not.
	address     string
	takesSecret bool
	// otherSettings names the variables in which it differs from this command.
	otherSettings []string
}

func (e *checkup) checkServer(ctx context.Context) {
	if e.Settings.WebhookSecret == "" {
		e.skip("server", "finding it needs the server's settings, and HANDOFF_WEBHOOK_SECRET is not set")
		return
	}
	if _, _, err := net.SplitHostPort(e.Settings.Addr); err != nil {
		e.fail("server", "it cannot listen on HANDOFF_ADDR: "+err.Error(), "Set it to an address such as :8080.")
		return
	}
	if e.findServer(ctx) {
		e.checkReadiness(ctx)
		e.compareSettings(ctx)
	}
}

// findServer tries the public address first, because that also tests the proxy.
func (e *checkup) findServer(ctx context.Context) bool {
	const startIt = "Start it with `handoff serve` or `systemctl start handoff`, and read its log."
	const findIt = "If it runs, give this command its HANDOFF_PUBLIC_URL and HANDOFF_ADDR."
	var publicErr error
	if public := strings.TrimRight(e.Settings.PublicURL, "/"); public != "" {
		if publicErr = e.ping(ctx, public); publicErr == nil {
			return true
		}
	}
	localErr := e.ping(ctx, e.localURL())
	switch {
	case localErr != nil && publicErr != nil && localErr.Error() != publicErr.Error():
		e.fail("server", fmt.Sprintf("no working server was found: %v; %v", publicErr, localErr), startIt, findIt)
	case localErr != nil:
		e.fail("server", "no working server was found: "+localErr.Error(), startIt, findIt)
	case publicErr != nil && isBrokenForAll(publicErr):
		e.fail("server", "it runs, but HANDOFF_PUBLIC_URL does not lead to it: "+publicErr.Error(),
			"Correct HANDOFF_PUBLIC_URL, or the proxy that should pass it on to "+e.localURL())
	case publicErr != nil:
		e.warn("server", "it runs, but this machine does not reach it at HANDOFF_PUBLIC_URL: "+publicErr.Error(),
			"Open that address from another network. If it fails there too, check its DNS record and the firewall.")
	}
	return localErr == nil
}

// isBrokenForAll is false for what may stop only this machine: its DNS, a firewall, or a proxy that admits only GitHub.
func isBrokenForAll(err error) bool {
	if wrong, ok := errors.AsType[wrongAnswer](err); ok {
		return wrong.status != http.StatusUnauthorized && wrong.status != http.StatusForbidden
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	return badCertificate || errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, syscall.ECONNREFUSED)
}

// localURL is where a server with these settings listens on this machine.
func (e *checkup) localURL() string {
	host, port, _ := net.SplitHostPort(e.Settings.Addr)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// ping sends a signed event that the server does not store. If a server answers, it is remembered.
func (e *checkup) ping(ctx context.Context, address string) error {
	body := []byte(`{"zen": "Sent by handoff doctor."}`)
	mac := hmac.New(sha256.New, []byte(e.Settings.WebhookSecret))
	mac.Write(body)
	status, text, err := ask(ctx, http.MethodPost, address+webhookPath, body, http.Header{
		"Content-Type":        {"application/json"},
		"X-Github-Event":      {"ping"},
		"X-Github-Delivery":   {rand.Text()},
		"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))},
	})
	if err != nil {
		return fmt.Errorf("%s does not answer (%w)", address, err)
	}
	refusesSecret := status == http.StatusUnauthorized && text == github.ErrSignature.Error()
	if status != http.StatusAccepted && !refusesSecret {
		return wrongAnswer{address + webhookPath, status, text}
	}
	e.server = serverState{address: address, takesSecret: !refusesSecret}
	return nil
}

// addresses are those to ask in turn, since a proxy may pass on only some paths, as the manual advises.
func (e *checkup) addresses() []string {
	return slices.Compact([]string{e.server.address, e.localURL()})
}

func (e *checkup) checkReadiness(ctx context.Context) {
	for _, address := range e.addresses() {
		status, text, _ := ask(ctx, http.MethodGet, address+"/readyz", nil, nil)
		switch {
		case status == http.StatusOK && text == "ok":
			e.pass("server", "it answers at "+address+", and is ready")
			return
		case status == http.StatusServiceUnavailable:
			e.eventsFail = true
			e.fail("server", "it is not ready: "+wrongAnswer{address + "/readyz", status, text}.Error(),
				"Read its log, and check its database and its data folder.")
			return
		}
	}
	e.skip("server", "it answers at "+e.server.address+", but does not show there whether it is ready",
		"Run this on the server's machine, with its HANDOFF_ADDR.")
}

// credentials are the settings that GitHub is asked about. With others, the server may be shut out.
var credentials = []string{"HANDOFF_APP_ID", "HANDOFF_CLIENT_ID", "HANDOFF_CLIENT_SECRET", "HANDOFF_PRIVATE_KEY_FILE"}

// compareSettings finds a server that was not restarted after a change. The other checks test only our own settings.
func (e *checkup) compareSettings(ctx context.Context) {
	if !e.server.takesSecret {
		return // nothing can be compared, and the webhook secret's check fails
	}
	question, _ := json.Marshal(fingerprint.Of(e.Settings)) // plain values always encode
	answers := func(address string) bool {
		status, text, _ := ask(ctx, http.MethodPost, address+fingerprint.Path, question, nil)
		return status == http.StatusOK && json.Unmarshal([]byte(text), &e.server.otherSettings) == nil
	}
	if !slices.ContainsFunc(e.addresses(), answers) {
		e.skip("server", "it does not say whether it was started with these settings",
			"Restart it if it is an older version, and have its proxy pass "+fingerprint.Path+" on.")
		return
	}
	if len(e.server.otherSettings) == 0 {
		return
	}
	report := e.warn
	ours := fingerprint.Values(e.Settings)
	for _, name := range credentials {
		if e.Settings.AppID != 0 && ours[name] != "" && slices.Contains(e.server.otherSettings, name) {
			report = e.fail
		}
	}
	report("server", "it was started with another "+strings.Join(e.server.otherSettings, ", "), restartIt)
}

const restartIt = "Restart the server if you have changed its settings. If not, run this with the same ones."
