package statement

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// The parts of the rules. A rule's one group holds its subjects.
const (
	subjects = `(.+?)`
	was      = `(?:(?:is|are|was|were|has been|have been|got|remains?|stays?) )?`
	changed  = `(?:changed|touched|modified|edited|altered|updated)`
	changes  = `(?:changes?|modifications?|edits?|updates?)`
	change   = `(?:change[sd]?|touch(?:e[sd])?|modif(?:y|ies|ied)|edit(?:s|ed)?|alter(?:s|ed)?|update[sd]?)`
	add      = `(?:add(?:s|ed)?|introduce[sd]?)`
	made     = `(?: ` + was + `(?:made|introduced|included|added|involved))?`
	doesNot  = `(?:(?:does|did|has|have) ?(?:not|n't)|without)`
	no       = `(?:(?:makes?|made|has|contains?|includes?|introduces?|with|there (?:is|are|were)) )?(?:no|zero) `
	// author is who or what makes the change.
	author = `(?:(?:I|we|it|this|(?:this|the|my) (?:PR|pull request|change|patch|fix|diff|branch|refactor(?:ing)?)) )?` +
		`(?:(?:have|also) )?`
	here  = `(?: (?:in|by|with|for) this (?:PR|pull request|change|patch|branch)| here)?`
	count = `(\d+|an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)`
)

// rules each match a whole clause. The first whose subjects are understood counts.
var rules = []struct {
	kind    Kind
	pattern *regexp.Regexp
}{
	{Only, clause(`(?:only|just) ` + subjects + ` ` + was + changed)},
	{Only, clause(`(?:only|just) ` + change + ` ` + subjects)},
	{Only, clause(change + ` (?:only|just|nothing but) ` + subjects)},
	{Only, clause(change + ` ` + subjects + ` only`)},
	{Only, clause(`(?:(?:all|the) )?(?:(?:code |source |production )?` + changes + `|diff|scope|fix)? ?` + was +
		`(?:confined|limited|restricted) to ` + subjects)},
	{Only, clause(`the only (?:files? ` + changed + `|` + changed + ` files?|` + changes + `) ` +
		`(?:is|are|was|were) (?:to )?` + subjects)},
	{Only, clause(subjects + ` (?:is|are|was|were) the only (?:files? ` + changed + `|` + changed + ` files?)`)},
	{Only, clause(`(?:nothing(?: else)?|no (?:other )?(?:files?|` + changes + `))(?: ` + was + changed + `)? ` +
		`(?:outside(?: of)?|other than|besides|except|apart from) ` + subjects + `(?: ` + was + changed + `)?`)},
	{Only, clause(`(?:only (?:one )?files? ` + was + changed + `:|files? ` + changed + `: only) ` + subjects)},
	{Only, clause(`(?:is )?(?:an? )?(?:purely )?` + subjects + `[- ]only(?: (?:` + changes + `|PR|diff))?`)},
	{Only, clause(`(?:is )?(?:only|purely|just) (?:an? )?` + subjects + ` ` + changes)},
	{Only, clause(`(?:is )?(?:a )?(?:single|one)[- ]file (?:change|fix|edit) (?:in|to) ` + subjects)},

	{NoneRemoved, clause(subjects + ` ` + was + `(?:preserved|retained)`)},
	{Unchanged, clause(no + changes + made + ` (?:to|in|of|under) ` + subjects + made)},
	{Unchanged, clause(no + subjects + ` ` + changes + made)},
	{Unchanged, clause(`(?:no|none of|nothing|neither) ` + subjects + ` ` + was + changed)},
	{Unchanged, clause(subjects + ` ` + was + `(?:left )?(?:completely |entirely )?` +
		`(?:unchanged|untouched|unmodified|as[- ]is)`)},
	{Unchanged, clause(subjects + ` (?:stays?|remains?) the same`)},
	{Unchanged, clause(subjects + ` ` + changes + `: none`)},
	{Unchanged, clause(subjects + ` (?:is|are|was|were|has|have|did|does) ?(?:not|n't) ` +
		`(?:been )?(?:` + changed + `|change)`)},
	{Unchanged, clause(doesNot + ` (?:` + change + `|touching|changing|modifying) ` + subjects)},
	{Unchanged, clause(`(?:leaves?|left|keeps?|kept) ` + subjects + ` (?:unchanged|untouched|alone)`)},

	{NoneAdded, clause(`(?:` + add + ` |requires? |needs? )?` + no + `(?:new|extra|additional) ` + subjects + made)},
	{NoneAdded, clause(add + ` no ` + subjects)},
	{NoneAdded, clause(`new ` + subjects + `: none`)},
	{NoneAdded, clause(`((?:\w+ )?migrations?): none`)},
	{NoneAdded, clause(doesNot + ` (?:` + add + `|adding|introducing|require) (?:an? |any )?(?:new )?` + subjects)},
	{NoneAdded, clause(no + subjects + ` ` + was + `(?:added|introduced)`)},
}

