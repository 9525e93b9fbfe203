package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// scratchName starts with a dot so that `rm -rf /tmp/*` spares it.
const scratchName = ".handoff"

// Paths are where a workspace's commands find things.
type Paths struct {
	Tree, Bash string
	// Scratch is a folder outside the tree that commands can write to. It exists after ResetScratch.
	Scratch string
}

// Paths returns absolute paths.
func (w *Workspace) Paths() Paths {
	if w.sandbox.unconfined {
		return Paths{Tree: w.tree.files(), Bash: w.bash(), Scratch: filepath.Join(w.root.Name(), scratchName)}
	}
	return Paths{Tree: TreePath, Bash: w.bash(), Scratch: "/tmp/" + scratchName}
}

func (w *Workspace) openScratchParent() (*os.Root, error) {
	if w.sandbox.unconfined {
		return w.root.OpenRoot(".")
	}
	return w.tmp.open()
}

// ResetScratch leaves only these files in the scratch folder. One that starts with #! is executable.
func (w *Workspace) ResetScratch(contents map[string]string) error {
	files, err := w.openScratchParent()
	if err != nil {
		return fmt.Errorf("open the scratch folder: %w", err)
	}
	defer files.Close()
	if err := removeAll(files, scratchName); err != nil {
		return fmt.Errorf("clear the scratch folder: %w", err)
	}
	for name, content := range contents {
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := w.addFile(files, path.Join(scratchName, name), content, mode); err != nil {
			return err
		}
	}
	return nil
}

// ReadScratch returns a regular file of the scratch folder. More than limit bytes is an error.
func (w *Workspace) ReadScratch(name string, limit int64) ([]byte, error) {
	files, err := w.openScratchParent()
	if err != nil {
		return nil, fmt.Errorf("open the scratch folder: %w", err)
	}
	defer files.Close()
	// A command may have put a named pipe there.
	file, err := files.OpenFile(path.Join(scratchName, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, errors.Join(err, fmt.Errorf("%s is not a regular file of at most %d bytes", name, limit))
	}
	return io.ReadAll(io.LimitReader(file, limit))
}
