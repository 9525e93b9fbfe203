package yamldoc

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hbollon/go-edlib"
)

// A Decoder turns nodes into Go values and keeps the first fault, so that its
// caller checks once, at the end.
type Decoder struct {
	Fault *Error
}

// Fail records a fault at n, unless there is one already.
func (d *Decoder) Fail(n *Node, format string, args ...any) {
	if d.Fault == nil {
		d.Fault = &Error{n.Line, fmt.Sprintf(format, args...)}
	}
}

// Fields maps each valid key to what reads its value.
type Fields map[string]func(*Node)

// Set is a field that stores what read returns.
func Set[T any](target *T, read func(*Node) T) func(*Node) {
	return func(n *Node) { *target = read(n) }
}

// Each is a field that stores what read returns for each of the value's Items.
// An empty list gives nil.
func Each[T any](target *[]T, read func(*Node) T) func(*Node) {
	return func(n *Node) {
		*target = nil
		for _, item := range n.Items() {
			*target = append(*target, read(item))
		}
	}
}

// Every is like Each, but also reads an item that is only a key, such as
// `- force_push:`. A rule must not vanish because of a stray colon.
func Every[T any](target *[]T, read func(*Node) T) func(*Node) {
	return func(n *Node) {
		*target = nil
		for _, item := range n.asList() {
			if item.Text != "" || len(item.Children) > 0 {
				*target = append(*target, read(item))
			}
		}
	}
}

// Object reads a mapping that may have only the keys of fields.
func (d *Decoder) Object(n *Node, fields Fields) {
	for _, value := range d.Entries(n) {
		read, known := fields[value.Key]
		switch {
		case !known:
			d.Unknown(value, "key", slices.Sorted(maps.Keys(fields)))
		case value.Text != "" || len(value.Children) > 0 || value.Kind == List:
			// A null or blank value is absent, but an empty list may replace a default.
			read(value)
		}
	}
}

// Entries are the values of a mapping, each with its Key.
func (d *Decoder) Entries(n *Node) []*Node {
	if n.Kind == Mapping {
		return n.Children
	}
	if !n.Empty() {
		d.Fail(n, "%s must be a mapping of `key: value` lines", n.Name())
	}
	return nil
}

// Text reads a scalar.
func (d *Decoder) Text(n *Node) string {
	if n.Kind != Scalar && (n.Kind == Mapping || !n.Empty()) {
		d.Fail(n, `%s must be text; put it in quotes if it starts with [ or { or contains ": "`, n.Name())
	}
	return n.Text
}

// Pair reads a scalar, or text such as `edit: docs/**` that YAML took for a
// mapping because of its colon. It puts glue where the colon was.
func (d *Decoder) Pair(n *Node, glue string) string {
	if n.Kind == Mapping && len(n.Children) == 1 && n.Children[0].Kind == Scalar {
		return strings.TrimSpace(n.Children[0].Key + glue + n.Children[0].Text)
	}
	return d.Text(n)
}

// Count reads a whole number that is not negative.
func (d *Decoder) Count(n *Node) int {
	count, err := strconv.ParseUint(d.Text(n), 10, 31)
	if err != nil {
		d.Fail(n, "%s must be a whole number, 0 or more", n.Name())
	}
	return int(count)
}

// Bool reads true, false, yes or no, in any case.
func (d *Decoder) Bool(n *Node) bool {
	word := strings.ToLower(d.Text(n))
	if !slices.Contains([]string{"true", "yes", "false", "no"}, word) {
		d.Fail(n, "%s must be true or false", n.Name())
	}
	return word == "true" || word == "yes"
}

// Version reads the number of a format that has only version 1.
func (d *Decoder) Version(n *Node) int {
	if !slices.Contains([]string{"1", "1.0", "v1"}, strings.ToLower(d.Text(n))) {
		d.Fail(n, `"version" must be 1`)
	}
	return 1
}

// OneOf reads one of the words, written in any case.
func (d *Decoder) OneOf(words ...string) func(*Node) string {
	return func(n *Node) string {
		word := strings.ToLower(d.Text(n))
		if !slices.Contains(words, word) {
			d.Fail(n, "%s must be one of: %s", n.Name(), strings.Join(words, ", "))
		}
		return word
	}
}

// Unknown refuses n's key, and names the nearest valid one.
func (d *Decoder) Unknown(n *Node, noun string, valid []string) {
	if d.Fault != nil {
		return
	}
	unknown := "unknown " + noun + quoteKey(n.Key)
	if parent := quoteKey(n.parentKey); parent != "" && quoteKey(n.Key) == "" {
		unknown += " under" + parent
	}
	key := strings.ToLower(n.Key)
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(key, a) - distance(key, b) })
	listed := strings.Join(valid, ", ")
	switch {
	case n.beforeComma != nil && n.Kind == Null:
		d.Fail(n, "%s: an unquoted comma split the value of %s; put that value in quotes", unknown, n.beforeComma.Name())
	case distance(key, nearest) <= len(nearest)/2 && (n.beforeComma == nil || !strings.Contains(key, " ")):
		d.Fail(n, "%s; did you mean %q?", unknown, nearest)
	case n.beforeComma != nil:
		d.Fail(n, "%s; if an unquoted comma split the value of %s, put that value in quotes (valid: %s)",
			unknown, n.beforeComma.Name(), listed)
	default:
		d.Fail(n, "%s; the nearest is %q (valid: %s)", unknown, nearest, listed)
	}
}

// distance is the edit distance, minus the length of the prefix that the words share:
// "forbids" is nearer to "forbidden" than to "findings".
func distance(a, b string) int {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return edlib.LevenshteinDistance(a, b) - shared
}
