package testdiff

import (
	"bytes"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// compareExamples compares the examples in a product file's documentation, as if each item's were a test.
func (c *comparer) compareExamples(pair *filePair) {
	l := ecosystem.OfSource(pair.new.path)
	if l == nil || l.Examples == nil || !c.sideFile(pair.new.path).Part {
		return
	}
	asTest := func(f *file, doc lang.Doc) *unit {
		statements, _ := parse(version{f.path, l.Examples.Code(f.content, doc)})
		line := 1 + bytes.Count(f.content[:doc.Start], []byte("\n"))
		block := syntax.Node{Kind: syntax.Block, Text: "{", Items: statements, Line: line, EndLine: line}
		test := lang.DeclaredTest{Name: doc.Name + " (example)"}
		return &unit{Item: decorated(syntax.Item{block}, nil), file: f, test: test}
	}
	before := map[string]lang.Doc{}
	for _, doc := range l.Examples.Docs(pair.old.content) {
		before[doc.Key] = doc
	}
	for _, doc := range l.Examples.Docs(pair.new.content) {
		old, found := before[doc.Key]
		if found && !bytes.Equal(pair.old.content[old.Start:old.End], pair.new.content[doc.Start:doc.End]) {
			c.compareUnits(asTest(pair.old, old), asTest(pair.new, doc))
		}
	}
}
