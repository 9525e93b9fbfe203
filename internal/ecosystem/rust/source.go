package rust

import (
	"fmt"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A single quote also starts a lifetime, so it quotes one character at most.
var scanner = lang.NewScanner(lang.Syntax{
	Comment: lang.SlashComment,
	Text:    `#"(?s:.*?)"#|"(?:[^"\\]|\\(?s:.))*"|'\\?.'`,
})

const attributes = `(?:#\[[^\n]*?\]\s*)*`

var tests = lang.TestPattern{
	Start: regexp.MustCompile(attributes + `#\[(?:\w+::)*\w*test\w*(?:\([^\n]*\))?\]\s*` + attributes +
		`(?:pub )?(?:async )?fn (\w+)`),
	End:     regexp.MustCompile(`(?m)^\}`),
	Skips:   regexp.MustCompile(`#\[ignore\b`),
	Repeats: regexp.MustCompile(`#\[(rstest|test_case|case)\b|\bfor\b`),
}

func dependencies(file string, content []byte) ([]lang.Dependency, bool) {
	var manifest map[string]any
	if path.Base(file) != "Cargo.toml" || toml.Unmarshal(content, &manifest) != nil {
		return nil, false
	}
	return dependenciesIn(manifest), true
}

// dependenciesIn looks into every table, since a workspace and each target have lists of their own.
func dependenciesIn(table map[string]any) (all []lang.Dependency) {
	for key, value := range table {
		inner, _ := value.(map[string]any)
		if !strings.HasSuffix(key, "dependencies") {
			all = append(all, dependenciesIn(inner)...)
			continue
		}
		for name, version := range inner {
			details, _ := version.(map[string]any)
			if isOwn := details["path"] != nil || details["workspace"] != nil; !isOwn {
				all = append(all, lang.Dependency{Name: name, Version: fmt.Sprint(version), Dev: key != "dependencies"})
			}
		}
	}
	return all
}
