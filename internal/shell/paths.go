package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// folderOptions take a folder to work in as their value.
const folderOptions = "cd pushd -C --prefix --cwd --dir --directory --project"

// InTree finds a path of another machine among the files: it is the longest end of the path that exists.
func InTree(files []string, name string) (string, bool) {
	for parts := strings.Split(strings.TrimPrefix(path.Clean(name), "/"), "/"); len(parts) > 0; parts = parts[1:] {
		if end := path.Join(parts...); exists(files, end) {
			return end, true
		}
	}
	return "", false
}

// WithLocalPaths replaces the paths into the author's own checkout, for a script that starts in dir.
// A folder to work in that matches nothing is the checkout's root. Any other such path stays as it is.
func WithLocalPaths(script, dir string, files []string) string {
	file, ok := parse(script)
	if !ok {
		return script
	}
	r := rewriter{script: script}
	syntax.Walk(file, func(node syntax.Node) bool {
		if expr, isCall := node.(*syntax.CallExpr); isCall {
			dir = r.localPaths(expr, path.Clean(dir), files)
		}
		return true
	})
	return r.apply()
}

// localPaths rewrites one command's words, and returns the working folder after it.
func (r *rewriter) localPaths(expr *syntax.CallExpr, dir string, files []string) string {
	var words []string
	for _, arg := range expr.Args {
		word := unquoted(arg.Parts, false)
		option, value, hasOption := strings.Cut(word, "=")
		prefix := option + "="
		if !hasOption || !strings.HasPrefix(option, "-") {
			prefix = ""
			value = word
			option = ""
			if len(words) > 0 {
				option = words[len(words)-1]
			}
		}
		if local, ok := localPath(value, lang.OneOf(option, folderOptions), dir, files); ok {
			word = prefix + local
			r.replace(arg, lang.Quote(word))
		}
		words = append(words, word)
	}
	if len(words) == 2 && slices.Contains([]string{"cd", "pushd"}, words[0]) {
		return afterCd(dir, words[1])
	}
	return dir
}

func localPath(name string, isWorkingFolder bool, dir string, files []string) (string, bool) {
	if !checkout.MatchString(name) || privateProgram.MatchString(name) || strings.Contains(name, "..") {
		return "", false
	}
	// A short path such as /app/health is more often a route or a pattern.
	const fewestSlashes = 3
	found, isInTree := InTree(files, name)
	if !isWorkingFolder && (!isInTree || strings.Count(name, "/") < fewestSlashes) {
		return "", false
	}
	relative, err := filepath.Rel(dir, path.Clean(found))
	return "./" + relative, err == nil
}
