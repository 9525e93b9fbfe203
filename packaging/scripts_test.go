package packaging

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The package's scripts run under bubblewrap, in an empty system. Its apparmor_parser only prints its arguments.
const system = `mkdir -p /etc/apparmor.d/abi /etc/apparmor.d/disable
mkdir -p /proc/sys/kernel /sys/kernel/security/apparmor /tools
mkdir -p /usr/share/handoff
cp /packaging/apparmor-profile /usr/share/handoff
echo handoff:x:100:100::/:/bin/false >/etc/passwd
printf '#!/bin/sh\necho "$1"' >/tools/apparmor_parser
chmod +x /tools/apparmor_parser
touch /etc/apparmor.d/abi/4.0 /proc/sys/kernel/apparmor_restrict_unprivileged_userns
cd /etc/apparmor.d
`

const installUpgradeAndRemove = `
show() { if [ -L usr.bin.handoff ]; then echo link; elif [ -e usr.bin.handoff ]; then echo file; else echo none; fi; }
sh /packaging/postinst configure >/dev/null
sh /packaging/prerm upgrade
sh /packaging/postinst configure 1.0
show
sh /packaging/prerm remove
show`

func TestAppArmorProfileIsLoadedWhereItApplies(t *testing.T) {
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	const loaded = "--replace link --remove none"
	for name, c := range map[string]struct{ change, want string }{
		"Ubuntu 24.04":           {"", loaded},
		"a profile for bwrap":    {"echo 'profile bwrap /usr/bin/bwrap {' >bwrap-userns-restrict", loaded},
		"AppArmor 3":             {"rm abi/4.0", "none none"},
		"no restriction":         {"rm /proc/sys/kernel/*", "none none"},
		"AppArmor is off":        {"rmdir /sys/kernel/security/apparmor", "link none"},
		"turned off":             {"ln -s ../usr.bin.handoff disable/", "none none"},
		"the operator's profile": {"echo 'profile mine /usr/bin/handoff {' >mine", "none none"},
		"under our name":         {"echo 'profile mine /usr/bin/handoff {' >usr.bin.handoff", "file file"},
	} {
		args := []string{"--unshare-all", "--ro-bind", here, "/packaging", "--dev", "/dev"}
		for _, dir := range []string{"/usr", "/bin", "/lib", "/lib64"} {
			args = append(args, "--ro-bind-try", dir, dir)
		}
		args = append(args, "--tmpfs", "/usr/share")
		if _, err := os.Stat("/usr/lib/sysctl.d"); err == nil {
			args = append(args, "--tmpfs", "/usr/lib/sysctl.d")
		}
		args = append(args, "--setenv", "PATH", "/tools:/usr/bin:/bin", "sh", "-ec",
			system+c.change+installUpgradeAndRemove)
		out, err := exec.Command("bwrap", args...).CombinedOutput()
		if got := strings.Join(strings.Fields(string(out)), " "); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}
