package takeover

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/handoff-gate/handoff/internal/git"
)

// diffPiece is how much of a diff is searched for secrets at a time.
const diffPiece = 128 << 10

func printGit(ctx context.Context, p *pager, dir string) error {
	p.printf("\n## Git\n")
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNotFound) {
		p.printf("This folder is not a git repository, so there is no snapshot.")
		return nil
	}
	if err != nil {
		return err
	}
	status, err := repo.Status(ctx)
	if err != nil {
		return err
	}
	p.printf("Branch: %s", cmp.Or(oneLine(status.Branch), "none (detached HEAD)"))
	p.printf("Head:   %s", cmp.Or(status.Head, "none (no commit yet)"))
	if len(status.Dirty())+len(status.Untracked) == 0 {
		p.printf("The working tree is clean.")
	}
	printFiles(p, "Staged", status.Staged)
	printFiles(p, "Unstaged", status.Unstaged)
	printFiles(p, "Untracked", status.Untracked)
	if status.Head != "" {
		printCommits(ctx, p, repo, status)
	}
	if len(status.Staged) > 0 {
		p.printf("\n### Staged diff\n")
		if err := repo.StagedDiff(ctx, func(in *bufio.Reader) error { return printDiff(p, in) }); err != nil {
			return err
		}
	}
	if len(status.Unstaged) > 0 {
		p.printf("\n### Unstaged diff\n")
		return repo.UnstagedDiff(ctx, func(in *bufio.Reader) error { return printDiff(p, in) })
	}
	return nil
}

func printFiles(p *pager, state string, names []string) {
	if len(names) > 0 {
		p.quote(fmt.Sprintf("\n%s (%d):", state, len(names)), paths(names))
	}
}

// printDiff prints a patch in pieces. A piece ends between files if it can, and not inside a private key.
func printDiff(p *pager, in *bufio.Reader) error {
	var piece []byte
	inKey := false
	for {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			mark := fmt.Sprintf("%c[a line of over %d KiB is left out]\n", line[0], in.Size()>>10)
			for errors.Is(err, bufio.ErrBufferFull) {
				p.addToHash(string(line))
				line, err = in.ReadSlice('\n')
			}
			p.addToHash(string(line))
			line = []byte(mark)
		}
		isFull := (len(piece) > diffPiece && !inKey) || len(piece) > 2*diffPiece
		if isFull || bytes.HasPrefix(line, []byte("diff --git ")) {
			p.quote("", string(piece))
			piece = piece[:0]
		}
		inKey = bytes.Contains(line, []byte("-----BEGIN")) || (inKey && !bytes.Contains(line, []byte("-----END")))
		piece = append(piece, line...)
		if err != nil {
			p.quote("", string(piece))
			return err
		}
	}
}
