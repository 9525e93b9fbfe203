package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// newGuest makes the guest's id mapping, which takes a short-lived process.
func newGuest(bash string) *guest {
	g := &guest{}
	cmd := exec.Command(bash, "-c", "read")
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: guestID, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: guestID, Size: 1}},
	}
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return g
	}
	g.ids, _ = os.Open(fmt.Sprintf("/proc/%d/ns/user", cmd.Process.Pid))
	_ = stdin.Close()
	_ = cmd.Wait()
	return g
}

// stageDir is where the sources of a run's mounts are put, in a namespace that only one thread sees.
const stageDir = "/tmp"

// stage calls run in a mount namespace where the guest can reach the mounts' sources,
// although they lie in private folders such as /root. Call it only inside onOwnThread.
func (g *guest) stage(mounts []mount, run func([]mount) error) error {
	mounts = slices.Clone(mounts)
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("new mount namespace: %w", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	unix.Umask(0o022) // the unshare made it this thread's own

	// Open every source first, since some lie under stageDir.
	const openFlags = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE
	opened := map[*string]*os.File{}
	for i := range mounts {
		m := &mounts[i]
		if !slices.Contains([]mountKind{readOnly, owned, writable, overlaid}, m.kind) {
			continue
		}
		for _, source := range []*string{&m.src, &m.extra, &m.layer} {
			if *source == "" {
				continue
			}
			fd, err := unix.OpenTree(unix.AT_FDCWD, *source, openFlags)
			if err != nil {
				return fmt.Errorf("mount %s: %w", *source, err)
			}
			opened[source] = os.NewFile(uintptr(fd), *source)
			defer opened[source].Close()
		}
		if m.kind == owned || m.kind == overlaid {
			// An owned mount also works without the mapping, if its files are world-readable.
			if err := g.mapOwner(opened[&m.src]); err != nil && m.kind == overlaid {
				return fmt.Errorf("map the owner of %s: %w", m.src, err)
			}
		}
		if m.extra != "" {
			if err := g.mapOwner(opened[&m.extra]); err != nil {
				return fmt.Errorf("map the owner of %s: %w", m.extra, err)
			}
		}
	}
	if err := unix.Mount("tmpfs", stageDir, "tmpfs", 0, "mode=755"); err != nil {
		return fmt.Errorf("mount the staging folder: %w", err)
	}
	// The overlays must be gone on return, not whenever the thread ends.
	defer func() { _ = unix.Unmount(stageDir, unix.MNT_DETACH) }()
	for source, tree := range opened {
		*source = fmt.Sprintf("%s/%d", stageDir, tree.Fd())
		if err := attach(tree, *source); err != nil {
			return fmt.Errorf("mount %s: %w", tree.Name(), err)
		}
	}
	for i, m := range mounts {
		if m.kind == overlaid {
			merged := m.src + "-merged"
			if err := mountOverlay(m, merged); err != nil {
				return fmt.Errorf("overlay at %s: %w", m.dest, err)
			}
			mounts[i] = mount{kind: writable, src: merged, dest: m.dest}
		}
	}
	return run(mounts)
}

// mapOwner makes the server's files in a detached mount look like the guest's, read-only.
func (g *guest) mapOwner(tree *os.File) error {
	if g.ids == nil {
		return errors.ErrUnsupported
	}
	return unix.MountSetattr(int(tree.Fd()), "", unix.AT_EMPTY_PATH, &unix.MountAttr{
		Attr_set:  unix.MOUNT_ATTR_IDMAP | unix.MOUNT_ATTR_RDONLY,
		Userns_fd: uint64(g.ids.Fd()),
	})
}

func attach(tree *os.File, at string) error {
	info, err := tree.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.Mkdir(at, 0o755)
	} else {
		err = os.WriteFile(at, nil, 0o644)
	}
	if err != nil {
		return err
	}
	return unix.MoveMount(int(tree.Fd()), "", unix.AT_FDCWD, at, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// mountOverlay does what bubblewrap's --overlay does, but "volatile": without
// that, the end of every run waits for the whole filesystem to be synced.
func mountOverlay(m mount, at string) error {
	// A volatile overlay leaves a mark in its work folder that forbids another mount.
	if err := errors.Join(os.RemoveAll(m.layer+"/work/work"), os.Mkdir(at, 0o755)); err != nil {
		return err
	}
	lower := m.src
	if m.extra != "" {
		lower += ":" + m.extra
	}
	options := fmt.Sprintf("lowerdir=%s,upperdir=%[2]s/files,workdir=%[2]s/work", lower, m.layer)
	options += ",userxattr,index=off,volatile"
	return unix.Mount("overlay", at, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
}
