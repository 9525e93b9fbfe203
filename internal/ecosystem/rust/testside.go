package rust

import (
	"path"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	checkSections = regexp.MustCompile(`^((workspace\.)?lints\b|profile\.test\b|test$)`)
	// testItem matches the attributes of an item that only a test build has.
	testItem = regexp.MustCompile(attributes + `#\[(?:cfg\((?:all\()?test\b[^\]]*|(?:\w+::)*test(?:\([^\]]*)?)\]`)
)

// withTestSide keeps a source file's code, and takes its test modules from the other version.
func withTestSide(file string, code, tests []byte) ([]byte, bool) {
	switch {
	case path.Base(file) == "Cargo.toml":
		return lang.WithSections(checkSections, code, tests), true
	case path.Ext(file) != ".rs":
		return nil, false
	}
	product, _ := splitTests(code)
	_, items := splitTests(tests)
	return []byte(product + items), true
}

// splitTests parts a file into its outermost test items and the rest.
func splitTests(source []byte) (product, tests string) {
	code := scanner.Scan(source)
	var rest, items strings.Builder
	copied, depth, counted := 0, 0, 0
	for _, at := range testItem.FindAllStringIndex(code.Shape, -1) {
		between := code.Shape[counted:at[0]]
		depth += strings.Count(between, "{") - strings.Count(between, "}")
		counted = at[0]
		length := strings.IndexAny(code.Shape[at[1]:], "{;")
		if depth > 0 || at[0] < copied || length < 0 {
			continue
		}
		end := at[1] + length + 1
		if code.Shape[end-1] == '{' {
			end = code.End(end - 1)
		}
		if strings.HasPrefix(code.Shape[end:], ";") {
			end++
		}
		rest.Write(source[copied:at[0]])
		items.WriteString("\n" + string(source[at[0]:end]) + "\n")
		copied = end
	}
	rest.Write(source[copied:])
	return strings.TrimRight(rest.String(), "\r\n") + "\n", items.String()
}

const fence = "```"

var examples = lang.ExamplePattern{
	Documented: regexp.MustCompile(`(?m)^(?P<doc>(?:[ \t]*///.*\n)*)(?:[ \t]*#\[.*\n)*` +
		`[ \t]*(?:pub\S* )?(?:\w+ )*?(?:fn|struct|enum|trait|type|macro_rules!) (?P<name>\w+)`),
	Example: regexp.MustCompile(`(?s)` + fence + `.*?` + fence),
	Margin:  regexp.MustCompile(`(?m)^[ \t]*///( # )?|` + fence),
}
