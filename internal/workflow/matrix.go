package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rhysd/actionlint"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A combination is the values of one job of a matrix, in the order of the file.
type combination []assignment

type assignment struct {
	key   string
	value actionlint.RawYAMLValue
	// added is set for a value that `include` adds to a combination. GitHub leaves it out of the job's name.
	added bool
}

// combinations expands a matrix by GitHub's rules. It reports false if the matrix is computed or too large.
func combinations(matrix *actionlint.Matrix) ([]combination, bool) {
	if matrix.Expression != nil || isComputed(matrix.Include) || isComputed(matrix.Exclude) {
		return nil, false
	}
	var all []combination
	if len(matrix.Rows) > 0 {
		all = []combination{nil}
	}
	for _, key := range inFileOrder(matrix.Rows, rowPos) {
		row := matrix.Rows[key]
		if row.Expression != nil || len(all)*len(row.Values) > maxJobs {
			return nil, false
		}
		var longer []combination
		for _, c := range all {
			for _, v := range row.Values {
				longer = append(longer, append(slices.Clone(c), assignment{key: key, value: v}))
			}
		}
		all = longer
	}
	for _, excluded := range listed(matrix.Exclude) {
		all = slices.DeleteFunc(all, func(c combination) bool { return c.agreesWith(excluded) })
	}
	original := len(all)
	for _, included := range listed(matrix.Include) {
		if !addTo(all[:original], included) {
			all = append(all, included)
		}
	}
	return all, true
}

func rowPos(row *actionlint.MatrixRow) *actionlint.Pos {
	if row.Name == nil {
		return row.Expression.Pos
	}
	return row.Name.Pos
}

func assignPos(a *actionlint.MatrixAssign) *actionlint.Pos { return a.Key.Pos }

func isComputed(list *actionlint.MatrixCombinations) bool {
	return list != nil && list.ContainsExpression()
}

func listed(list *actionlint.MatrixCombinations) (all []combination) {
	if list == nil {
		return nil
	}
	for _, entry := range list.Combinations {
		var c combination
		for _, key := range inFileOrder(entry.Assigns, assignPos) {
			c = append(c, assignment{key: key, value: entry.Assigns[key].Value})
		}
		all = append(all, c)
	}
	return all
}

func inFileOrder[T any](items map[string]T, pos func(T) *actionlint.Pos) []string {
	return slices.SortedFunc(maps.Keys(items), func(a, b string) int {
		first := pos(items[a])
		second := pos(items[b])
		return cmp.Or(first.Line-second.Line, first.Col-second.Col, strings.Compare(a, b))
	})
}

func (c combination) index(key string) int {
	return slices.IndexFunc(c, func(a assignment) bool { return a.key == key })
}

// agreesWith reports whether the other combination contradicts none of this one's own values.
func (c combination) agreesWith(other combination) bool {
	return !slices.ContainsFunc(other, func(a assignment) bool {
		i := c.index(a.key)
		return i >= 0 && !c[i].added && !c[i].value.Equals(a.value)
	})
}

// addTo adds an entry of `include` to each combination that agrees with it, and reports whether any did.
func addTo(all []combination, included combination) (found bool) {
	for n, c := range all {
		if !c.agreesWith(included) {
			continue
		}
		found = true
		for _, a := range included {
			if i := all[n].index(a.key); i >= 0 {
				all[n][i].value = a.value
			} else {
				all[n] = append(all[n], assignment{key: a.key, value: a.value, added: true})
			}
		}
	}
	return found
}

// flatten calls visit for each scalar of a value, with its name in expressions.
func flatten(name string, v actionlint.RawYAMLValue, visit func(name, text string)) {
	switch v := v.(type) {
	case *actionlint.RawYAMLString:
		visit(name, v.Value)
	case *actionlint.RawYAMLArray:
		for i, element := range v.Elems {
			flatten(name+"."+strconv.Itoa(i), element, visit)
		}
	case *actionlint.RawYAMLObject:
		for _, key := range inFileOrder(v.Props, actionlint.RawYAMLValue.Pos) {
			flatten(name+"."+key, v.Props[key], visit)
		}
	}
}

// scope adds the combination's values to a scope.
func (c combination) scope(outer scope) scope {
	s := outer.with("matrix", "")
	for _, a := range c {
		flatten("matrix."+a.key, a.value, func(name, text string) { s[name] = outer.fill(text) })
	}
	return s
}

// describe joins the values that keep accepts, as GitHub does in the name of a job.
func (c combination) describe(keep func(assignment) bool) string {
	var texts []string
	for _, a := range c {
		flatten("", a.value, func(_, text string) {
			if text != "" && keep(a) {
				texts = append(texts, text)
			}
		})
	}
	return strings.Join(texts, ", ")
}

var platformKey = regexp.MustCompile(`^(os|platform|runner|runs-on|arch|toolchain|python|py|node|go|rust|java|jdk|` +
	`ruby|php|dotnet|swift|(.*[-_])?(version|ver)s?)$`)

func (c combination) nameSuffix() string {
	return c.describe(func(a assignment) bool { return !a.added })
}

func (c combination) variant() string {
	return c.describe(func(a assignment) bool { return !platformKey.MatchString(a.key) })
}
