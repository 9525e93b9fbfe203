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
	thread, _    uint32
	number, arch uint32
	_            uint64
	arguments    [6]uint64
}

type reply struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// A Watcher answers the calls that the outer filter stops, and keeps the names of those that it refuses.
type Watcher struct {
	listener int
	stop     *os.File // closed to end serve
	done     chan struct{}
	referee  referee
}

// WatchThread puts the outer filter on this thread, and so on the processes that it starts. The thread
// must be locked, and never be used for other work. The result is nil where the kernel refuses: it may be
// older than 5.7, or a container's runtime may hold the one listener that a process can have.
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
	// The second flag does nothing here. A kernel that knows it can also let a stopped call go on.
	const flags = newListener | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, setModeFilter, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil, errors.Join(stopped.Close(), stop.Close())
	}
	// Since Linux 6.6, this makes each answer several times faster.
	_ = unix.IoctlSetInt(int(listener), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	w := &Watcher{listener: int(listener), stop: stop, done: make(chan struct{})}
	w.referee = referee{owner: uint32(unix.Gettid()), refused: map[string]bool{}}
	go w.serve(stopped)
	return w, nil
}

// serve answers until Stop, or until the listener fails. Once that is closed, the kernel refuses every call.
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
		if errno := w.answerOne(); errno != 0 && errno != unix.EINTR && errno != unix.ENOENT {
			return
		}
	}
}

// answerOne gives ENOENT if a signal has interrupted the caller.
func (w *Watcher) answerOne() unix.Errno {
	var asked notice
	if errno := w.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&asked)); errno != 0 {
		return errno
	}
	answer := reply{id: asked.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if code := w.referee.answer(request{asked.thread, asked.arch, asked.number, asked.arguments}); code != allow {
		answer = reply{id: asked.id, errno: -int32(code &^ failWithErrno)}
	}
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
	return slices.Sorted(maps.Keys(w.referee.refused))
}
