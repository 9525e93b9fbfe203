package seccomp

import (
	"errors"
	"maps"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notice and reply are struct seccomp_notif and struct seccomp_notif_resp.
type notice struct {
	id           uint64
	_            [2]uint32
	number, arch uint32
	_            [7]uint64
}

type reply struct {
	id    uint64
	_     int64
	errno int32
	_     uint32
}

// A Watcher refuses the calls that the outer filter stops, and keeps their names. It never lets one through.
type Watcher struct {
	listener int
	stop     *os.File // closed to end serve
	done     chan struct{}
	refused  map[string]bool
}

// WatchThread puts the outer filter on this thread, and so on the processes that it starts. The thread
// must be locked, and never be used for other work. The result is nil where the kernel refuses: a
// container's runtime may hold the one listener that a process can have.
func WatchThread() (*Watcher, error) {
	filter, err := encode(outerRules())
	if err != nil {
		return nil, err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, err
	}
	stopped, stop, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	program := unix.SockFprog{
		Len:    uint16(len(filter) / unix.SizeofSockFilter),
		Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0])),
	}
	listener, _, errno := unix.Syscall(
		unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, newListener, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil, errors.Join(stopped.Close(), stop.Close())
	}
	w := &Watcher{listener: int(listener), stop: stop, done: make(chan struct{}), refused: map[string]bool{}}
	go w.serve(stopped)
	return w, nil
}

// serve answers until Stop, or until the listener fails. Once that is closed, the kernel gives the same answer.
func (w *Watcher) serve(stopped *os.File) {
	defer close(w.done)
	defer stopped.Close()
	defer unix.Close(w.listener)
	files := []unix.PollFd{{Fd: int32(w.listener), Events: unix.POLLIN}, {Fd: int32(stopped.Fd()), Events: unix.POLLIN}}
	for {
		_, err := unix.Poll(files, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || files[0].Revents&unix.POLLIN == 0 || files[1].Revents != 0 {
			return
		}
		if errno := w.refuse(); errno != 0 && errno != unix.EINTR && errno != unix.ENOENT {
			return
		}
	}
}

// refuse answers one call. It gives ENOENT if a signal has interrupted the caller.
func (w *Watcher) refuse() unix.Errno {
	var asked notice
	if errno := w.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&asked)); errno != 0 {
		return errno
	}
	w.refused[unneededCall(asked.arch, asked.number)] = true
	answer := reply{id: asked.id, errno: -int32(unix.ENOSYS)}
	for {
		// The caller waits until it has its answer.
		if errno := w.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)); errno != unix.EINTR {
			return errno
		}
	}
}

func (w *Watcher) ioctl(request uintptr, argument unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(w.listener), request, uintptr(argument))
	return errno
}

// Stop returns the names of the calls that were refused, in alphabetical order. A nil Watcher knows of none.
func (w *Watcher) Stop() []string {
	if w == nil {
		return nil
	}
	_ = w.stop.Close()
	<-w.done
	return slices.Sorted(maps.Keys(w.refused))
}