func clause(pattern string) *regexp.Regexp { return whole(author + `(?:` + pattern + `)` + here) }

const lost = `(?:removed?|deleted?|dropped|drop|skip(?:ped)?|disabled?|weaken(?:ed)?|loosen(?:ed)?|` + change + `)`

var (
	// noneLost has the subjects first, and didNotLose the verbs.
	noneLost = clause(`(?:no|none of the) ` + subjects + ` ` + was +
		`(` + lost + `(?:(?:,|,? or|,? and|/) ?` + lost + `)*)`)
	didNotLose = clause(doesNot + ` (` + lost + `(?:(?:,|,? or|/) ?` + lost + `)*) ` + subjects)
	hasNone    = clause(no + subjects)
	// noneBroken is refuted by a name that is gone, but git cannot confirm it.
	noneBroken = clause(no + `breaking ` + changes + made + ` (?:to|in) ` + subjects)
	// isAboutCode leaves tests and documentation out of "the fix only touches a.go".
	isAboutCode = mentions(`^((the|this|my|all) )?(fix|(code|source|production) changes?|(front|back)-?end)\b`)
	// addedTests lets anything follow, since it only says what the tests are for.
	addedTests = whole(author + `(?:(added|adds|wrote|includes|including|add) )?(?:` + count + ` )?(new )?` +
		`(?:(?:comprehensive|more|additional|unit|regression|integration|e2e|end-to-end|focused|targeted) )*` +
		`test(?:s|( cases?))?( ` + was + `added)?` +
		`(?:(?: (?:for|to|in|that|which|covering|verifying|under|pass\w*)\b| ` + "`" + `).*)?`)
	fileCount = clause(`(?:only |just )?(?:` + change + ` (?:only |just )?)?` +
		count + ` files?(?: ` + was + changed + `)?`)
	// changedPath names the file first, and may go on to say why.
	changedPath = whole(author + `(?:updated|modified|edited|changed|created|added|deleted|removed) ` +
		"((?:the )?(?:new )?(?:file )?(?:`[^`]+`|(?-i:README|CHANGELOG)(?:\\.md)?)" +
		"(?:(?:,| and|, and) `[^`]+`)*)(?: (?:to (?:[a-z]+ )|with |so that ).*)?")

	isNeeded = regexp.MustCompile(`(?i) ` + was + `(?:needed|required|necessary)\b|\b(?:requires?|needs?)\b`)
	endsNeed = regexp.MustCompile(`(?i) ` + was + `(?:needed|required|necessary)$`)
	aside    = regexp.MustCompile(` ?\([^()]*\)`)
	marks    = regexp.MustCompile("^[^\\pL\\d`.]+|[^\\pL\\d`/*]+$")
)

