package sandbox

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestNamespaceRemedy(t *testing.T) {
	const apparmor = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
	off := &fstest.MapFile{Data: []byte("0\n")}
	on := &fstest.MapFile{Data: []byte("1\n")}
	for want, host := range map[string]fstest.MapFS{
		`profile opt.my.handoff "/opt/my/handoff"|apparmor_parser`: {apparmor: on},
		"user.max_user_namespaces=16384":                           {"proc/sys/user/max_user_namespaces": off},
		"kernel.unprivileged_userns_clone=1": {
			"proc/sys/kernel/unprivileged_userns_clone": off,
		},
		"apparmor=unconfined|systempaths=unconfined":                    {".dockerenv": on},
		"apparmor=handoff-container|systempaths=unconfined|On its host": {".dockerenv": on, apparmor: on},
		"seccomp filter": {apparmor: off},
	} {
		got := strings.Join(namespaceRemedy(host, "/opt/my/handoff"), "\n")
		for piece := range strings.SplitSeq(want, "|") {
			if !strings.Contains(got, piece) {
				t.Errorf("no %q in:\n%s", piece, got)
			}
		}
		if strings.Contains(got, "apparmor_restrict") {
			t.Errorf("it lifts the restriction for the whole host:\n%s", got)
		}
	}
}
