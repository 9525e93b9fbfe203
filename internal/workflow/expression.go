package workflow

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rhysd/actionlint"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A scope holds what is known before a job runs, by lower-case name, such as "matrix.os".
type scope map[string]string

// A value is the result of an expression, as text.
type value struct {
	text  string
	known bool
}

func known(text string) value { return value{text, true} }

func boolean(b bool) value { return known(strconv.FormatBool(b)) }

func (v value) isTrue() bool { return v.known && v.text != "" && v.text != "false" && v.text != "0" }

func (v value) isFalse() bool { return v.known && !v.isTrue() }

func (s scope) with(name, text string) scope {
	wider := maps.Clone(s)
	wider[name] = text
	return wider
}

// only keeps the values of some contexts.
func (s scope) only(contexts ...string) scope {
	narrower := maps.Clone(s)
	maps.DeleteFunc(narrower, func(name, _ string) bool {
		context, _, _ := strings.Cut(name, ".")
		return !slices.Contains(contexts, context)
	})
	return narrower
}

var (
	placeholder = regexp.MustCompile(`(?s)\$\{\{(.*?)\}\}`)
	secretName  = regexp.MustCompile(`(?i)\bsecrets\b|\bgithub\.token\b`)
)

// HasExpression reports whether a text of a Step still depends on something that is only known when it runs.
func HasExpression(text string) bool { return strings.Contains(text, "${{") }

// MaskExpressions puts a variable in the place of each expression, which no shell can parse.
func MaskExpressions(script string) string {
	return placeholder.ReplaceAllLiteralString(script, "$GITHUB_EXPRESSION")
}

func usesSecret(text string) bool {
	return secretName.MatchString(strings.Join(placeholder.FindAllString(text, -1), " "))
}

// fill replaces the expressions whose values are known, and leaves the others as written.
func (s scope) fill(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(written string) string {
		// A variable whose own value is not known gives that value's expression, which may name a secret.
		if v := s.evaluate(written[len("${{") : len(written)-len("}}")]); v.known || v.text != "" {
			return v.text
		}
		return written
	})
}

// condition evaluates an `if`, in a job whose earlier steps have passed.
func (s scope) condition(written *actionlint.String) value {
	source := strings.TrimSpace(text(written))
	if source == "" {
		return boolean(true)
	}
	return s.evaluate(strings.TrimSuffix(strings.TrimPrefix(source, "${{"), "}}"))
}

// mayBeTrue evaluates a setting such as `continue-on-error`.
func (s scope) mayBeTrue(setting *actionlint.Bool) bool {
	switch {
	case setting == nil:
		return false
	case setting.Expression != nil:
		return !s.condition(setting.Expression).isFalse()
	}
	return setting.Value
}

func (s scope) evaluate(source string) value {
	node, err := actionlint.NewExprParser().Parse(actionlint.NewExprLexer(source + "}}"))
	if err != nil {
		return value{}
	}
	return s.valueOf(node)
}

func (s scope) valueOf(node actionlint.ExprNode) value {
	switch node := node.(type) {
	case *actionlint.NullNode:
		return known("")
	case *actionlint.BoolNode:
		return boolean(node.Value)
	case *actionlint.IntNode, *actionlint.FloatNode:
		return known(node.Token().Value)
	case *actionlint.StringNode:
		return known(node.Value)
	case *actionlint.NotOpNode:
		if operand := s.valueOf(node.Operand); operand.known {
			return boolean(operand.isFalse())
		}
	case *actionlint.LogicalOpNode:
		return s.logical(node)
	case *actionlint.CompareOpNode:
		return s.compare(node)
	case *actionlint.FuncCallNode:
		return s.call(node)
	case *actionlint.ObjectDerefNode:
		name := nameOf(node)
		// A combination of a matrix need not have every key.
		_, matrixIsKnown := s["matrix"]
		if text, found := s[name]; found || (matrixIsKnown && strings.HasPrefix(name, "matrix.")) {
			return value{text: text, known: !HasExpression(text)}
		}
	}
	return value{}
}

func nameOf(node actionlint.ExprNode) string {
	switch node := node.(type) {
	case *actionlint.VariableNode:
		return strings.ToLower(node.Name)
	case *actionlint.ObjectDerefNode:
		return nameOf(node.Receiver) + "." + strings.ToLower(node.Property)
	}
	return "?"
}

// logical gives one of the operands, as GitHub does. One operand that is known can decide the result.
func (s scope) logical(node *actionlint.LogicalOpNode) value {
	decides := value.isTrue
	if node.Kind == actionlint.LogicalOpNodeKindAnd {
		decides = value.isFalse
	}
	left := s.valueOf(node.Left)
	if decides(left) {
		return left
	}
	right := s.valueOf(node.Right)
	// With `unknown || 'text'` the truth is known, but the text is not.
	isBoolean := right.text == "true" || right.text == "false"
	if left.known || (decides(right) && isBoolean) {
		return right
	}
	return value{}
}

func (s scope) compare(node *actionlint.CompareOpNode) value {
	left := s.valueOf(node.Left)
	right := s.valueOf(node.Right)
	if !left.known || !right.known || !node.Kind.IsEqualityOp() {
		return value{}
	}
	equal := strings.EqualFold(left.text, right.text)
	return boolean(equal == (node.Kind == actionlint.CompareOpNodeKindEq))
}

var textTests = map[string]func(text, part string) bool{
	"contains": strings.Contains, "startswith": strings.HasPrefix, "endswith": strings.HasSuffix,
}

func (s scope) call(node *actionlint.FuncCallNode) value {
	name := strings.ToLower(node.Callee)
	switch name {
	case "always", "success":
		return boolean(true)
	case "failure", "cancelled":
		return boolean(false)
	}
	test, found := textTests[name]
	if !found || len(node.Args) != 2 {
		return value{}
	}
	whole := s.valueOf(node.Args[0])
	part := s.valueOf(node.Args[1])
	if !whole.known || !part.known {
		return value{}
	}
	return boolean(test(strings.ToLower(whole.text), strings.ToLower(part.text)))
}
