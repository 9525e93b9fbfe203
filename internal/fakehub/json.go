package fakehub

import (
	"fmt"
	"slices"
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

// fill gives each of the space-separated fields the same value.
func fill(o object, value any, names string) object {
	for name := range strings.FieldsSeq(names) {
		o[name] = value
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

// find returns the first item that is wanted, or nil.
func find[T any](items []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return items[i]
	}
	return nil
}

func filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func newestFirst[T any](items []T) []T {
	reversed := slices.Clone(items)
	slices.Reverse(reversed)
	return reversed
}
