package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

func TestServiceIsRestartedOnlyWhereThatCanHelp(t *testing.T) {
	t.Parallel()
	bed := must(testbed.New("", t.TempDir()))
	defer bed.Close()
	d := desk{t, bed.Dir, append(os.Environ(),
		"HANDOFF_GITHUB_URL="+bed.Hub.URL, "HANDOFF_ADDR=127.0.0.1:0", "HANDOFF_WEBHOOK_SECRET=hush",
		fmt.Sprint("HANDOFF_APP_ID=", fakehub.AppID), "HANDOFF_PRIVATE_KEY_FILE="+bed.KeyFile())}
	for settings, status := range map[string]string{
		"HANDOFF_APP_ID=shop":                                        "78",
		"HANDOFF_PRIVATE_KEY_FILE=absent.pem":                        "78",
		"PATH=/no/bubblewrap":                                        "78",
		"HANDOFF_DATABASE_URL=postgres:///handoff?host=$PWD/stopped": "2",
	} {
		asService := `sh -c 'exec env SYSTEMD_EXEC_PID=$$ ` + settings + ` "$(command -v handoff)" serve'`
		d.sh(asService+` || echo "status $?."`, "status "+status+".")
	}
}
