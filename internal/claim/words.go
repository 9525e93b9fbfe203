package claim

import (
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A class is the part that a word plays in a claim.
type class int

const (
	// otherWord is any that no class knows. Before a check's name, it narrows the claim.
	otherWord class = iota
	fillerWord
	// leadWord says that something was run, as "verified" does.
	leadWord
	prepositionWord
	verdictWord
	// resultWord is what a runner counts beside the passes.
	resultWord
	negationWord
	exceptWord
	numberWord

	// These name a check.
	kindWord
	checksWord
	toolWord
	commandWord
	installWord
	ciWord

	// These give its reach.
	allWord
	wholeWord
	existingWord
	newWord
	suiteWord
	areaWord
	languageWord
	platformWord
	conditionWord
	byHandWord
)

type word struct {
	// raw is as written, without backticks. text is in lower case.
	raw, text string
	class     class
	kind      lang.Kind
	// offset is where it starts in its phrase, once the asides are gone.
	offset int
}

func (w word) is(classes ...class) bool { return slices.Contains(classes, w.class) }

func oneOf(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

// slowSuites are those that a project's plain test command often leaves out.
const slowSuites = `integration|e2e|end[-_ ]to[-_ ]end|load|stress|system|smoke|` +
	`acceptance|browser|performance|fuzz|visual`

// vocabulary is read from the top. The first match counts.
var vocabulary = []struct {
	class class
	kind  lang.Kind
	words *regexp.Regexp
}{
	{kindWord, lang.Test, oneOf(`(sub)?tests?|testing|specs?|suites?|test ?(cases?|suites?)|doctests?|` +
		`pruebas|testes|テスト|测试`)},
	{kindWord, lang.Lint, oneOf(`lint(s|ers?|ing)?|style checks?|static analysis`)},
	{kindWord, lang.Build, oneOf(`builds?|built|compil(es?|ed|ation)|ビルド|构建`)},
	{kindWord, lang.Types, oneOf(`type[- ]?check(s|ing|er)?|types|type errors`)},
	{toolWord, lang.Lint, oneOf(ecosystem.Pattern(lang.NamedLinter,
		`\w+lint|format(ting|ter)?|fmt|pre-commit|shellcheck`))},
	{toolWord, lang.Types, ecosystem.Exactly(lang.NamedTypeChecker)},
	{toolWord, lang.Test, ecosystem.Exactly(lang.NamedRunner)},
	{checksWord, 0, oneOf(`checks?|commands?|gates?|everything`)},
	{installWord, 0, oneOf(`install(s|ation)?`)},
	{ciWord, 0, oneOf(`ci|ci/cd|github actions|pipelines?`)},

	{verdictWord, 0, oneOf(`pass(e[sd]|ing)?|green|clean(ly)?|succe(ss(ful(ly)?)?|ed(s|ed)?)|ok|fine|[✅✓✔]|` +
		`(no|0|zero|without) (new )?(errors?|failures?|warnings?|issues?|problems?|regressions?|findings?|failed)|` +
		`bestanden|erfolgreich|pasa(n|ron)|passa(m|ram)|passent|réussis|成功|通过|パス`)},
	{resultWord, 0, oneOf(`skip(ped|s)?|x?fail(ed|ing|ures?)|ignored|deselected|pending|warnings?|` +
		`(in )?total|assertions|files|` +
		`packages|times|runs|[\d.]+m?s|seconds`)},
	{exceptWord, 0, oneOf(`except|excluding|apart from|other than|aside from|besides`)},
	{negationWord, 0, oneOf(`no|not|none|never|\w+n't`)},
	{numberWord, 0, oneOf(`~?\d[\d,]*\+?(/\d[\d,]*)?|` + strings.Join(numbers, "|"))},
	{allWord, 0, oneOf(`all|every|both|alle|tod[ao]s|tous|すべて|全て|所有|全部`)},
	{wholeWord, 0, oneOf(`full|whole|entire|complete`)},
	{existingWord, 0, oneOf(`(pre-?)?existing|current|other|remaining`)},
	{newWord, 0, oneOf(`new|newly|added|updated|changed|modified`)},
	{suiteWord, 0, oneOf(`unit|` + slowSuites)},
	{areaWord, 0, oneOf(`front-?end|back-?end|ui|mobile`)},
	{platformWord, 0, oneOf(`windows|win32|mac ?os|mac|os ?x|darwin|linux|ubuntu|unix(-like)?|ios|android|freebsd|` +
		`arm64|aarch64|(all|every|both)( \w+)? (platforms?|os(es)?|operating systems)`)},
	{conditionWord, 0, oneOf(`v?\d+(\.(\d+|x))+|-?race( detector)?|postgres(ql)?|mysql|mariadb|redis|mongo(db)?|docker|` +
		`chrom(e|ium)|firefox|safari|webkit|[atm]san|valgrind|miri|nightly`)},
	{languageWord, 0, ecosystem.Exactly(lang.NamedLanguage)},
	{byHandWord, 0, oneOf(`manual(ly)?|by hand|visually|in (the |a )?browser|(on|in|against) (staging|production)`)},
	{leadWord, 0, oneOf(`verif(y|ied|ication)|confirm(ed)?|validat(ed|ion)|checked|tested|(re-?)?r[au]n|running|` +
		`executed|ensured?|made sure|including|incl|results?|status|that`)},
	{prepositionWord, 0, oneOf(`on|in|for|with|without|under|against|across|` +
		`using|via|by|of|from|at|after|before|when|while`)},
	{fillerWord, 0, oneOf(`the|an?|i|we|my|our|its?|they|them|this|these|those|is|are|was|were|be|been|has|have|do(es)?|` +
		`still|now|also|too|again|then|each|here|local(ly)?|continues?|remains?|stays?|to|as|well|expected|unchanged|` +
		`code(base)?|project|repo(sitory)?|workspace|automated|relevant|related|affected|targeted|focused|regression|` +
		`consistently|reliably|reports?|shows?|complete[sd]|came|comes|back|there|exits?|steps?|jobs?|workflows?|` +
		`previously|changes?|fix|pr|patch|branch|feature|functionality|systems|conditions|` +
		`ones|table(-driven)?|parametri[sz]ed|hooks?|scripts?|flag|enabled|mode|production|release|` +
		`las|los|les|os|die|s|\p{Han}+|[\p{Hiragana}\p{Katakana}ー]+`)},
}

var numbers = strings.Fields("one two three four five six seven eight nine ten eleven twelve")

// token matches the words, with the expressions of several words first.
var token = regexp.MustCompile("(?i)`[^`]+`|" + `\b(?:test (?:cases?|suites?)|type (?:check\w*|errors)|style checks?|` +
	`static analysis|github actions|end to end|mac os|os x|race detector|apart from|other than|aside from|made sure|` +
	`in total|by hand|in (?:the |a )?browser|(?:on|in|against) (?:staging|production)|` +
	`(?:all|every|both)(?: \w+)? (?:platforms?|os(?:es)?|operating systems)|` +
	`(?:no|0|zero|without) (?:new )?(?:errors?|failures?|warnings?|issues?|problems?|regressions?|findings?|failed))\b|` +
	`テスト|测试|ビルド|构建|成功|通过|パス|すべて|全て|所有|全部|[✅✓✔]|[\p{Han}\p{Hiragana}\p{Katakana}ー]|` +
	`\d{1,3}(?:,\d{3})+|~?[\p{Latin}\p{Cyrillic}\d_]+(?:['./@:-][\p{Latin}\p{Cyrillic}\d_]+)*\+?`)

func wordsOf(text string) (all []word) {
	text = strings.ReplaceAll(text, "-clean", " clean")
	for _, at := range token.FindAllStringIndex(text, -1) {
		raw := text[at[0]:at[1]]
		w := word{raw: strings.Trim(raw, "`"), offset: at[0]}
		w.text = strings.TrimSuffix(strings.ToLower(w.raw), "'s")
		w.classify(codeSpan.MatchString(raw))
		// "Node 22" names a version, and no number of tests.
		if w.class == numberWord && len(all) > 0 && all[len(all)-1].is(languageWord, conditionWord, platformWord) {
			w.class = conditionWord
		}
		all = append(all, w)
	}
	return all
}

func (w *word) classify(isCode bool) {
	if isCode && strings.Contains(w.text, " ") && !strings.Contains(w.text, " pass") {
		w.class = commandWord
		w.kind = shell.KindOf(w.raw)
		return
	}
	for _, row := range vocabulary {
		if row.words.MatchString(w.text) && (!isCode || row.class == toolWord || row.class == conditionWord) {
			w.class = row.class
			w.kind = row.kind
			return
		}
	}
}

// Number reads a figure or a small number in words. Of "41/42" it reads the first.
func Number(text string) int {
	digits, _, _ := strings.Cut(strings.ReplaceAll(strings.Trim(text, "~+"), ",", ""), "/")
	if n, err := strconv.Atoi(digits); err == nil || n > 0 {
		return n // a figure too large to read is the largest
	}
	return slices.Index(numbers, strings.ToLower(text)) + 1
}

var (
	camelCase   = regexp.MustCompile(`([a-z])([A-Z][a-z])`)
	suiteInText = regexp.MustCompile(`(?i)end.to.end|[a-z\d]+`)
	suiteName   = oneOf(`unit|` + slowSuites)
	endToEnd    = oneOf(`end.to.end|playwright|cypress|browser`)
)

// SuitesIn lists the suites that a word, a path or a command names.
func SuitesIn(text string) (suites []string) {
	for _, name := range suiteInText.FindAllString(camelCase.ReplaceAllString(text, "$1 $2"), -1) {
		name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "tests"), "test")
		if endToEnd.MatchString(name) {
			name = "e2e"
		}
		if suiteName.MatchString(name) {
			suites = lang.AppendNew(suites, name)
		}
	}
	return suites
}

