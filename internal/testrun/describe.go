package testrun

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	maxMessageBytes = 1000
	maxMessageLines = 10
	maxPlaces       = 40 // tried for one failure
)

var (
	place = regexp.MustCompile(`File "([^"]+)", line (\d+)|([\pL\pN_@+./-]+\.[A-Za-z]+)(?::\[?(\d+))?`)
	// Stack frames and quoted source come after the assertion.
	stackFrame = regexp.MustCompile(
		`^(at \S.*(:\d+|\))( \{)?$|❯ |# \S+:\d+|>? ?\d+ ?\||stack backtrace:|note: run with|goroutine \d+ )`)
)

// describe gives each distinct failure a name, a place in the tree and a short message.
func describe(found []tally.Failure, in Input) []Failure {
	if len(found) == 0 {
		return nil
	}
	files := newTree(in)
	inLog := sync.OnceValue(func() string { return in.firstAbsent(saidAbsent(tally.Lines(in.Output))) })
	var failures []Failure
	for _, f := range found {
		next := Failure{Name: files.relative(f.Name), Message: message(f.Message), Load: f.Load}
		next.Path, next.Line = files.locate(f)
		next.Lacks = in.lacks(f, next.Path, next.Line, inLog)
		if len(failures) < tally.MaxFailures && !slices.Contains(failures, next) {
			failures = append(failures, next)
		}
	}
	return failures
}

func message(lines []string) string {
	var kept []string
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if len(kept) == maxMessageLines || (len(kept) > 0 && stackFrame.MatchString(line)) {
			break
		}
		if line != "" && !slices.Contains(kept, line) {
			kept = append(kept, line)
		}
	}
	text := strings.Join(kept, "\n")
	return strings.ToValidUTF8(text[:min(len(text), maxMessageBytes)], "")
}

// tree finds the tracked file behind a path that a runner printed.
type tree struct {
	root, dir string
	byName    map[string][]string
}

func newTree(in Input) tree {
	files := tree{root: strings.TrimSuffix(in.Root, "/") + "/", dir: in.Dir, byName: map[string][]string{}}
	if in.Files != nil {
		for _, file := range in.Files() {
			files.byName[path.Base(file)] = append(files.byName[path.Base(file)], file)
		}
	}
	return files
}

func (t tree) relative(name string) string {
	if t.root == "/" {
		return name
	}
	return strings.TrimPrefix(name, t.root)
}

// locate prefers the first tracked place with a line to one without.
func (t tree) locate(f tally.Failure) (file string, line int) {
	for _, m := range place.FindAllStringSubmatch(strings.Join(f.Trace, "\n"), maxPlaces) {
		found := t.find(m[1]+m[3], f.Package)
		if n := tally.Number(m[2] + m[4]); found != "" && n > 0 {
			return found, n
		}
		if file == "" {
			file = found
		}
	}
	return file, 0
}

func (t tree) find(printed, pkg string) string {
	printed = t.relative(path.Clean(printed))
	named := t.byName[path.Base(printed)]
	if pkg != "" && !strings.Contains(printed, "/") {
		return inPackage(named, pkg)
	}
	for _, exact := range []string{path.Join(t.dir, printed), printed} {
		if !path.IsAbs(printed) && slices.Contains(named, exact) {
			return exact
		}
	}
	// The command may have changed directory.
	var matches []string
	for _, file := range named {
		if strings.HasSuffix(file, "/"+printed) {
			matches = append(matches, file)
		}
	}
	if len(matches) == 1 {
		return matches[0]
	}
	return ""
}

// inPackage picks the one file whose folder ends most like the package's path.
func inPackage(files []string, pkg string) string {
	want := strings.Split(pkg, "/")
	slices.Reverse(want)
	best := ""
	bestScore := -1
	for _, file := range files {
		folders := strings.Split(file, "/")
		folders = folders[:len(folders)-1]
		slices.Reverse(folders)
		shared := 0
		for shared < min(len(folders), len(want)) && folders[shared] == want[shared] {
			shared++
		}
		score := 2 * shared
		if shared == len(folders) {
			score++
		}
		if score > bestScore {
			best = file
			bestScore = score
		} else if score == bestScore {
			best = ""
		}
	}
	return best
}
