package action

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	maxGlobBytes = 4096
	// Matching tries every combination of {a,b} alternatives.
	maxAlternatives = 1024
)

// cleanGlob spells a glob from the repository's root. A leading slash stays
// only where it matters: "/*.sql" is not "*.sql".
func cleanGlob(glob string) string {
	if glob == "" || slices.Contains(strings.Split(glob, "/"), "..") {
		return glob
	}
	clean := path.Clean("/" + glob)[1:]
	if clean == "" || clean == "**" {
		return "**"
	}
	if matchesAnyDepth(clean) && (strings.HasPrefix(glob, "/") || strings.HasPrefix(glob, "./")) {
		clean = "/" + clean
	}
	if strings.HasSuffix(glob, "/") {
		clean += "/"
	}
	return clean
}

// matchesAnyDepth reports whether the glob is for a file's name in any folder.
func matchesAnyDepth(glob string) bool {
	return !strings.Contains(glob, "/") && strings.ContainsAny(glob, "*?[")
}

func checkGlob(glob string) error {
	switch {
	case len(glob) > maxGlobBytes:
		return fmt.Errorf("the glob is longer than %d bytes", maxGlobBytes)
	case strings.HasPrefix(glob, "!"):
		return errors.New("a leading ! cannot negate a glob")
	case slices.Contains(strings.Split(glob, "/"), ".."):
		return errors.New("a glob starts at the repository's root and cannot hold a .. folder")
	case !doublestar.ValidatePattern(glob):
		return errors.New("the glob has an unbalanced or empty [ ] or { }, or ends in a backslash")
	case tooManyAlternatives(glob):
		return fmt.Errorf("the glob's { } lists make more than %d combinations", maxAlternatives)
	}
	return nil
}

func tooManyAlternatives(glob string) bool {
	combinations := 1
	for _, list := range strings.Split(glob, "{")[1:] {
		combinations *= strings.Count(list, ",") + 1
		if combinations > maxAlternatives {
			return true
		}
	}
	return false
}

// FoldPath gives one spelling to the paths that differ only in letter case or Unicode normalisation.
func FoldPath(name string) string {
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
}

var literalBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

// matches reports whether the glob names the file or a folder above it.
func matches(glob, file string) bool {
	glob = norm.NFC.String(glob)
	file = norm.NFC.String(file)
	// As in CODEOWNERS, "docs/*" stops at the folder's own files.
	below := !strings.HasSuffix(glob, "/*")
	glob = strings.TrimSuffix(glob, "/")
	if file == glob || strings.HasPrefix(file, glob+"/") {
		return true
	}
	if !strings.ContainsAny(glob, `*?[{\`) || tooManyAlternatives(glob) {
		return false
	}
	if matchesAnyDepth(glob) {
		glob = "**/" + glob
	}
	glob = strings.TrimPrefix(glob, "/")
	match := func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, file) || (below && doublestar.MatchUnvalidated(glob+"/**", file))
	}
	// Web frameworks put brackets in folder names: app/[id]/**.
	return match(glob) || (strings.Contains(glob, "[") && match(literalBrackets.Replace(glob)))
}
