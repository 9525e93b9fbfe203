package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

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
