package action

import (
	"path"
	"regexp"
	"slices"
	"strings"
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
	pathPhrase = whole(`(?:(?:anything|everything|` + article + `(?:files?|code)) )?(?:(?P<inside>under|below|in|inside|within) )?` +
		article + `(?:(?P<before>file|folder|directory) )?(?P<path>\S+)(?: (?P<after>files?|folder|directory|dir))?`)
	pathText    = regexp.MustCompile(`^[\pL\pM\pN_.*?/@+,\[\]{}()-]+$`)
	hostPrefix  = regexp.MustCompile(`^[a-z0-9.-]+\.(?:com|org|net|io|dev|in)/`)
	wildcard    = regexp.MustCompile(`\*[./]|/\*|\*.*\.[a-z]+$|^\*\*$`)
	loudName    = regexp.MustCompile(`^[A-Z_]{4,}\.(?:md|txt|rst)$`)
	folderWords = whole(`under|below|folder|directory|dir`)
)

// globIn gives the glob for the files that the words name, or "" if they name something else.
func globIn(words string, afterVerb bool) string {
	m := pathPhrase.FindStringSubmatch(words)
	if m == nil {
		return ""
	}
	inside, before, written, after := m[1], m[2], m[3], m[4]
	name := unquote(written)
	quoted := name != written
	if !pathText.MatchString(name) || hostPrefix.MatchString(name) || checkGlob(name) != nil || !quoted && productName.MatchString(name) {
		return ""
	}
	nested := strings.Contains(name, "/")
	folder := strings.HasSuffix(name, "/") || quoted && folderWords.MatchString(inside) ||
		folderWords.MatchString(before) || folderWords.MatchString(after) && (quoted || nested)
	switch {
	case wildcard.MatchString(name):
		return cleanGlob(name)
	case isFile(name) && (nested || quoted && livesAtRoot(name)):
		return cleanGlob(name)
	case isFile(name):
		return "**/" + name
	case strings.HasSuffix(name, "/") && inside == "":
		return cleanGlob(name)
	case folder || inside != "" && nested:
		return cleanGlob(name + "/**")
	// A slash alone is weak evidence: I/O, origin/main, the route /users.
	case nested && name[0] != '/' && (afterVerb || quoted) && (quoted || name == strings.ToLower(name)):
		return cleanGlob(name)
	}
	return ""
}

func isFile(name string) bool {
	return wellKnownFile.MatchString(path.Base(name)) && !strings.HasSuffix(name, "/") ||
		slices.Contains(extensions, strings.TrimPrefix(path.Ext(name), "."))
}

// livesAtRoot reports whether the name, as written, is by custom a whole path.
func livesAtRoot(name string) bool {
	return dependencyPaths.has(name) || loudName.MatchString(name) || wellKnownFile.MatchString(name)
}