func suiteOf(w word) string { return SuitesIn(w.text)[0] }

// IsSlowSuite reports whether a suite is one that a project's plain test command often leaves out.
func IsSlowSuite(suite string) bool { return suite != "" && suite != "unit" }

// IsArea reports whether a name is that of a whole side of a product, such as "frontend".
func IsArea(name string) bool { return len(wordsOf(name)) == 1 && wordsOf(name)[0].class == areaWord }

// KindsIn returns the kinds of check that a text names.
func KindsIn(text string) (kinds lang.Kind) {
	for _, w := range wordsOf(text) {
		kinds |= w.kind
	}
	return kinds
}

var platformNames = []struct {
	words *regexp.Regexp
	names []string
}{
	{oneOf(`windows|win32`), []string{"Windows"}},
	{oneOf(`mac.*|os ?x|darwin`), []string{"macOS"}},
	{oneOf(`linux|ubuntu|unix.*`), []string{"Linux"}},
	{oneOf(`(all|every|both) .*`), []string{"Linux", EveryPlatform}},
}

// EveryPlatform stands for those that the repository's CI has.
const EveryPlatform = "every platform"

func platformsOf(w word) []string {
	for _, row := range platformNames {
		if row.words.MatchString(w.text) {
			return row.names
		}
	}
	return []string{w.raw}
}
