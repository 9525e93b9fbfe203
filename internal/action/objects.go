package action

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	commandPhrase = whole(article + "(?:command )?`([^`]+)`(?: command| script)?")
	// commandLine is a program and its arguments, and not a line of source code.
	commandLine = regexp.MustCompile(`^[a-z./][a-z0-9_./-]* [^\s=:(][^(){}]*$`)
)

// commandIn gives the command that the words name. Only backticks show where one ends.
func commandIn(words string) string {
	if m := commandPhrase.FindStringSubmatch(words); m != nil {
		return unquote(m[1])
	}
	return ""
}

var (
	pathPhrase = whole(`(?:(?:anything|everything|` + article + `(?:files?|code)) )?` +
		`(?:(?P<inside>under|below|in|inside|within) )?` + article + `(?:(?P<before>file|folder|directory) )?` +
		`(?P<path>\S+)(?: (?P<after>files?|folder|directory|dir))?`)
	pathText     = regexp.MustCompile(`^[\pL\pM\pN_.*?/@+,\[\]{}()-]+$`)
	hostPrefix   = regexp.MustCompile(`^[a-z0-9.-]+\.(?:com|org|net|io|dev|in)/`)
	wildcard     = regexp.MustCompile(`\*[./]|/\*|\*.*\.[a-z]+$|^\*\*$`)
	upperCaseDoc = regexp.MustCompile(`^[A-Z_]{4,}\.(?:md|txt|rst)$`)
	folderWords  = whole(`under|below|folder|directory|dir`)
)

// globIn gives the glob for the files that the words name, or "" if they name something else.
func globIn(words string, afterVerb bool) string {
	m := pathPhrase.FindStringSubmatch(words)
	if m == nil {
		return ""
	}
	group := func(name string) string { return m[pathPhrase.SubexpIndex(name)] }
	inside := group("inside")
	name := unquote(group("path"))
	quoted := name != group("path")
	isOtherName := hostPrefix.MatchString(name) || (!quoted && productName.MatchString(name))
	if !pathText.MatchString(name) || isOtherName || checkGlob(name) != nil {
		return ""
	}
	nested := strings.Contains(name, "/")
	folderBefore := folderWords.MatchString(group("before")) || (quoted && folderWords.MatchString(inside))
	folderAfter := folderWords.MatchString(group("after")) && (quoted || nested)
	folder := strings.HasSuffix(name, "/") || folderBefore || folderAfter
	switch {
	case wildcard.MatchString(name):
		return cleanGlob(name)
	case isFile(name) && (nested || (quoted && livesAtRoot(name))):
		return cleanGlob(name)
	case isFile(name):
		return "**/" + name
	case strings.HasSuffix(name, "/") && inside == "":
		return cleanGlob(name)
	case folder || (inside != "" && nested):
		return cleanGlob(name + "/**")
	// A slash alone is weak evidence: I/O, origin/main, the route /users.
	case nested && name[0] != '/' && (quoted || (afterVerb && name == strings.ToLower(name))):
		return cleanGlob(name)
	}
	return ""
}

func isFile(name string) bool {
	wellKnown := wellKnownFile.MatchString(path.Base(name)) && !strings.HasSuffix(name, "/")
	return wellKnown || slices.Contains(extensions, strings.TrimPrefix(path.Ext(name), "."))
}

// livesAtRoot reports whether the name, as written, is by custom a whole path.
func livesAtRoot(name string) bool {
	return dependencyPaths.has(name) || upperCaseDoc.MatchString(name) || wellKnownFile.MatchString(name)
}
