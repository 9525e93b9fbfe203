package main

import (
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/app"
)

// needsOperator is EX_CONFIG of sysexits.h. The unit does not restart after it.
const needsOperator = 78

// errorStatus is 2, except where systemd would restart a server for ever in vain.
func errorStatus(cmd *cobra.Command, err error) int {
	isService := os.Getenv("SYSTEMD_EXEC_PID") == strconv.Itoa(os.Getpid())
	isServer := cmd.Name() == "serve" || cmd.Name() == "worker"
	if isService && isServer && !app.WorthRestarting(err) {
		return needsOperator
	}
	return 2
}
