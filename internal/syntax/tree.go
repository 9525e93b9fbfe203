package syntax

import (
	"iter"
	"strings"
)

// A Node is a token, or a pair of brackets with what they hold.
type Node struct {
	Kind Kind
	// Text is the token, or the opening bracket. A string has double quotes, whichever it was written with.
	Text  string
	Items []Item
	// Start and End are offsets. Line and EndLine count from 1.
	Start, End, Line, EndLine int
}

// An Item is a statement of a block, or an element of a list. It is never empty.
type Item []Node

// Is reports whether the node is one of some words or symbols, which spaces separate.
func (n Node) Is(texts string) bool {
	if n.Kind != Word && n.Kind != Symbol {
		return false
	}
	for text := range strings.FieldsSeq(texts) {
		if text == n.Text {
			return true
		}
	}
	return false
}

// IsCall reports whether the node is a list in parentheses.
func (n Node) IsCall() bool { return n.Kind == List && n.Text == "(" }

// At returns the zero Node outside the item.
func (item Item) At(i int) Node {
	if i < 0 || i >= len(item) {
		return Node{}
	}
	return item[i]
}

// Last returns the last node.
func (item Item) Last() Node { return item.At(len(item) - 1) }

// Index returns the place of the first of some words or symbols outside any brackets, or -1.
func (item Item) Index(texts string) int {
	for i, n := range item {
		if n.Is(texts) {
			return i
		}
	}
	return -1
}

// All yields the item, and then every item within it.
func (item Item) All() iter.Seq[Item] {
	return func(yield func(Item) bool) { item.visit(yield) }
}

func (item Item) visit(yield func(Item) bool) bool {
	if !yield(item) {
		return false
	}
	for _, n := range item {
		for _, inner := range n.Items {
			if !inner.visit(yield) {
				return false
			}
		}
	}
	return true
}

// Tokens yields the words, numbers, strings and symbols at any depth.
func (item Item) Tokens() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for inner := range item.All() {
			for _, n := range inner {
				if n.Kind < List && !yield(n) {
					return
				}
			}
		}
	}
}

// Has reports whether any token passes the test.
func (item Item) Has(test func(Node) bool) bool {
	for n := range item.Tokens() {
		if test(n) {
			return true
		}
	}
	return false
}

// String is the same for two items that differ only in layout and comments.
func (item Item) String() string {
	var b strings.Builder
	item.write(&b)
	return b.String()
}

func (item Item) write(b *strings.Builder) {
	for _, n := range item {
		b.WriteString(n.Text + " ")
		for _, inner := range n.Items {
			inner.write(b)
			b.WriteString(", ")
		}
		if n.Kind >= List {
			b.WriteString(") ")
		}
	}
}