func mentions(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)` + pattern) }

func withoutAsides(text string) string { return aside.ReplaceAllString(text, "") }

// parseClause returns nil if no rule reads the whole clause.
func parseClause(text string) []Statement {
	text = marks.ReplaceAllString(strings.ReplaceAll(withoutAsides(text), "’", "'"), "")
	if !mayNameSubject.MatchString(text) {
		return nil
	}
	found := parsePlainClause(endsNeed.ReplaceAllString(text, ""))
	for i := range found {
		found[i].IsLoose = found[i].IsLoose || isNeeded.MatchString(text)
	}
	// "No changes to the config are needed" is advice to the reader, unless it is about what every change may bring.
	for i, s := range found {
		if s.IsLoose && s.Kind == Unchanged {
			found[i] = Statement{}
		}
	}
	return found
}

func parsePlainClause(text string) []Statement {
	for _, rule := range rules {
		if m := rule.pattern.FindStringSubmatch(text); m != nil {
			if list, ok := parseSubjects(m[1]); ok {
				if rule.kind == Only && isAboutCode.MatchString(text) {
					list = append(list, Subject{Class: NotCode})
				}
				return []Statement{{Kind: rule.kind, Subjects: list}}
			}
		}
	}
	if m := noneBroken.FindStringSubmatch(text); m != nil {
		list, _ := parseSubjects(m[1])
		if len(list) == 1 && (list[0].Class == PublicAPI || list[0].Class == API) {
			return []Statement{{Kind: NoneRemoved, Subjects: list, IsLoose: true}}
		}
	}
	if m := noneLost.FindStringSubmatch(text); m != nil {
		return parseLosses(m[1], m[2])
	}
	if m := didNotLose.FindStringSubmatch(text); m != nil {
		return parseLosses(m[2], m[1])
	}
	if m := addedTests.FindStringSubmatch(text); m != nil {
		found := parseAddedTests(m[1], m[2], m[3] != "", m[4] != "", m[5] != "")
		for i := range found {
			found[i].readPlaceOfTests(text)
		}
		return found
	}
	if m := fileCount.FindStringSubmatch(text); m != nil && hasVerb.MatchString(text) && claim.Number(m[1]) > 0 {
		return []Statement{{Kind: FileCount, Count: claim.Number(m[1])}}
	}
	if m := changedPath.FindStringSubmatch(text); m != nil {
		if list, ok := parseSubjects(strings.Replace(m[1], "new ", "", 1)); ok {
			return []Statement{{Kind: Changed, Subjects: list}}
		}
	}
	if m := hasNone.FindStringSubmatch(text); m != nil {
		list, ok := parseSubjects(m[1])
		if ok && !slices.ContainsFunc(list, func(s Subject) bool { return s.Class != Migrations }) {
			return []Statement{{Kind: NoneAdded, Subjects: list}}
		}
		// In "no schema changes or new dependencies", both halves share the "no".
		if first, second, found := strings.Cut(m[1], " or "); found {
			return slices.Concat(parsePlainClause("no "+first), parsePlainClause("no "+second))
		}
	}
	return nil
}

var (
	hasVerb = mentions(change)
	losses  = []struct {
		kind  Kind
		verbs *regexp.Regexp
	}{
		{NoneRemoved, mentions(`remove|delete|drop`)},
		{NoneSkipped, mentions(`skip|disable`)},
		{Unchanged, hasVerb},
		{Unchecked, mentions(`weaken|loosen`)},
	}
)

// parseLosses gives each verb of "no tests were removed or skipped" a statement.
func parseLosses(list, verbs string) (found []Statement) {
	parsed, ok := parseSubjects(list)
	for _, loss := range losses {
		if ok && loss.verbs.MatchString(verbs) {
			found = append(found, Statement{Kind: loss.kind, Subjects: parsed})
		}
	}
	return found
}

// parseAddedTests needs words that cannot be a plan: "next: add tests" is one, and "add 3 tests" hardly.
// A summary's line starts with "Add".
func parseAddedTests(verb, number string, isNew, areCases, endsInAdded bool) []Statement {
	added := Statement{Kind: Added, Subjects: []Subject{{Class: Tests}}, Count: claim.Number(number), IsLoose: areCases}
	switch {
	case endsInAdded, verb == "Add", lang.OneOf(strings.ToLower(verb), "added adds wrote"):
	case added.Count > 0 && (isNew || verb == "add"):
	default:
		return nil
	}
	return []Statement{added}
}

var (
	suiteOfTests = mentions(`\b(integration|e2e|end-to-end) tests?\b`)
	placeOfTests = mentions("\\btests?( cases?)?( added)? (in|to|under) (`[^`]+`)(\\W*$| (for|that|to|covering) )")
)

// readPlaceOfTests reads where new tests are said to be, and what they are for.
func (s *Statement) readPlaceOfTests(text string) {
	if m := suiteOfTests.FindStringSubmatch(text); m != nil {
		s.Suite = claim.SuitesIn(m[1])[0]
	}
	if m := placeOfTests.FindStringSubmatch(text); m != nil && IsPath(m[4]) {
		s.Subjects = append(s.Subjects, Subject{Class: Path, Name: strings.Trim(m[4], "`")})
	} else if _, name, found := strings.Cut(text, " for `"); found {
		name, _, _ = strings.Cut(name, "`")
		s.Names = []string{name}
	}
}
