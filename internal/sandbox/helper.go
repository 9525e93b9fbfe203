package sandbox

import (
	"debug/elf"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	helperProgram   = helperPath + "/handoff"
	helperLibraries = helperPath + "/lib"
	handoverFD      = 6
)

// Only a process inside the sandbox's network namespace can open the proxy's port. An
// unprivileged Go program cannot enter that namespace (setns refuses a user namespace to a
// process with threads), and neither bubblewrap nor bash can listen on a port. So we start
// our own binary there. This is an init function because programs that embed the server
// make no call for it in their main. It acts only as process 1, under the helper's path.
func init() {
	if len(os.Args) > 1 && os.Args[0] == helperProgram && os.Getpid() == 1 {
		fmt.Fprintln(os.Stderr, "handoff: open the proxy's port:", listenAndExec(os.Args[1:]))
		os.Exit(126)
	}
}

// listenAndExec opens the port, sends it to the server and replaces this process with argv.
// No process of ours and no socket of the host stays within a command's reach.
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

// helperCommand returns what to put before a command to run listenAndExec, and the mounts that it needs.
func helperCommand(inImage bool) ([]string, []mount, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	argv := []string{helperProgram}
	mounts := []mount{{kind: owned, src: self, dest: helperProgram}}
	if !inImage {
		return argv, mounts, nil
	}
	// An image may lack the C library that a cgo build needs.
	loader, err := dynamicLoader(self)
	if err != nil || loader == "" {
		return argv, mounts, err
	}
	argv = []string{helperLibraries + "/" + filepath.Base(loader), "--library-path", helperLibraries, helperProgram}
	mounts = append(mounts, mount{kind: system, src: filepath.Dir(loader), dest: helperLibraries})
	return argv, mounts, nil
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
