package secret

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestKeywordIndexFindsWhatContainsFinds(t *testing.T) {
	index := scanners().keywords
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		var text string
		for range random.IntN(6) {
			keyword := index.sorted[random.IntN(len(index.sorted))]
			text += keyword[random.IntN(2) : len(keyword)-random.IntN(2)]
		}
		want := slices.DeleteFunc(slices.Clone(index.sorted), func(word string) bool { return !strings.Contains(text, word) })
		if got := slices.Sorted(slices.Values(index.in(text))); !slices.Equal(got, want) {
			t.Fatalf("%q holds %q, not %q", text, want, got)
		}
	}
}
