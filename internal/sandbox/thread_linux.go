package sandbox

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// onOwnThread calls work on a thread that ends with it, and takes along any namespace or filter that it was given.
func onOwnThread(work func() error) error {
	done := make(chan error)
	go func() {
		// Never unlocked: the thread ends with this goroutine.
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			// The main thread cannot end. Holding it sends the work to another.
			defer runtime.UnlockOSThread()
			done <- onOwnThread(work)
			return
		}
		done <- work()
	}()
	return <-done
}
