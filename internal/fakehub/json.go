package fakehub

import (
	"fmt"
	"strings"
	"time"
)

type object = map[string]any

func nodeID(kind string, id any) string { return fmt.Sprintf("%s_%v", kind, id) }

// timestamp is t as GitHub writes it: whole seconds in UTC, or null.
func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func nullable(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// withLinks adds a NAME_url field under root for each of the space-separated names.
func withLinks(o object, root, names string) object {
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = root + "/" + name
	}
	return o
}

func each[T any](items []T, render func(T) object) []object {
	objects := make([]object, len(items))
	for i, item := range items {
		objects[i] = render(item)
	}
	return objects
}
