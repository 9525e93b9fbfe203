package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/handoff-gate/handoff/internal/sandbox/limit"
	"github.com/handoff-gate/handoff/internal/sandbox/seccomp"
)

// bubblewrap is the Backend that isolates commands and holds them to Spec.Limits.
type bubblewrap struct {
	program string
	hide    []string // absolute paths that no command may see
	etc     []mount  // the parts of the host's /etc that commands see
	// isOld is set before bubblewrap 0.8, which may lack --disable-userns and --size. The seccomp filter
	// refuses user namespaces anyway, and the limit on memory covers /dev/shm.
	isOld bool
}

// A job is one command under bubblewrap.
type job struct {
	Command
	workspace     *Workspace
	group         *limit.Group
	out           *os.File
	serviceStatus *os.File         // see serviceLauncher; nil without services
	handover      *os.File         // see forwarder; nil without a proxy
	watcher       *seccomp.Watcher // nil until bubblewrap starts, and where there can be none
}

func (b *bubblewrap) Prepare(ctx context.Context, w *Workspace) (err error) {
	if w.spec.Root != "" {
		if err := w.useImage(); err != nil {
			return err
		}
	}
	w.home, err = w.newLayer(ctx, "home", w.spec.Home, "")
	if err != nil {
		return err
	}
	w.tmp, err = w.newLayer(ctx, "tmp", "", "")
	if err != nil {
		return err
	}
	if !w.sandbox.overlay && w.spec.Limits.Disk > 0 {
		w.seedBytes, err = diskUsage(w.tree.files(), w.home.files())
	}
	return err
}

func (b *bubblewrap) AfterRestore(*Workspace) error { return nil }

func (b *bubblewrap) Run(ctx context.Context, w *Workspace, c Command, out *os.File) (result Result, err error) {
	group, err := limit.New(w.spec.Limits)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = cmp.Or(err, group.Close()) }()
	j := &job{Command: c, workspace: w, group: group, out: out}
	// It must outlast the job's thread, whose own unmount it answers.
	defer func() { result.RefusedCalls = j.watcher.Stop() }()
	if len(w.spec.Services) > 0 {
		status, err := startCapture(io.Discard)
		if err != nil {
			return Result{}, err
		}
		j.serviceStatus = status.pipe
		defer func() { result.Unready = lastServiceStatus(status.finish(false)) }()
	}
	return b.runWithinLimits(ctx, j)
}

// runWithinLimits stops a job that fills the disk, and names the limit that made a job fail.
func (b *bubblewrap) runWithinLimits(ctx context.Context, j *job) (Result, error) {
	w := j.workspace
	folders := []string{w.tree.files(), w.home.files(), w.tmp.files()}
	maxBytes := w.spec.Limits.Disk + w.seedBytes
	running, stop := context.WithCancel(ctx)
	diskFull := make(chan bool)
	go func() {
		full := limit.WatchDisk(running, maxBytes, folders...)
		stop()
		diskFull <- full
	}()
	status, err := b.runJob(running, j)
	stop()
	if <-diskFull {
		return Result{ExitCode: killedStatus, Limit: limit.Disk}, nil
	}
	hit := j.group.Hit()
	if err != nil && hit == limit.Memory && ctx.Err() == nil {
		return Result{ExitCode: killedStatus, Limit: hit}, nil // bubblewrap may give no status for a killed init
	}
	if err != nil || status == 0 {
		return Result{ExitCode: status}, err
	}
	if hit == "" && limit.OverDisk(ctx, maxBytes, folders...) {
		hit = limit.Disk
	}
	return Result{ExitCode: status, Limit: hit}, nil
}

func (b *bubblewrap) runJob(ctx context.Context, j *job) (status int, err error) {
	w := j.workspace
	mounts, err := b.mounts(w)
	if err != nil {
		return 0, fmt.Errorf("lay out the mounts: %w", err)
	}
	argv := j.argv()
	if j.Proxy != "" {
		helper, helperMounts, helperErr := helperCommand(w.image != nil)
		if helperErr != nil {
			return 0, fmt.Errorf("find our own program: %w", helperErr)
		}
		argv = append(helper, argv...)
		mounts = append(mounts, helperMounts...)
		proxy, proxyErr := startForwarder(j.Proxy)
		if proxyErr != nil {
			return 0, fmt.Errorf("connect the proxy: %w", proxyErr)
		}
		defer func() { err = cmp.Or(err, proxy.stop()) }()
		j.handover = proxy.handover
	}
	run := func(mounts []mount) (err error) {
		status, err = b.exec(ctx, j, mounts, argv)
		return err
	}
	// --die-with-parent watches the thread that started bubblewrap, which also keeps a seccomp filter for good.
	err = onOwnThread(func() error {
		if guest := w.sandbox.guest; guest != nil {
			return guest.stage(mounts, run)
		}
		return run(mounts)
	})
	return status, err
}

