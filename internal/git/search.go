package git

import (
	"context"
	"strings"
)

// Holds reports which of the texts are in a file of any of the commits. No text may be empty or have a line end.
func (r *Repo) Holds(ctx context.Context, texts []string, commits ...string) (map[string]bool, error) {
	if err := checkRevs(commits...); err != nil || len(texts) == 0 {
		return nil, err
	}
	// git grep skips what a partial clone lacks. If that cannot be fetched, fewer texts are found.
	_, _ = r.fetchContent(ctx, commits...)
	// The texts may be secrets, so they stay out of the process list.
	args := []string{"grep", "--fixed-strings", "--text", "--only-matching", "-h", "--no-line-number", "--no-column",
		"--no-color", "--no-textconv", "--no-recurse-submodules", "-f", "-"}
	c := r.command(ctx, append(append(args, commits...), "--")...)
	c.Stdin = strings.NewReader(strings.Join(texts, "\n") + "\n")
	out, err := c.output(r.limits.diff)
	if err != nil && !exitedWith1(err) {
		return nil, err
	}
	matches := string(out)
	held := map[string]bool{}
	for _, text := range texts {
		held[text] = strings.Contains(matches, text)
	}
	return held, nil
}

// FilesWith lists a commit's text files that hold a word, in any letter case.
func (r *Repo) FilesWith(ctx context.Context, commit, word string) ([]string, error) {
	if err := checkRevs(commit); err != nil {
		return nil, err
	}
	out, err := r.runCached(ctx, []string{commit}, "grep", "--fixed-strings", "--ignore-case", "-I", "-l", "-z",
		"--no-color", "--no-textconv", "--no-recurse-submodules", "-e", word, commit, "--")
	if err != nil && !exitedWith1(err) {
		return nil, err
	}
	var files []string
	for name := range strings.SplitSeq(out, "\x00") {
		if file, found := strings.CutPrefix(name, commit+":"); found {
			files = append(files, file)
		}
	}
	return files, nil
}
