package lang

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

var sectionHeading = regexp.MustCompile(`^\[\[?\s*([\w.:"*, -]+?)\s*\]\]?\s*(#.*)?$`)

// WithSections returns a TOML or INI file in which the sections whose names match come from another version.
func WithSections(names *regexp.Regexp, text, from []byte) []byte {
	return []byte(sections(text, names, false) + sections(from, names, true))
}

// sections joins the lines of the sections that match, or else of the others. It leaves out empty lines at the end.
func sections(text []byte, names *regexp.Regexp, matching bool) string {
	var kept strings.Builder
	matches := false
	for line := range strings.Lines(string(text)) {
		if m := sectionHeading.FindStringSubmatch(strings.TrimRight(line, "\r\n")); m != nil {
			matches = names.MatchString(m[1])
		}
		if matches == matching {
			kept.WriteString(line)
		}
	}
	return strings.TrimRight(kept.String(), "\r\n") + "\n"
}
