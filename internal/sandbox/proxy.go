package sandbox

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const (
	proxyAddress = "127.0.0.1:3128"
	// listenArgument makes our own program open the proxy's port in a sandbox.
	listenArgument = "handoff-sandbox-listen"
	handoverFD     = 6
	// Further connections wait, so that a command cannot use up the server's files.
	maxProxyConnections = 512
)

// This is an init hook so that every program that uses the package, a test
// binary too, can be its own helper.
func init() {
	if len(os.Args) > 2 && os.Args[1] == listenArgument {
		fmt.Fprintln(os.Stderr, "handoff: open the proxy's port:", listenAndExec(os.Args[2:]))
		os.Exit(126)
	}
}

// listenAndExec opens the port inside the sandbox, hands it to the server and
// becomes argv. No process of ours and no host socket stays within a command's reach.
func listenAndExec(argv []string) error {
	listener, err := net.Listen("tcp4", proxyAddress)
	if err != nil {
		return err
	}
	port, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer port.Close()
	if err := syscall.Sendmsg(handoverFD, []byte{0}, syscall.UnixRights(int(port.Fd())), nil, 0); err != nil {
		return err
	}
	syscall.CloseOnExec(handoverFD)
	return syscall.Exec(argv[0], argv, os.Environ())
}

// listenerCommand returns what to put before a command to run listenAndExec,
// and the mounts that this takes.
func listenerCommand(inImage bool) ([]string, []mount, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	const program, libraries = helperPath + "/handoff", helperPath + "/lib"
	argv, mounts := []string{program, listenArgument}, []mount{{kind: owned, src: self, dest: program}}
	if !inImage {
		return argv, mounts, nil
	}
	// An image may lack the C library that we were linked with.
	loader, err := dynamicLoader(self)
	if err != nil || loader == "" {
		return argv, mounts, err
	}
	return append([]string{libraries + "/" + filepath.Base(loader), "--library-path", libraries}, argv...),
		append(mounts, mount{kind: system, src: filepath.Dir(loader), dest: libraries}), nil
}

// dynamicLoader is empty for a static program.
func dynamicLoader(program string) (string, error) {
	file, err := elf.Open(program)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return resolve(strings.TrimRight(string(name), "\x00")), err
		}
	}
	return "", nil
}

// forward waits for a listener to be sent over handover, and joins each of its
// connections to the unix socket, until stop. That is an error if none came.
func forward(socket string) (handover *os.File, stop func() error, err error) {
	if _, err := os.Stat(socket); err != nil {
		return nil, nil, err
	}
	// The lock keeps the pair from leaking into another sandbox.
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	ours, handover := os.NewFile(uintptr(pair[0]), "handover"), os.NewFile(uintptr(pair[1]), "handover")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, nil, errors.Join(err, handover.Close())
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		listener, err := receiveListener(conn.(*net.UnixConn))
		if err == nil {
			serve(ctx, listener, socket)
		}
		done <- errors.Join(err, conn.Close())
	}()
	return handover, func() error {
		cancel()
		_, _ = conn.(*net.UnixConn).CloseRead(), handover.Close()
		if err := <-done; err != nil {
			return fmt.Errorf("the proxy's port was not opened: %w", err)
		}
		return nil
	}, nil
}

func receiveListener(conn *net.UnixConn) (net.Listener, error) {
	control := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, errors.Join(err, io.ErrUnexpectedEOF)
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(fds) == 0 {
		return nil, errors.Join(err, io.ErrUnexpectedEOF)
	}
	port := os.NewFile(uintptr(fds[0]), proxyAddress)
	defer port.Close()
	return net.FileListener(port)
}

func serve(ctx context.Context, listener net.Listener, socket string) {
	var running sync.WaitGroup
	defer running.Wait()
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	slots := make(chan struct{}, maxProxyConnections)
	for {
		slots <- struct{}{}
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		running.Go(func() {
			relay(ctx, inside, socket)
			<-slots
		})
	}
}

func relay(ctx context.Context, inside net.Conn, socket string) {
	defer inside.Close()
	proxy, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return
	}
	defer proxy.Close()
	defer context.AfterFunc(ctx, func() { _, _ = inside.Close(), proxy.Close() })()
	go func() {
		_, _ = io.Copy(proxy, inside)
		_ = proxy.(*net.UnixConn).CloseWrite()
	}()
	_, _ = io.Copy(inside, proxy)
}
