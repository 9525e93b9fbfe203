package comments

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// Block writes the handoff as a fenced block. Read gives back the same value
// for any handoff that it returned, if the block is within the size limits.
func (h Handoff) Block() string {
	body := strings.Join(yamlLines(reflect.ValueOf(h)), "\n")
	width := 3
	for _, run := range backtickRun.FindAllString(body, -1) {
		width = max(width, len(run)+1)
	}
	fence := strings.Repeat("`", width)
	return fence + "yaml handoff\n" + body + "\n" + fence + "\n"
}

var (
	backtickRun = regexp.MustCompile("`+")
	// plainScalar starts with nothing that YAML takes for syntax or a number.
	plainScalar = regexp.MustCompile(`^(?:[\pL_/]|\.[\pL/])`)
	// unsafeInPlain is what would end a plain scalar, or give it another type.
	unsafeInPlain = regexp.MustCompile(`(?i): | #|[: ]$|<<|` +
		`^(?:true|false|null|yes|no|on|off|y|n|\.inf|\.nan|_[\d_.].*)$`)
)

// yamlLines writes a value without indentation. Fields keep the order and the names of their JSON.
func yamlLines(v reflect.Value) (lines []string) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(v.Type()) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if value := v.FieldByIndex(field.Index); key != "" && key != "-" && !value.IsZero() {
				lines = append(lines, yamlEntry(key, value)...)
			}
		}
	case reflect.Map:
		owners, _ := reflect.TypeAssert[map[string][]string](v)
		for _, key := range slices.Sorted(maps.Keys(owners)) {
			lines = append(lines, yamlEntry(yamlScalar(key), reflect.ValueOf(owners[key]))...)
		}
	case reflect.Slice:
		for _, item := range v.Seq2() {
			lines = append(lines, indentYAML("- ", yamlLines(item))...)
		}
	case reflect.String:
		return []string{yamlScalar(v.String())}
	default:
		return []string{fmt.Sprint(reflect.Indirect(v))}
	}
	return lines
}

func yamlEntry(key string, value reflect.Value) []string {
	lines := yamlLines(value)
	switch kind := value.Kind(); {
	case len(lines) == 0:
		return nil
	case kind == reflect.Struct || kind == reflect.Map || kind == reflect.Slice:
		return append([]string{key + ":"}, indentYAML("  ", lines)...)
	}
	return []string{key + ": " + lines[0]}
}

// indentYAML puts prefix before the first line, and indents the others to match.
func indentYAML(prefix string, lines []string) []string {
	for i := range lines {
		lines[i] = prefix + lines[i]
		prefix = "  "
	}
	return lines
}

func yamlScalar(text string) string {
	printable := !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
	if printable && plainScalar.MatchString(text) && !unsafeInPlain.MatchString(text) {
		return text
	}
	// Each of Go's escapes means the same in YAML.
	return strconv.Quote(text)
}
