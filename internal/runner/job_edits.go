package runner

import (
	"bytes"
	"errors"
	"os"
	"slices"
)

// A JobEdit is what a job's setup has made of a tracked file.
type JobEdit struct{ Before, After []byte }

// keepJobEdits gives a checkout the job's edits to settings, where the commit has the file that the job began with.
func (a *activeRun) keepJobEdits(tree *checkout) error {
	for file, edit := range a.options.JobEdits {
		if !slices.Contains(tree.files, file) || !bytes.Equal(tree.read(file), edit.Before) {
			continue
		}
		root, err := os.OpenRoot(tree.dir)
		if err != nil {
			return err
		}
		if err := errors.Join(root.WriteFile(file, edit.After, 0o644), root.Close()); err != nil {
			return err
		}
		tree.objects = "" // it is no longer that commit and nothing else
	}
	return nil
}
