package comments

import (
	"bytes"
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

// validate records the schema's first complaint about h, at its line in the block.
func (d *decoder) validate(h *Handoff, root *yamldoc.Node) {
	err := matchSchema(h)
	var invalid *jsonschema.ValidationError
	if errors.As(err, &invalid) {
		// The library finds faults in no fixed order.
		first := slices.MinFunc(faults(invalid), func(a, b *jsonschema.ValidationError) int {
			if lines := root.At(a.InstanceLocation...).Line - root.At(b.InstanceLocation...).Line; lines != 0 {
				return lines
			}
			return strings.Compare(explain(a), explain(b))
		})
		d.Fail(root.At(first.InstanceLocation...), "%s", explain(first))
	} else if err != nil {
		d.Fail(root, "check against the schema: %v", err)
	}
}

func faults(err *jsonschema.ValidationError) (leaves []*jsonschema.ValidationError) {
	if len(err.Causes) == 0 {
		return append(leaves, err)
	}
	for _, cause := range err.Causes {
		leaves = append(leaves, faults(cause)...)
	}
	return leaves
}

// explain words a fault anew, because the library's messages repeat the value.
func explain(err *jsonschema.ValidationError) string {
	if len(err.InstanceLocation) == 0 {
		return `a handoff needs "verification" or "brief"`
	}
	keys := slices.DeleteFunc(slices.Clone(err.InstanceLocation), func(step string) bool {
		return strings.Trim(step, "0123456789") == ""
	})
	field := keys[len(keys)-1]
	switch fault := err.ErrorKind.(type) {
	case *kind.Enum:
		return fmt.Sprintf("%q must be one of: %s", field, strings.ReplaceAll(strings.Trim(fmt.Sprint(fault.Want), "[]"), " ", ", "))
	case *kind.MinLength:
		return fmt.Sprintf("each item of %q needs %q", keys[0], field)
	case *kind.MaxItems:
		return fmt.Sprintf("%q has %d checks; the limit is %d", field, fault.Got, fault.Want)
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
