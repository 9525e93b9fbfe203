package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// An UnavailableError means that this host cannot run the sandbox until someone changes it.
type UnavailableError struct{ error }

func (e UnavailableError) Unwrap() error { return e.error }

// A NamespaceError means that bubblewrap is installed but could not run a
// command. The usual reason is that the host restricts user namespaces.
type NamespaceError struct{ Cause error }

func (e NamespaceError) Error() string {
	return e.Cause.Error() + "; bubblewrap needs user namespaces.\n" + strings.Join(e.Remedy(), "\n")
}

// Remedy says, in lines, what to change on this host.
func (NamespaceError) Remedy() []string {
	program, _ := os.Executable()
	return namespaceRemedy(os.DirFS("/"), cmp.Or(program, "/usr/bin/handoff"))
}

// namespaceRemedy names each thing on a host that may keep a program's bubblewrap from making a user namespace.
func namespaceRemedy(root fs.FS, program string) (fix []string) {
	sysctlIs := func(sysctl, value string) bool {
		text, _ := fs.ReadFile(root, "proc/sys/"+strings.ReplaceAll(sysctl, ".", "/"))
		return strings.TrimSpace(string(text)) == value
	}
	has := func(name string) bool {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	apparmorRestricts := sysctlIs("kernel.apparmor_restrict_unprivileged_userns", "1")
	if has(".dockerenv") || has("run/.containerenv") || has("run/secrets/kubernetes.io") {
		fix = containerRemedy(apparmorRestricts)
	} else if apparmorRestricts {
		fix = append(fix,
			"AppArmor restricts user namespaces, as on Ubuntu 24.04 and later. Allow them for Handoff alone:")
		fix = append(fix, loadProfile(profileName(program), `"`+program+`" `)...)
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

func containerRemedy(apparmorRestricts bool) []string {
	profile := "unconfined"
	if apparmorRestricts {
		profile = "handoff-container"
	}
	fix := []string{
		"Start this container with these options (in Kubernetes: the same profiles, and procMount: Unmasked):",
		"  --security-opt seccomp=unconfined --security-opt apparmor=" + profile +
			" --security-opt systempaths=unconfined",
	}
	if apparmorRestricts {
		fix = append(fix, "On its host, whose AppArmor restricts user namespaces, load that profile first:")
		fix = append(fix, loadProfile(profile, "")...)
	}
	return fix
}

var notInProfileName = regexp.MustCompile(`[^\w-]+`)

// profileName follows AppArmor's custom, as the .deb does: /usr/bin/handoff has usr.bin.handoff.
func profileName(program string) string {
	return strings.Trim(notInProfileName.ReplaceAllString(program, "."), ".")
}

// loadProfile gives the commands for a profile that allows user namespaces and restricts nothing.
func loadProfile(name, attachment string) []string {
	file := "/etc/apparmor.d/" + name
	profile := "abi <abi/4.0>, profile " + name + " " + attachment + "flags=(unconfined) { userns, }"
	return []string{
		"  echo '" + profile + "' | sudo tee " + file,
		"  sudo apparmor_parser -r " + file,
	}
}
