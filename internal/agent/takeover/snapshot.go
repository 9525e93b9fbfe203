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

func snapshot(ctx context.Context, p *pager, dir string) error {
	p.say("\n## Git\n")
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNotFound) {
		p.say("This folder is not a git repository, so there is no snapshot.")
		return nil
	}
	if err != nil {
		return err
	}
	status, err := repo.Status(ctx)
	if err != nil {
		return err
	}
	p.say("Branch: %s\nHead:   %s", cmp.Or(oneLine(status.Branch), "none (detached HEAD)"), cmp.Or(status.Head, "none (no commit yet)"))
	if len(status.Dirty())+len(status.Untracked) == 0 {
		p.say("The working tree is clean.")
	}
	files(p, "Staged", status.Staged)
	files(p, "Unstaged", status.Unstaged)
	files(p, "Untracked", status.Untracked)
	if len(status.Staged) > 0 {
		p.say("\n### Staged diff\n")
		if err := repo.StagedDiff(ctx, func(in *bufio.Reader) error { return diff(p, in) }); err != nil {
			return err
		}
	}
	if len(status.Unstaged) > 0 {
		p.say("\n### Unstaged diff\n")
		return repo.UnstagedDiff(ctx, func(in *bufio.Reader) error { return diff(p, in) })
	}
	return nil
}

func files(p *pager, state string, names []string) {
	if len(names) > 0 {
		p.quote(fmt.Sprintf("\n%s (%d):", state, len(names)), paths(names))
	}
}

// diff passes a patch on in pieces, which end between files if they can, and not inside a private key.
func diff(p *pager, in *bufio.Reader) error {
	var piece []byte
	inKey := false
	for {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			mark := fmt.Sprintf("%c[a line of over %d KiB is left out]\n", line[0], in.Size()>>10)
			for errors.Is(err, bufio.ErrBufferFull) {
				p.depend(string(line))
				line, err = in.ReadSlice('\n')
			}
			p.depend(string(line))
			line = []byte(mark)
		}
		if bytes.HasPrefix(line, []byte("diff --git ")) || len(piece) > diffPiece && !inKey || len(piece) > 2*diffPiece {
			p.quote("", string(piece))
			piece = piece[:0]
		}
		inKey = bytes.Contains(line, []byte("-----BEGIN")) || inKey && !bytes.Contains(line, []byte("-----END"))
		if piece = append(piece, line...); err != nil {
			p.quote("", string(piece))
			return err
		}
	}
}
