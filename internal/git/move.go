package git

import (
	"context"
	"errors"
	"path"
	"strings"
)

// Move turns an untouched Checkout of one commit into that of another, writing
// only the files that differ. After an error, the checkout is of no use.
func (r *Repo) Move(ctx context.Context, from, to, dir string, objectsAt ...string) error {
	head, err := r.Resolve(ctx, to)
	if err != nil {
		return err
	}
	files, err := r.safeFiles(ctx, head)
	if err != nil {
		return err
	}
	if err := r.checkSize(files); err != nil {
		return err
	}
	changed, err := r.run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", from, head)
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(changed, "\x00") {
		if path.Base(name) == ".gitattributes" {
			return errors.New("git read-tree: other attributes may rewrite the unchanged files")
		}
	}
	work, err := r.writeCopy(ctx, from, dir)
	if err != nil {
		return err
	}
	if err := work.checkGrowth(ctx, files); err != nil {
		return err
	}
	if _, err := work.run(ctx, "read-tree", "--reset", "-u", head); err != nil {
		return err
	}
	return work.finishCheckout(head, objectsAt)
}

// finishCheckout makes a checkout ready for its user.
func (r *Repo) finishCheckout(head string, objectsAt []string) error {
	files := map[string]string{"HEAD": head + "\n", alternates: strings.Join(objectsAt, "\n") + "\n"}
	if err := writeFiles(r.gitDir, files); err != nil {
		return err
	}
	return makeReadable(r.root)
}
