package egress

import (
	"bufio"
	"context"
	"io"
	"net"
)

// boundConn closes when its context ends. http.Server forgets a connection
// once it becomes a tunnel, so closing the server is not enough.
type boundConn struct {
	net.Conn
	release func() bool
}

func closeOnDone(ctx context.Context, conn net.Conn) net.Conn {
	return boundConn{conn, context.AfterFunc(ctx, func() { conn.Close() })}
}

func (c boundConn) Close() error {
	c.release()
	return c.Conn.Close()
}

type boundListener struct {
	net.Listener
	ctx context.Context
}

func (l boundListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return closeOnDone(l.ctx, conn), nil
}

// bufferedConn is a connection whose first bytes a reader may already hold.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// A oneConnListener gives a server one connection. The server goes on serving it after the listener has ended.
type oneConnListener struct {
	conn    net.Conn
	isTaken bool
}

func (l *oneConnListener) Accept() (net.Conn, error) {
	if l.isTaken {
		return nil, net.ErrClosed
	}
	l.isTaken = true
	return l.conn, nil
}

func (l *oneConnListener) Close() error   { return nil }
func (l *oneConnListener) Addr() net.Addr { return l.conn.LocalAddr() }

// relay copies both ways until the far side ends. The client may have stopped sending and still be reading.
func relay(client, far net.Conn) {
	defer client.Close()
	defer far.Close()
	go func() {
		_, err := io.Copy(far, client)
		if half, ok := unwrap(far).(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			_ = far.Close()
		}
	}()
	_, _ = io.Copy(client, far)
}

func unwrap(conn net.Conn) net.Conn {
	switch c := conn.(type) {
	case boundConn:
		return unwrap(c.Conn)
	case bufferedConn:
		return unwrap(c.Conn)
	}
	return conn
}
