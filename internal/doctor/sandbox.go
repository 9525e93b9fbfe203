package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/sandbox"
)

// overlayMount matches the line of mountinfo for a tree that is an overlay, not just a folder in one.
var overlayMount = regexp.MustCompile(`(?m)^\S+ \S+ \S+ / ` + sandbox.TreePath + ` .* - overlay `)

func (e *checkup) checkSandbox(ctx context.Context) {
	if _, err := exec.LookPath("git"); err != nil {
		e.fail("git", "git is not on PATH", "Install it: apt-get install git, or dnf install git.")
	}
	mounts, warning, err := trySandbox(ctx)
	if restricted, ok := errors.AsType[sandbox.NamespaceError](err); ok {
		// The sandbox's advice covers every host. Ours is for this one.
		e.fail("sandbox", restricted.Cause.Error(), namespaceRemedy(os.DirFS("/"))...)
		return
	}
	if err != nil {
		e.fail("sandbox", err.Error(),
			"Checks need Linux, bash, bubblewrap 0.6.1 or newer, and a writable temporary folder.")
		return
	}
	e.pass("sandbox", "bubblewrap ran a command")
	if warning != "" {
		e.warn("sandbox", warning, "Run the server as an ordinary user, as the systemd unit does.")
	}
	if !overlayMount.MatchString(mounts) {
		e.warn("sandbox", "no overlays in "+os.TempDir()+": each run copies its checkout and caches, which is slower",
			"Install bubblewrap 0.11 or newer, and keep the data folder on a local ext4, XFS or Btrfs disk.")
	}
	e.checkLimits()
}

// trySandbox runs a command and returns the mounts that it saw. It keeps out of
// the data folder, whose scratch space belongs to the server.
func trySandbox(ctx context.Context) (mounts, warning string, err error) {
	dir, err := os.MkdirTemp("", "handoff-doctor-")
	if err != nil {
		return "", "", err
	}
	defer os.RemoveAll(dir)
	tree := filepath.Join(dir, "tree")
	if err := os.Mkdir(tree, 0o755); err != nil {
		return "", "", err
	}
	box, err := sandbox.New(ctx, sandbox.Options{Dir: filepath.Join(dir, "work")})
	if err != nil {
		return "", "", err
	}
	workspace, err := box.Open(ctx, sandbox.Spec{Tree: tree})
	if err != nil {
		return "", "", err
	}
	command := sandbox.Command{Script: `echo "$(</proc/self/mountinfo)"`, Timeout: time.Minute}
	result, err := workspace.Run(ctx, command)
	return result.Output, box.Warning(), errors.Join(err, workspace.Close())
}

// namespaceRemedy names each thing on this host that may keep bubblewrap from making a user namespace.
func namespaceRemedy(root fs.FS) (fix []string) {
	sysctlIs := func(sysctl, value string) bool {
		text, _ := fs.ReadFile(root, "proc/sys/"+strings.ReplaceAll(sysctl, ".", "/"))
		return strings.TrimSpace(string(text)) == value
	}
	exists := func(name string) bool {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	apparmorRestricts := sysctlIs("kernel.apparmor_restrict_unprivileged_userns", "1")
	if exists(".dockerenv") || exists("run/.containerenv") || exists("run/secrets/kubernetes.io") {
		fix = append(fix, "Start this container with these options "+
			"(in Kubernetes: unconfined seccomp and AppArmor profiles, and procMount: Unmasked):",
			"  --security-opt seccomp=unconfined --security-opt apparmor=unconfined "+
				"--security-opt systempaths=unconfined")
		if apparmorRestricts {
			fix = append(fix,
				"On its host, whose AppArmor restricts user namespaces:",
				"  sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0")
		}
	} else if apparmorRestricts {
		fix = append(fix,
			"AppArmor restricts user namespaces, as on Ubuntu 24.04 and later. Allow them for bubblewrap alone:",
			"  echo 'abi <abi/4.0>, profile handoff-bwrap /usr/bin/bwrap flags=(unconfined) { userns, }'"+
				" | sudo tee /etc/apparmor.d/handoff-bwrap",
			"  sudo apparmor_parser -r /etc/apparmor.d/handoff-bwrap")
	}
	for _, setting := range []string{"user.max_user_namespaces=16384", "kernel.unprivileged_userns_clone=1"} {
		if sysctl, _, _ := strings.Cut(setting, "="); sysctlIs(sysctl, "0") {
			fix = append(fix, sysctl+" is 0. On the host:",
				"  echo "+setting+" | sudo tee -a /etc/sysctl.d/60-handoff.conf && sudo sysctl --system")
		}
	}
	if fix == nil {
		fix = []string{
			"No sysctl forbids user namespaces here. Look for a seccomp filter, an SELinux denial, a container's",
			"default profile, or RestrictNamespaces= or ProtectKernelTunables= in a systemd unit.",
		}
	}
	return fix
}
