// Package testbed runs the handoff binary against the GitHub stand-in, for the
// benchmarks and for tests that must go through real processes.
package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

const startTimeout = time.Minute

// A Bed is a stand-in with the App registered on it, and a folder for both.
type Bed struct {
	Hub *fakehub.Hub
	Dir string
	// Binary is the program that Start runs.
	Binary string
}

// New starts a stand-in in dir. Close it when done.
func New(binary, dir string) (*Bed, error) {
	hub, err := fakehub.Start(dir)
	if err != nil {
		return nil, err
	}
	bed := &Bed{Hub: hub, Dir: dir, Binary: binary}
	// Under root, checks run as another user, who must be able to reach the data folder.
	if err := errors.Join(os.Chmod(dir, 0o711), os.WriteFile(bed.KeyFile(), hub.PrivateKey, 0o600)); err != nil {
		hub.Close()
		return nil, err
	}
	return bed, nil
}

// Close stops the stand-in. Stop the processes first.
func (b *Bed) Close() { b.Hub.Close() }

// KeyFile holds the App's private key.
func (b *Bed) KeyFile() string { return filepath.Join(b.Dir, "app.pem") }

// A Process is a running server, such as `handoff serve`.
type Process struct {
	// URL is where it listens, and Log the file that takes its output.
	URL, Log string
	Pid      int

	process *os.Process
	exited  chan error
}

// Start runs a command of the binary on the data folder with this name, and
// returns once it answers. Entries of env, as NAME=value, override the defaults.
func (b *Bed) Start(ctx context.Context, command, name string, env ...string) (*Process, error) {
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	url := "http://" + address
	log, err := os.OpenFile(filepath.Join(b.Dir, name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, b.Binary, command)
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.Env = append(os.Environ(),
		"HANDOFF_ADDR="+address, "HANDOFF_WORKER_ADDR="+address,
		"HANDOFF_PUBLIC_URL="+url, "HANDOFF_DATA_DIR="+filepath.Join(b.Dir, name), "HANDOFF_DATABASE_URL=",
		"HANDOFF_GITHUB_URL="+b.Hub.URL, "HANDOFF_GITHUB_API_URL="+b.Hub.APIURL,
		fmt.Sprint("HANDOFF_APP_ID=", fakehub.AppID), "HANDOFF_PRIVATE_KEY_FILE="+b.KeyFile(),
		"HANDOFF_WEBHOOK_SECRET="+b.Hub.WebhookSecret,
		"HANDOFF_CLIENT_ID="+b.Hub.ClientID, "HANDOFF_CLIENT_SECRET="+b.Hub.ClientSecret)
	cmd.Env = append(cmd.Env, env...)
	p, err := StartProcess(ctx, cmd, url, "/healthz")
	if err != nil {
		output, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("start handoff %s: %w: %s", command, err, output)
	}
	p.Log = log.Name()
	return p, nil
}

// StartProcess starts a server, and returns once it answers at that path.
func StartProcess(ctx context.Context, cmd *exec.Cmd, url, path string) (*Process, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{URL: url, Pid: cmd.Process.Pid, process: cmd.Process, exited: make(chan error, 1)}
	go func() {
		p.exited <- cmd.Wait()
		close(p.exited)
	}()
	if err := AwaitAnswer(ctx, url+path, p.exited); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

// Serve starts a server and sends the webhooks to it.
func (b *Bed) Serve(ctx context.Context, name string, env ...string) (*Process, error) {
	p, err := b.Start(ctx, "serve", name, env...)
	if err == nil {
		b.Hub.SendWebhooksTo(p.URL + "/webhook")
	}
	return p, err
}

// Stop ends the process in order, and fails if it exits with an error.
func (p *Process) Stop() error { return errors.Join(p.process.Signal(syscall.SIGTERM), <-p.exited) }

// Exited gives the result of a process that ends by itself.
func (p *Process) Exited() <-chan error { return p.exited }

// Kill ends the process as `kill -9` does.
func (p *Process) Kill() {
	_ = errors.Join(p.process.Kill(), <-p.exited) // it may have ended, and reports the kill
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// AwaitAnswer returns once a process that is starting answers at url, or has exited.
func AwaitAnswer(ctx context.Context, url string, exited <-chan error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	for {
		if response, err := http.DefaultClient.Do(request); err == nil {
			return response.Body.Close()
		}
		select {
		case err := <-exited:
			return errors.Join(errors.New("it exited"), err)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}
