package sandbox

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const askProxy = `exec 3<>/dev/tcp/127.0.0.1/3128; printf 'GET http://packages.test/a HTTP/1.0\r\n\r\n' >&3
while read -r line; do last=$line; done <&3; exec 3>&-; echo "$last"; `

// echoProxy answers each request with its URL, on a socket that only we may use.
func echoProxy(t *testing.T) string {
	socket := filepath.Join(t.TempDir(), "proxy")
	listener, err := net.Listen("unix", socket)
	must(t, err)
	must(t, os.Chmod(socket, 0o600))
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, r.URL)
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return socket
}

func TestProxy(t *testing.T) {
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	w := open(t, newSandbox(t, Options{}), Spec{})
	env := map[string]string{"ONCE": "set"}
	otherPort := strings.Replace(other.Listener.Addr().String(), ":", "/", 1)
	got, err := w.Run(t.Context(), Command{Proxy: echoProxy(t), Env: env, Script: askProxy + `
echo $HTTPS_PROXY $http_proxy $NO_PROXY $GOTOOLCHAIN ${GOPROXY-} ${PIP_NO_INDEX-} $ONCE
ls /proc/1/fd | xargs
if (: <>/dev/tcp/` + otherPort + `) 2>/dev/null; then echo reached; fi
exec 3<>/dev/tcp/127.0.0.1/3128`})
	want := "http://packages.test/a\nhttp://127.0.0.1:3128 http://127.0.0.1:3128 localhost,127.0.0.1 auto set\n0 1 2\n"
	if err != nil || got.ExitCode != 0 || got.Output != want {
		t.Errorf("got %+v, %v", got, err)
	}
	const offline = `echo $GOPROXY ${ONCE-} ${HTTP_PROXY-}; ! (: <>/dev/tcp/127.0.0.1/3128) 2>/dev/null`
	if got := pass(t, w, offline); got != "off\n" {
		t.Errorf("the next command got %q", got)
	}
	for _, bad := range []Command{{Proxy: filepath.Join(t.TempDir(), "gone")}, {Env: map[string]string{"A": "\x00"}}} {
		if _, err := w.Run(t.Context(), bad); err == nil {
			t.Errorf("accepted %+v", bad)
		}
	}
}

// Outside a sandbox, a program that imports this package must start normally, whatever it is called.
func TestTheHelperActsOnlyInASandbox(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.list", t.Name())
	cmd.Args[0] = helperProgram
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), t.Name()) {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestFiles(t *testing.T) {
	bundle := folder(t, map[string]string{"ca": "trusted"}) + "/ca"
	eachMode(t, func(t *testing.T, s *Sandbox) {
		const inside = "/run/handoff/ca.pem"
		w := open(t, s, Spec{Files: map[string]string{inside: bundle}, Env: map[string]string{"CA": inside}})
		if got := pass(t, w, "cat $CA"); got != "trusted" {
			t.Errorf("got %q", got)
		}
		if !s.unconfined {
			pass(t, w, "! echo >$CA")
		}
		for _, bad := range []string{"/etc/ca", "/run/handoff/../ca", scriptPath, ObjectsPath + "/ca"} {
			_, err := s.Open(t.Context(), Spec{Tree: t.TempDir(), Files: map[string]string{bad: bundle}})
			if err == nil {
				t.Errorf("accepted %s", bad)
			}
		}
	})
}
