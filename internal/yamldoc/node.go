// Package yamldoc reads one YAML or JSON document strictly. Scalars stay as
// written, every value keeps its line, and no error repeats a value, since a
// value may hold a secret.
package yamldoc

import (
	"fmt"
	"strconv"
)

// An Error is a mistake in a document. Lines count from 1.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// A Kind is the shape of a value.
type Kind int

// The kinds. Null is also what an empty document holds.
const (
	Null Kind = iota
	Scalar
	List
	Mapping
)

// A Node is a value in a document.
type Node struct {
	Kind Kind
	// Key is the nearest key above the value: a list's items have the list's.
	Key string
	// Line is that of the key for a mapping's value, else the value's own.
	Line int
	// Text is a scalar as written, without quotes or surrounding space.
	Text string
	// Children are a list's items or a mapping's values, in the order written.
	Children []*Node

	// These are set for a mapping's value, to explain an unknown key.
	parentKey string
	// beforeComma is the entry before it inside { }, if that has no quotes. This one may be the rest of its text.
	beforeComma *Node
}

// Empty reports whether the value is null or blank, or holds only such values.
func (n *Node) Empty() bool {
	for _, child := range n.Children {
		if !child.Empty() {
			return false
		}
	}
	return n.Text == ""
}

// Items are a list's items without the empty ones. Any other value is a list of one.
func (n *Node) Items() []*Node {
	var items []*Node
	for _, item := range n.asList() {
		if !item.Empty() {
			items = append(items, item)
		}
	}
	return items
}

func (n *Node) asList() []*Node {
	if n.Kind == List {
		return n.Children
	}
	return []*Node{n}
}

// At follows keys and indexes of Items as far as they lead.
func (n *Node) At(path ...string) *Node {
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil {
			if items := n.Items(); i >= 0 && i < len(items) {
				n = items[i]
			}
			continue
		}
		for _, child := range n.Children {
			if n.Kind == Mapping && child.Key == step {
				n = child
				break
			}
		}
	}
	return n
}
