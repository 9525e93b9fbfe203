package git

import (
	"bufio"
	"context"
	"strconv"
	"strings"
)

// A DiffLine is one line of a file's diff.
type DiffLine struct {
	// Sign is '+', '-' or ' '. Number is the line's in the new file, or that of the next line for a removed one.
	Sign   byte
	Number int
	Text   string
}

// FileDiff compares a file with what it was at oldPath, with two lines of context. Changes of space do not count.
func (r *Repo) FileDiff(ctx context.Context, from, to, oldPath, path string) ([]DiffLine, error) {
	if err := checkRevs(from, to); err != nil {
		return nil, err
	}
	return withContent(ctx, r, []string{from, to}, func() (lines []DiffLine, err error) {
		c := r.patchCommand(ctx, "--unified=2", "--ignore-all-space", "--find-renames", from, to, "--", oldPath, path)
		err = c.streamPatch(func(out *bufio.Reader) error {
			scanner := bufio.NewScanner(out)
			scanner.Buffer(nil, int(r.limits.text))
			number := 0
			for scanner.Scan() {
				line := scanner.Text()
				switch m := hunkHeader.FindStringSubmatch(line); {
				case m != nil:
					number, _ = strconv.Atoi(m[1]) // it has only digits
				case number == 0 || line == "" || line[0] == '\\':
				case !strings.Contains("+- ", line[:1]):
					number = 0 // another file's heading
				default:
					lines = append(lines, DiffLine{Sign: line[0], Number: number, Text: line[1:]})
					if line[0] != '-' {
						number++
					}
				}
			}
			return scanner.Err()
		})
		return lines, err
	})
}
