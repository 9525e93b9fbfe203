package regexp

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// bytesToSkip finds bytes with which no match starts, other than at the start of a text.
func bytesToSkip(program *syntax.Prog) (skips [256]bool) {
	var starts [256]bool
	for pair := range slices.Chunk(firstCharacters(program, uint32(program.Start), map[uint32]bool{}), 2) {
		last := int(string(pair[1])[0])
		if pair[0] <= utf8.RuneError && utf8.RuneError <= pair[1] {
			// Any byte beyond ASCII may be invalid, and is then read as RuneError.
			pair[0] = min(pair[0], utf8.RuneSelf-1)
			last = len(starts) - 1
		}
		for b := int(string(pair[0])[0]); b <= last; b++ {
			starts[b] = true
		}
	}
	// In English, the stretches between two such letters are too short to gain from skipping.
	startsWithLetter := slices.Contains(starts['a':'z'+1], true)
	for b := range skips {
		skips[b] = !starts[b] && (b >= utf8.RuneSelf || !startsWithLetter)
	}
	return skips
}

// firstCharacters returns pairs of bounds for the characters that a program may read first, from a place on.
func firstCharacters(program *syntax.Prog, at uint32, visited map[uint32]bool) (pairs []rune) {
	inst := &program.Inst[at]
	needsTextStart := inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&syntax.EmptyBeginText != 0
	if visited[at] || inst.Op == syntax.InstFail || needsTextStart {
		return nil
	}
	visited[at] = true
	switch inst.Op {
	case syntax.InstMatch:
		return []rune{0, unicode.MaxRune}
	case syntax.InstAlt, syntax.InstAltMatch:
		return append(firstCharacters(program, inst.Out, visited), firstCharacters(program, inst.Arg, visited)...)
	case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
		return firstCharacters(program, inst.Out, visited)
	}
	if len(inst.Rune) != 1 {
		return slices.Clone(inst.Rune)
	}
	letter := inst.Rune[0]
	for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
		pairs = append(pairs, other, other)
	}
	return append(pairs, letter, letter)
}
