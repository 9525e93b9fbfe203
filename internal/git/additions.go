package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// Addition is one run of lines that a commit adds to a file.
type Addition struct {
	Commit, Path string
	Line         int // of the first line, in that commit's file
	Text         string
}

// Additions visits what each commit in base..head adds, oldest first, whatever
// .gitattributes says. A merge adds the lines that are new to all its parents.
// Moving a file adds nothing. With ErrLimit, all that fitted in the limit has been visited.
func (r *Repo) Additions(ctx context.Context, base, head string, visit func(Addition)) error {
	commits, err := r.Commits(ctx, base, head)
	if err != nil {
		return err
	}
	// A combined diff ignores --text, so a merge is compared with each parent.
	// The last comes first: it is usually the base, and differs least.
	var pairs strings.Builder
	for _, commit := range commits {
		if len(commit.Parents) == 0 {
			fmt.Fprintln(&pairs, commit.SHA)
		}
		for _, parent := range slices.Backward(commit.Parents) {
			fmt.Fprintln(&pairs, commit.SHA, parent)
		}
	}
	// If this fails, the diff may still have all that it needs.
	_, fetchErr := r.fetchContent(ctx, strings.Fields(pairs.String())...)
	c := r.patchCommand(ctx, "--stdin", "--always", "--root", "--unified=0", "--find-renames", "-l1000",
		"--diff-filter=d", "--ignore-submodules=all")
	c.Stdin = strings.NewReader(pairs.String())
	reader := additionReader{limit: r.limits.diff}
	err = c.streamPatch(func(out *bufio.Reader) error {
		limited := &io.LimitedReader{R: out, N: r.limits.text + 1}
		reader.in = bufio.NewReader(limited)
		err := reader.visitAll(commits, visit)
		if limited.N == 0 {
			return overLimit("the diff of all commits", r.limits.text)
		}
		return err
	})
	if err == nil && reader.skipped != "" {
		return overLimit(fmt.Sprintf("the added text, with that in %q,", reader.skipped), reader.limit)
	}
	if err != nil {
		return errors.Join(err, fetchErr)
	}
	return nil
}

var hunkHeader = regexp.MustCompile(`^@@ -\S+ \+(\d+)`)

type additionReader struct {
	in           *bufio.Reader
	limit, total int64
	// skipped is a path whose additions did not fit in the limit.
	skipped string
}

func (a *additionReader) visitAll(commits []Commit, visit func(Addition)) error {
	if len(commits) == 0 {
		return nil
	}
	if _, err := a.in.ReadString('\n'); err != nil { // the first heading
		return err
	}
	for _, commit := range commits {
		var runs []Addition
		err := a.readPatch(commit.SHA, func(run Addition) {
			if a.total+int64(len(run.Text)) > a.limit {
				a.skipped = run.Path
				return
			}
			a.total += int64(len(run.Text))
			runs = append(runs, run)
		})
		for range max(len(commit.Parents)-1, 0) {
			if err != nil {
				return err
			}
			added := map[string][]lineRange{}
			err = a.readPatch(commit.SHA, func(run Addition) {
				if int64(len(run.Text)) > a.limit {
					a.skipped = run.Path
				}
				lines := strings.Count(strings.TrimSuffix(run.Text, "\n"), "\n")
				added[run.Path] = append(added[run.Path], lineRange{run.Line, run.Line + lines})
			})
			runs = within(runs, added)
		}
		for _, run := range runs {
			visit(run)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readPatch reads up to and including the next commit's heading.
func (a *additionReader) readPatch(commit string, add func(Addition)) error {
	run := Addition{Commit: commit}
	inHunk := false
	var text strings.Builder
	for {
		line, err := a.in.ReadString('\n')
		ended := errors.Is(err, io.EOF) && line == ""
		if err != nil && !ended {
			return err
		}
		switch {
		case inHunk && strings.HasPrefix(line, "+"):
			// One byte over the limit is enough to have the run skipped.
			room := max(int(a.limit)+1-text.Len(), 0)
			text.WriteString(line[1:min(len(line), 1+room)])
		case text.Len() > 0:
			run.Text = text.String()
			text.Reset()
			add(run)
		}
		line = strings.TrimSuffix(line, "\n")
		switch {
		case ended || isSHA(line):
			return nil
		case strings.HasPrefix(line, "diff --git "):
			inHunk = false
		case !inHunk && strings.HasPrefix(line, "+++ "):
			run.Path, err = patchPath(line[len("+++ "):])
		case hunkHeader.MatchString(line):
			inHunk = true
			run.Line, err = strconv.Atoi(hunkHeader.FindStringSubmatch(line)[1])
		}
		if err != nil {
			return fmt.Errorf("git diff-tree: unexpected heading: %w", err)
		}
	}
}

func patchPath(name string) (path string, err error) {
	path = strings.TrimSuffix(name, "\t") // follows a name that has a space
	if strings.HasPrefix(path, `"`) {
		path, err = strconv.Unquote(path)
	}
	return strings.TrimPrefix(path, "b/"), err
}

type lineRange struct{ first, last int }

// within cuts runs down to their lines in the sorted ranges of their path.
func within(runs []Addition, ranges map[string][]lineRange) []Addition {
	var kept []Addition
	for _, run := range runs {
		lines := slices.Collect(strings.Lines(run.Text))
		list := ranges[run.Path]
		end := run.Line + len(lines) - 1
		i, _ := slices.BinarySearchFunc(list, run.Line, func(r lineRange, line int) int { return r.last - line })
		for ; i < len(list) && list[i].first <= end; i++ {
			first := max(list[i].first, run.Line)
			last := min(list[i].last, end)
			text := strings.Join(lines[first-run.Line:last-run.Line+1], "")
			kept = append(kept, Addition{Commit: run.Commit, Path: run.Path, Line: first, Text: text})
		}
	}
	return kept
}
