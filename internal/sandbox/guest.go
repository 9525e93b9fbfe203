package sandbox

import (
	"io/fs"
	"os"
	"syscall"
)

// guestID is the host uid and gid ("nobody") that checks get when the server is root.
const guestID = 65534

// A guest runs bubblewrap under guestID, so that a check cannot read root's files.
type guest struct {
	// ids is a user namespace that maps the server's ids to the guest's. It is
	// nil where the kernel refuses one.
	ids *os.File
}

func guestMayEnter(dir fs.FileInfo) bool {
	owner := dir.Sys().(*syscall.Stat_t)
	openToAll := dir.Mode()&0o001 != 0
	openToGroup := owner.Gid == guestID && dir.Mode()&0o010 != 0
	return openToAll || openToGroup || owner.Uid == guestID
}
