package regexp

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
)

func withAutomaton(pattern string) *Regexp {
	r := MustCompile(pattern)
	r.bytesRead.Store(bytesBeforeAutomaton)
	return r
}

func requireSameAnswers(t *testing.T, ours *Regexp, standard *regexp.Regexp, text string) {
	t.Helper()
	for name, answers := range map[string][2]any{
		"match":       {ours.MatchString(text), standard.MatchString(text)},
		"first":       {ours.FindStringIndex(text), standard.FindStringIndex(text)},
		"all":         {ours.FindAllStringIndex(text, -1), standard.FindAllStringIndex(text, -1)},
		"two":         {ours.FindAllString(text, 2), standard.FindAllString(text, 2)},
		"groups":      {ours.FindAllStringSubmatchIndex(text, -1), standard.FindAllStringSubmatchIndex(text, -1)},
		"replacement": {ours.ReplaceAllString(text, "_"), standard.ReplaceAllString(text, "_")},
		"parts":       {ours.Split(text, -1), standard.Split(text, -1)},
		"expansion":   {ours.ReplaceAllString(text, "<$1>"), standard.ReplaceAllString(text, "<$1>")},
	} {
		if !reflect.DeepEqual(answers[0], answers[1]) {
			t.Errorf("%s of %q in %.80q: got %.80v, want %.80v", name, ours, text, answers[0], answers[1])
		}
	}
}

func randomPattern(dice *rand.Rand, depth int) string {
	atoms := strings.Fields(`a b k K é É 世 . (?s:.) \s \S \w \W \pL [^a] [a-c] \n \b \B ^ $ (?m:^) (?m:$) ` +
		`(?i:k) (?i:é) \x{fffd} [é-世] [^\x00-\x7f]`)
	if depth == 0 {
		return atoms[dice.IntN(len(atoms))]
	}
	first := randomPattern(dice, dice.IntN(depth))
	switch dice.IntN(4) {
	case 0:
		return "(" + first + "|" + randomPattern(dice, depth-1) + ")"
	case 1:
		return "(?:" + first + ")" + strings.Fields("* + ? *? +? ?? {2} {0,2}")[dice.IntN(8)]
	}
	return first + randomPattern(dice, depth-1)
}

func randomText(dice *rand.Rand, letters []string, length int) string {
	var text strings.Builder
	for range length {
		text.WriteString(letters[dice.IntN(len(letters))])
	}
	return text.String()
}

func TestAnAutomatonAnswersAsTheStandardPackageDoes(t *testing.T) {
	letters := []string{"a", "a", "b", "c", "k", "K", "\u212a", "é", "É", "世", "界", " ", "\n", ".", "\xff", "\xe4"}
	dice := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		pattern := randomPattern(dice, 5)
		ours := withAutomaton(pattern)
		standard := regexp.MustCompile(pattern)
		for length := range 16 {
			requireSameAnswers(t, ours, standard, randomText(dice, letters, length))
		}
	}
}

func TestAnAutomatonGivesUpOnATextThatItWouldReadAgainAndAgain(t *testing.T) {
	const pattern = `a*b|c`
	text := strings.Repeat("a", 1000) + "c"
	if _, ok := newAutomaton(pattern).findAll(text, -1); ok {
		t.Error("it went on")
	}
	requireSameAnswers(t, withAutomaton(pattern), regexp.MustCompile(pattern), text)
}

func TestAutomataAreDroppedPastTheirBudget(t *testing.T) {
	const pattern = `a[ab]{20}c` // it has a million states
	ours := withAutomaton(pattern)
	before := automata.drops.Load()
	var readers sync.WaitGroup
	for seed := range uint64(2) {
		readers.Go(func() {
			text := randomText(rand.New(rand.NewPCG(seed, 0)), []string{"a", "b"}, 40_000)
			if ours.MatchString(text) || !ours.MatchString(text+strings.Repeat("a", 21)+"c") {
				t.Error("the answer is wrong")
			}
		})
	}
	readers.Wait()
	if automata.drops.Load() == before {
		t.Error("none was dropped")
	}
}
