package secret

import (
	"iter"
	"slices"
	"strings"
)

// A keywordIndex finds words of two bytes or more in a text. Gitleaks' own trie would take 3 MB for them.
type keywordIndex struct {
	sorted []string
	// from gives, for two bytes, the position after that of the first word that starts with them, or 0.
	from [1 << 16]uint16
}

func newKeywordIndex(keywords iter.Seq[string]) *keywordIndex {
	index := &keywordIndex{sorted: slices.Sorted(keywords)}
	for i, keyword := range slices.Backward(index.sorted) {
		index.from[firstPair(keyword)] = uint16(i + 1)
	}
	return index
}

func firstPair(text string) uint16 { return uint16(text[0])<<8 | uint16(text[1]) }

// in lists the keywords that a text holds, each once.
func (index *keywordIndex) in(text string) (found []string) {
	for ; len(text) >= 2; text = text[1:] {
		pair := firstPair(text)
		if index.from[pair] == 0 {
			continue
		}
		for _, keyword := range index.sorted[index.from[pair]-1:] {
			if firstPair(keyword) != pair {
				break
			}
			if strings.HasPrefix(text, keyword) && !slices.Contains(found, keyword) {
				found = append(found, keyword)
			}
		}
	}
	return found
}