func (j *job) argv() []string {
	program := launcher
	args := []string{j.Dir, scriptPath}
	for _, service := range j.workspace.spec.Services {
		program = serviceLauncher
		args = append(args, service.Name, service.Run, service.Ready)
	}
	return j.workspace.bashCommand(j.group.Prefix()+program, args...)
}

func (b *bubblewrap) options(j *job, mounts []mount) []string {
	args := []string{
		"--unshare-all", "--unshare-user", "--cap-drop", "ALL",
		"--new-session", "--die-with-parent", "--as-pid-1",
		"--uid", userID, "--gid", userID, "--hostname", hostName,
		"--proc", "/proc", "--dev", "/dev", "--symlink", "/tmp", "/var/tmp",
	}
	if !b.isOld {
		args = append(args, "--disable-userns")
	}
	if seccomp.Supported() {
		args = append(args, "--seccomp", "8")
	}
	if memory := j.workspace.spec.Limits.Memory; memory > 0 {
		// Files in /dev take memory, which belongs to no process.
		if !b.isOld {
			args = append(args, "--size", strconv.FormatInt(memory, 10))
		}
		args = append(args, "--tmpfs", "/dev/shm", "--remount-ro", "/dev")
	}
	for _, m := range mounts {
		args = append(args, m.options()...)
	}
	args = append(args, "--remount-ro", "/", "--chdir", TreePath)
	for name, value := range j.workspace.env(j.Command) {
		args = append(args, "--setenv", name, value)
	}
	return args
}

// exec starts bubblewrap and waits for it to end.
func (b *bubblewrap) exec(ctx context.Context, j *job, mounts []mount, argv []string) (int, error) {
	filter, watcher, err := j.workspace.filterCalls()
	j.watcher = watcher
	if err != nil {
		return 0, fmt.Errorf("filter the system calls: %w", err)
	}
	defer filter.Close()
	// Options go through a file, which keeps Spec.Env out of the process list.
	options, err := j.workspace.fileWith("options", []byte(strings.Join(b.options(j, mounts), "\x00")+"\x00"))
	if err != nil {
		return 0, err
	}
	defer options.Close()
	statusReader, statusWriter, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer statusReader.Close()
	defer statusWriter.Close()
	blockReader, blockWriter, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer blockReader.Close()
	defer blockWriter.Close()

	args := append([]string{"--args", "3", "--json-status-fd", "4", "--block-fd", "7", "--"}, argv...)
	cmd := exec.CommandContext(ctx, b.program, args...)
	cmd.ExtraFiles = []*os.File{options, statusWriter, j.serviceStatus, j.handover, blockReader, filter} // files 3 to 8
	cmd.Dir = "/"
	cmd.Env = []string{}
	cmd.Stdout = j.out
	cmd.Stderr = j.out
	// Its own group, so that Ctrl-C reaches only us and we end the run in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if j.workspace.sandbox.guest != nil {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: guestID, Gid: guestID}
	}
	// readStatus kills the sandbox's init instead; bubblewrap then waits for the rest.
	cmd.Cancel = func() error { return nil }
	cmd.WaitDelay = 10 * time.Second
	err = cmd.Start()
	_ = statusWriter.Close()
	if err != nil {
		return 0, err
	}
	var limitErr error
	status, ran := readStatus(ctx, statusReader, func(init *os.Process) {
		// The sandbox is blocked until the pipe closes, so nothing starts outside the limits.
		limitErr = j.group.Add(init)
		if limitErr != nil {
			_ = init.Kill()
		}
		_ = blockWriter.Close()
	})
	waitErr := cmd.Wait()
	if !ran || limitErr != nil {
		return 0, fmt.Errorf("bubblewrap did not run the command (%w)", errors.Join(waitErr, limitErr))
	}
	return status, nil
}

// readStatus follows bubblewrap's reports, and kills the sandbox if ctx ends.
// Bubblewrap reports an exit status only for a command that it really started.
func readStatus(ctx context.Context, reports io.Reader, started func(init *os.Process)) (status int, ran bool) {
	decoder := json.NewDecoder(reports)
	for {
		var report struct {
			Init   int  `json:"child-pid"`
			Status *int `json:"exit-code"`
		}
		if decoder.Decode(&report) != nil {
			return 0, false
		}
		if report.Status != nil {
			return *report.Status, true
		}
		if report.Init > 0 {
			process, _ := os.FindProcess(report.Init) // never fails on Unix
			defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
			started(process)
		}
	}
}
