package comments

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/handoff-gate/handoff/internal/yamldoc"
)

//go:embed handoff.schema.json
var schemaText string

// Schema returns the JSON Schema of a handoff block.
func Schema() []byte { return []byte(schemaText) }

var compiledSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	const name = "urn:handoff:block"
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(schemaText))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, doc); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
})

func matchSchema(h *Handoff) error {
	schema, err := compiledSchema()
	if err != nil {
		return err
	}
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

// validate records the first way in which h breaks the schema, with its line in the block.
func (d *decoder) validate(h *Handoff, root *yamldoc.Node) {
	err := matchSchema(h)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		line := func(e *jsonschema.ValidationError) int { return root.At(e.InstanceLocation...).Line }
		// The library reports errors in no fixed order.
		first := slices.MinFunc(rootCauses(invalid), func(a, b *jsonschema.ValidationError) int {
			return cmp.Or(line(a)-line(b), strings.Compare(explain(a), explain(b)))
		})
		d.Fail(root.At(first.InstanceLocation...), "%s", explain(first))
	} else if err != nil {
		d.Fail(root, "check against the schema: %v", err)
	}
}

func rootCauses(err *jsonschema.ValidationError) (leaves []*jsonschema.ValidationError) {
	if len(err.Causes) == 0 {
		return append(leaves, err)
	}
	for _, cause := range err.Causes {
		leaves = append(leaves, rootCauses(cause)...)
	}
	return leaves
}

// explain replaces the library's message, which repeats the value and so could show a secret.
func explain(err *jsonschema.ValidationError) string {
	if len(err.InstanceLocation) == 0 {
		return `a handoff needs "verification" or "brief"`
	}
	keys := slices.DeleteFunc(slices.Clone(err.InstanceLocation), func(step string) bool {
		return strings.Trim(step, "0123456789") == ""
	})
	field := keys[len(keys)-1]
	switch rule := err.ErrorKind.(type) {
	case *kind.Enum:
		values := strings.Trim(fmt.Sprint(rule.Want), "[]")
		return fmt.Sprintf("%q must be one of: %s", field, strings.ReplaceAll(values, " ", ", "))
	case *kind.MinLength:
		return fmt.Sprintf("each item of %q needs %q", keys[0], field)
	case *kind.MaxItems:
		return fmt.Sprintf("%q has %d checks; the limit is %d", field, rule.Got, rule.Want)
	case *kind.Pattern:
		return fmt.Sprintf("%q must %s", field, patternRule(path.Base(err.SchemaURL)))
	}
	return fmt.Sprintf("%q does not match the schema", field)
}

func patternRule(definition string) string {
	switch definition {
	case "commit":
		return "be 7 to 64 hex digits, as `git rev-parse HEAD` prints"
	case "sha256":
		return "be 64 hex digits"
	case "base":
		return "be a commit or a branch name"
	}
	return "not hold a NUL character"
}
