package action

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	editVerb = `edit(?:s|ing)?|modif(?:y|ying|ications?)|chang(?:e|es|ing)|touch(?:ing)?|alter(?:ing)?|` +
		`updat(?:e|es|ing)|(?:re|over)writ(?:e|ing)|writ(?:e|es|ing) (?:to|into)|` +
		`mak(?:e|ing) (?:any )?(?:changes|edits)`
	deleteVerb = `delet(?:e|ing|ions?)|remov(?:e|ing|al)`
	runVerb    = `run(?:ning)?|execut(?:e|ing)|invok(?:e|ing)`
	addVerb    = `add(?:ing)?|introduc(?:e|ing)|install(?:ing)?|bump(?:ing)?|upgrad(?:e|ing)`

	article     = `(?:(?:the|an?|any|all|our|this|your) )?`
	pullRequest = `(?: ` + article + `(?:pr|pull request|branch)| anything)?`
	changes     = `(?: (?:changes?|edits?|updates?|upgrades?|bumps?|modifications?))?`
)

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:` + pattern + `)$`) }

// The words around a rule that do not narrow it.
var (
	courtesy = regexp.MustCompile(`(?i)^(?:(?:please|you|we|(?:the )?agents?|may|can|only) )+`)
	negation = regexp.MustCompile(`(?i)^(?:(?:do|must|should|shall|may) ?(?:not|n['’]?t|never)|` +
		`cannot|never|not|no|avoid)(?: ever)? `)
	emphasis = regexp.MustCompile(`(?i)(?:,? (?:at all|ever|please|only|yourself|in any way|` +
		`under any circumstances)|,? because .*)$`)
	// prohibitionLast and keepAsIs put the prohibition after its object.
	prohibitionLast = whole(`(.+) (?:is|are) (?:forbidden|prohibited|not allowed|off[- ]limits|read[- ]only|frozen)`)
	keepAsIs        = whole(`(?:keep|leave) (.+) (?:alone|unchanged|untouched|as[- ]is)|` +
		`(.+) (?:must|should|may) (?:not (?:change|be (?:changed|edited|modified|touched))|` +
		`(?:stay|remain) (?:unchanged|untouched))`)
)

type term struct {
	kind  Kind
	words *regexp.Regexp
}

func lookUp(terms []term, words string) Kind {
	for _, t := range terms {
		if t.words.MatchString(words) {
			return t.kind
		}
	}
	return ""
}

// verbsWithoutObject are complete without an object.
var verbsWithoutObject = []term{
	{ForcePush, whole(`force[-_ ]push(?:es|ing)?` + pullRequest + `|` +
		`(?:git )?push (?:-f|--force|--force-with-lease)|` +
		`rewrit(?:e|ing) ` + article + `(?:git |commit |branch )?history|history rewrit(?:es?|ing)`)},
	{Push, whole(`git push|push(?:es|ing)?` + pullRequest)},
	{Commit, whole(`git commit|commit(?:s|ting)?(?: anything)?`)},
	{Merge, whole(`(?:auto-?|self-)?merg(?:e|es|ing)` + pullRequest +
		`|(?:enabl(?:e|ing)|turn(?:ing)? on) auto[- ]?merge`)},
	{Deploy, whole(`deploy(?:s|ing|ments?)?(?: anything)?`)},
	{Release, whole(`releas(?:e|es|ing)(?: anything)?|` +
		`(?:publish(?:ing)?|cut(?:ting)?|creat(?:e|ing)|mak(?:e|ing)|tag(?:ging)?) ` +
		article + `(?:new )?releases?`)},
	{Retarget, whole(`retarget(?:ing)?` + pullRequest + `|chang(?:e|ing) the (?:base|target) branch`)},
	{Message, whole(`send(?:ing)? ` + article + `messages?`)},
	{Spend, whole(`spend(?:ing)?(?: (?:any )?money)?`)},
}

// areas are the built-in path sets.
var areas = []term{
	{ChangeDependencies, whole(article + `(?:new )?(?:third[- ]party |external )?` +
		`(?:dependenc(?:y|ies)|deps)` + changes)},
	{ChangeCI, whole(article + `(?:(?:ci|ci/cd|github actions)(?: (?:workflows?|pipelines?|config(?:uration)?))?|` +
		`github workflows)(?: files)?` + changes + `|` + article + `workflow files`)},
	{ChangePermissions, whole(article + `workflow permissions` + changes)},
	{ChangeAgentInstructions, whole(article + `agent instruction(?:s| files)` + changes)},
	{ChangePolicy, whole(article + `handoff policy` + changes)},
}

// verbs take an object. The only thing whose adding we can see is a dependency.
var verbs = []term{
	{Edit, whole(editVerb)},
	{Delete, whole(deleteVerb)},
	{Run, whole(runVerb)},
	{ChangeDependencies, whole(addVerb)},
}

var verbPhrase = whole(
	`(` + editVerb + `|` + deleteVerb + `|` + runVerb + `|` + addVerb + `)(?: (?:to |of )?(.+))?`)

// A dotted name is a file only with one of these endings: os.Exit and user.id are not.
var extensions = strings.Fields(`
	bash bat bazel c cc cfg cjs conf cpp cs csproj css csv dart erl ex exs gemspec go golden gradle graphql
	h hcl hpp hs html ini ipynb java js json jsonc jsonl jsx kt kts lock lua md mdx mjs mk mod nix pem php plist png
	prisma properties proto ps1 py pyi rb rs rst scala scss sh snap sql sum svelte svg swift tf tfvars tmpl toml
	ts tsv tsx txt vue xml yaml yml zig`)

var (
	wellKnownFile = regexp.MustCompile(`^(?:(?:Make|Docker|Container|Jenkins|Gem|Rake|Proc|Pip|Just)file|` +
		`LICENSE|NOTICE|CODEOWNERS|\.[a-z][a-z0-9_.-]+)$`)
	productName = regexp.MustCompile(`^(?:Node|Next|Nuxt|Vue|React|Express|Three|D3|Chart)\.js$`)
)
