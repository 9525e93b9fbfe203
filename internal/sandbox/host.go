package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"syscall"
)

// host is the Backend that runs plain processes, with no isolation and no limits.
type host struct{}

func newOnHost(dir string, opts Options) (*Sandbox, error) {
	bash, err := findBash()
	if err != nil {
		return nil, err
	}
	return &Sandbox{backend: host{}, dir: dir, bash: bash, unconfined: true, hostEnv: opts.Env, job: opts.Job}, nil
}

func (h host) Prepare(_ context.Context, w *Workspace) error {
	if w.spec.Root != "" {
		return errors.New("an image needs the sandbox")
	}
	return h.AfterRestore(w)
}

// AfterRestore points git at the objects' real folder, since ObjectsPath exists only under bubblewrap.
func (host) AfterRestore(w *Workspace) error {
	const alternates = ".git/objects/info/alternates"
	if len(w.spec.Objects) == 0 {
		return nil
	}
	files, err := w.tree.open()
	if err != nil {
		return err
	}
	defer files.Close()
	if _, err := files.Lstat(path.Dir(alternates)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return files.WriteFile(alternates, []byte(w.spec.Objects[0]+"\n"), 0o644)
}

func (host) Run(ctx context.Context, w *Workspace, c Command, out *os.File) (Result, error) {
	if len(w.spec.Services) > 0 {
		// A service's port could be that of the user's own database.
		reason := w.spec.Services[0].Name + " was not started: services need the sandbox"
		return Result{ExitCode: 1, Unready: reason}, nil
	}
	argv := w.bashCommand(launcher, c.Dir, filepath.Join(w.root.Name(), scriptName))
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = w.tree.files()
	cmd.Env = w.userEnv(c)
	cmd.Stdout = out
	cmd.Stderr = out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return Result{}, err
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group is usually empty
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return Result{ExitCode: 128 + int(status.Signal())}, nil
	}
	return Result{ExitCode: cmd.ProcessState.ExitCode()}, nil
}
