package comments

import (
	"cmp"
	"path"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	// folderPhrase matches "in `web`", "from web/", "inside the web folder" and "cwd: /work/shop/web".
	folderPhrase = regexp.MustCompile("(?i)\\b(?:from|in|inside|within|under|at|cwd:?|(?:working )?dir(?:ectory)?:) " +
		"(?:the )?(?:`([\\w.~/@][\\w./@-]*)`|([\\w.~/-]*/[\\w./-]*)|([\\w.-]+) (?:dir|folder|package|workspace))")
	// beforeRunFolder is what may come before the folder: "fails in `pay/`" says where it failed, not where it ran.
	beforeRunFolder = regexp.MustCompile(`(?i)(^|[(,;:—–]|\b(run|ran|executed|pass(e[sd])?|succeed(s|ed)|clean|green|` +
		`locally|and))[*_]*$`)
	// folderLabel opens a line, as in "`web/`: `npm test`".
	folderLabel = regexp.MustCompile("^[*`]*([\\w.][\\w./-]*/)[*`]*:")
	fileName    = regexp.MustCompile(`\w\.[a-z]\w*$`)
)

// folderOf returns the folder of a sentence's ith command. Commands that are joined in a list share one.
func (s commandSentence) folderOf(i int) string {
	first := i
	for first > 0 && s.mentions[first].joined {
		first--
	}
	last := i
	for last+1 < len(s.mentions) && s.mentions[last+1].joined {
		last++
	}
	shared := ""
	// A folder in parentheses belongs to its own command only.
	if after := s.mentions[last].after; !strings.HasPrefix(strings.TrimSpace(after), "(") {
		shared = folder(after)
	}
	return cmp.Or(folder(s.mentions[i].after), folder(s.mentions[first].before), shared, folder(s.intro()))
}

// folder returns the folder that words such as "(run from web/)" name. Only the tree can tell whether it
// exists, and where a path of the author's machine enters the repository: such a path just loses its start.
func folder(note string) string {
	var dir string
	if label := folderLabel.FindStringSubmatch(note); label != nil {
		dir = label[1]
	} else if m := folderPhrase.FindStringSubmatch(note); m != nil {
		before, _, _ := strings.Cut(note, m[0])
		if beforeRunFolder.MatchString(strings.TrimSpace(before)) {
			dir = strings.TrimRight(m[1]+m[2]+m[3], ".")
		}
	}
	if fileName.MatchString(dir) || rootName.MatchString(dir) {
		return ""
	}
	return changeDir("", dir)
}

var rootName = regexp.MustCompile(`(?i)^(root|repo|repository|project|same|this|that|each|main|master|origin/.*)$`)

// changeDir follows a cd command. It returns "" for the root, and for a folder above it.
func changeDir(dir, to string) string {
	if path.IsAbs(to) || strings.HasPrefix(to, "~") {
		dir = ""
	}
	dir = path.Join(dir, strings.TrimLeft(to, "~/"))
	if strings.HasPrefix(dir, "..") || dir == "." {
		return ""
	}
	return dir
}
