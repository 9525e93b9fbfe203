package lang

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// An ExamplePattern finds the examples that a language's runner takes from its documentation comments.
type ExamplePattern struct {
	// Documented matches each item that may have such a comment. Its groups are "name", and "doc", which may be empty.
	Documented *regexp.Regexp
	// Example matches one example in a comment, and Margin what is no part of it on a line.
	Example, Margin *regexp.Regexp
}

// A Doc is the place of an item's comment.
type Doc struct {
	Name       string
	Start, End int
	// Key tells items of one name apart, by their order and their number.
	Key string
}

// Docs lists the items in order.
func (p ExamplePattern) Docs(source []byte) (docs []Doc) {
	name := 2 * p.Documented.SubexpIndex("name")
	comment := 2 * p.Documented.SubexpIndex("doc")
	counts := map[string]int{}
	for _, at := range p.Documented.FindAllSubmatchIndex(source, -1) {
		doc := Doc{Name: string(source[at[name]:at[name+1]]), Start: at[comment], End: at[comment+1]}
		counts[doc.Name]++
		doc.Key = fmt.Sprint(doc.Name, " ", counts[doc.Name])
		docs = append(docs, doc)
	}
	for i, doc := range docs {
		docs[i].Key += fmt.Sprint(" of ", counts[doc.Name])
	}
	return docs
}

// Restore gives each item of a file the comment that it has in another version, if its examples differ there.
func (p ExamplePattern) Restore(source, from []byte) []byte {
	comments := map[string][]byte{}
	for _, doc := range p.Docs(from) {
		comments[doc.Key] = from[doc.Start:doc.End]
	}
	var restored []byte
	copied := 0
	for _, doc := range p.Docs(source) {
		examples := p.Example.FindAll(comments[doc.Key], -1)
		isSame := slices.EqualFunc(examples, p.Example.FindAll(source[doc.Start:doc.End], -1), bytes.Equal)
		if len(examples) > 0 && !isSame {
			restored = append(append(restored, source[copied:doc.Start]...), comments[doc.Key]...)
			copied = doc.End
		}
	}
	return append(restored, source[copied:]...)
}

// Code returns a file with all but the examples of one comment blanked. Lines and offsets stay as they are.
func (p ExamplePattern) Code(source []byte, doc Doc) []byte {
	code := bytes.Clone(source[:doc.End])
	blank(code)
	for _, at := range p.Example.FindAllIndex(source[doc.Start:doc.End], -1) {
		example := code[doc.Start+at[0] : doc.Start+at[1]]
		copy(example, source[doc.Start+at[0]:])
		for _, margin := range p.Margin.FindAllIndex(example, -1) {
			blank(example[margin[0]:margin[1]])
		}
	}
	return code
}
