package testbed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// nobody runs PostgreSQL when we are root, which it refuses to be.
const nobody = 65534

// Postgres is a throwaway PostgreSQL server on loopback. It ends with this process at the latest.
type Postgres struct {
	dir, address string
	program      string
	account      syscall.SysProcAttr
	server       *exec.Cmd
	// input is held open. The server ends when it closes.
	input io.Closer
}

// StartPostgres returns once the server takes connections.
func StartPostgres(ctx context.Context) (_ *Postgres, err error) {
	// Debian keeps the server's programs off PATH.
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is valid
	candidates := append([]string{"initdb"}, installed...)
	initdb, err := exec.LookPath(candidates[len(candidates)-1])
	if err != nil {
		return nil, fmt.Errorf("%w; scripts/setup.sh --test-all installs PostgreSQL", err)
	}
	p := &Postgres{program: filepath.Join(filepath.Dir(initdb), "postgres")}
	if p.dir, err = os.MkdirTemp("", "handoff-postgres-"); err != nil {
		return nil, err
	}
	if err := p.start(ctx, initdb); err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL: %w", err), p.Stop())
	}
	return p, nil
}

func (p *Postgres) start(ctx context.Context, initdb string) (err error) {
	if os.Geteuid() == 0 {
		p.account.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(p.dir, nobody, nobody); err != nil {
			return err
		}
	}
	create := exec.CommandContext(ctx, initdb,
		"--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C", "data")
	create.Dir = p.dir
	create.SysProcAttr = &p.account
	if out, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	if p.address, err = FreeAddress(); err != nil {
		return err
	}
	return p.launch(ctx)
}

// Restart ends the server as a crash would, and starts it on the same data and address.
func (p *Postgres) Restart(ctx context.Context) error {
	if err := errors.Join(p.input.Close(), p.server.Wait()); err != nil {
		return err
	}
	p.server = nil
	return p.launch(ctx)
}

func (p *Postgres) launch(ctx context.Context) (err error) {
	_, port, _ := net.SplitHostPort(p.address)
	const untilInputEnds = `"$0" -D data -h 127.0.0.1 -p "$1" -k '' -F -N 200 >log 2>&1 &
		read -r _; kill -QUIT $!; wait`
	server := exec.Command("sh", "-c", untilInputEnds, p.program, port)
	server.Dir = p.dir
	server.SysProcAttr = &p.account
	if p.input, err = server.StdinPipe(); err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	p.server = server
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(20 * time.Millisecond) {
		if err := p.exec(ctx, `SELECT 1`); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://postgres@%s/%s?sslmode=disable", p.address, database)
}

func (p *Postgres) exec(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, p.url("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

// NewDatabase returns the URL of an empty database.
func (p *Postgres) NewDatabase(ctx context.Context) (string, error) {
	name := "d" + strings.ToLower(rand.Text())
	return p.url(name), p.exec(ctx, `CREATE DATABASE `+name)
}

// Stop ends the server and removes its files.
func (p *Postgres) Stop() (err error) {
	if p.server != nil {
		err = errors.Join(p.input.Close(), p.server.Wait())
	}
	return errors.Join(err, os.RemoveAll(p.dir))
}
