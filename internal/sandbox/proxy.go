package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
)

const (
	proxyAddress = "127.0.0.1:3128"
	// Further connections wait, so that a command cannot use up the server's files.
	maxProxyConnections = 512
)

// A forwarder receives a listening port from the helper, and relays its connections to the proxy's unix socket.
type forwarder struct {
	handover *os.File // the helper's end of a socket pair
	receiver *net.UnixConn
	cancel   context.CancelFunc
	done     chan error
}

func startForwarder(socket string) (*forwarder, error) {
	if _, err := os.Stat(socket); err != nil {
		return nil, err
	}
	ours, handover, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, errors.Join(err, handover.Close())
	}
	ctx, cancel := context.WithCancel(context.Background())
	f := &forwarder{handover: handover, receiver: conn.(*net.UnixConn), cancel: cancel, done: make(chan error)}
	go func() {
		listener, err := receiveListener(f.receiver)
		if err == nil {
			serve(ctx, listener, socket)
		}
		f.done <- errors.Join(err, conn.Close())
	}()
	return f, nil
}

// stop returns an error if the helper never sent a port.
func (f *forwarder) stop() error {
	f.cancel()
	_ = f.receiver.CloseRead()
	_ = f.handover.Close()
	if err := <-f.done; err != nil {
		return fmt.Errorf("the proxy's port was not opened: %w", err)
	}
	return nil
}

func socketPair() (*os.File, *os.File, error) {
	// The lock keeps the pair from leaking into another sandbox.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "handover"), os.NewFile(uintptr(pair[1]), "handover"), nil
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
	defer context.AfterFunc(ctx, func() {
		_ = inside.Close()
		_ = proxy.Close()
	})()
	go func() {
		_, _ = io.Copy(proxy, inside)
		_ = proxy.(*net.UnixConn).CloseWrite()
	}()
	_, _ = io.Copy(inside, proxy)
}
