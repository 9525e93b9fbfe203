package comments

import (
	"slices"
	"strings"
	"sync"

	"github.com/handoff-gate/handoff/internal/memo"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/statement"
)

// A field is the part of a handoff that a heading or label names. Most are spelled like the keys of a block.
type field string

const (
	noField        field = ""
	titleField     field = "handoff"
	checksField    field = "verification"
	notesField     field = "notes"
	reviewField    field = "review"
	adviceField    field = "advice"
	forbiddenField field = "forbidden"
	historyField   field = "history"
)

func (f field) in(fields ...field) bool { return slices.Contains(fields, f) }

// describesWork reports whether text in this field can report work that was done.
func (f field) describesWork() bool {
	return f.in(noField, titleField, checksField, notesField,
		"brief", "completed", "status", "claims", "repository", "context")
}

// ignoresLabels reports whether text under this field is never about this work, whatever labels it has.
func (f field) ignoresLabels() bool { return f.in(historyField, adviceField) }

// labels holds the names that people use for each field. The first match wins.
var labels = []struct {
	field field
	names *regexp.Regexp
}{
	{"id", whole(`(handoff|receipt|task) id|id`)},
	{"handoff", whole(`((agent|task|session|work|builder|review(er)?|final|completion|structured|` +
		`project) )*(hand ?off|hand ?over|receipt|übergabe|引き継ぎ|` +
		`交接)( (contract|record|notes?|summary|report|packet|receipt|is ready|ready|md|complete))*( (to|for|` +
		`from) .*)?|completion report`)},
	{"from", whole(`from|sender|sending agent|from agent|handed off by|source agent`)},
	{"to", whole(`to|receiver|recipient|receiving agent|to agent|next agent|hand(ed|ing)? off to|` +
		`(re)?assign(ed)? to|target agent`)},
	{"status", whole(`((completion|task|overall|current) )?status|outcome|state`)},
	{"objective", whole(`(objective|goal|task|purpose|mission|ziel|目的|目标)s?( and)?( acceptance( criteria)?)?`)},
	{"acceptance", whole(`acceptance( criteria)?|definition of done|success criteria|expected( \w+)?`)},
	{"brief", whole(`brief|summary|change summary|tl dr|overview|description|what|zusammenfassung|resumen|résumé|概要`)},
	{"repository", whole(`repo(sitory)?( \w+){0,3}|git( state)?|branch (and )?(commit|head|state)|where`)},
	{"branch", whole(`((working|head|feature) )?branch`)},
	{"base", whole(`base( (branch|commit|sha))?|target branch`)},
	{"commit", whole(`(head|latest|current|last) (commit|sha)|commit( sha)?|head|sha`)},
	{"worktree", whole(`work(ing )?tree( path)?`)},
	{"uncommitted", whole(`(dirty|uncommitted)( files| changes)?`)},
	{"untracked", whole(`untracked( files)?`)},
	{"instructions", whole(`((applicable|standing|user|relevant) )?instructions|conventions`)},
	{"completed", whole(`(work )?(completed|done)( work| so far)?|what (was|i|is) (done|did|changed)|what changed|` +
		`changes( made)?|key changes|changed since \w+|progress|state at transfer|current state|変更内容`)},
	{"changed_files", whole(`(changed|modified|touched) files|files( (changed|modified|touched))?`)},
	{"artifacts", whole(`(artifacts?|artefacts?|deliverables?|outputs)( \w+)?`)},
	{"decisions", whole(`((key|design) )?decisions?( (made|taken|and \w+( \w+)?))?`)},
	{"human", whole(`(decisions?|input|approval) (needed|required)|` +
		`human (gate|decisions?|input|action|blockers?)( \w+)?|` +
		`(needs?|requires?|waiting (on|for)) (a |an |the )?(human|owner|maintainer|person)( \w+)?`)},
	{"resolved", whole(`resolved( blockers)?|blockers resolved`)},
	{"blockers", whole(`((open|current|known|remaining) )?blockers?( (and )?\w+( \w+)?)?|blocking( issues?)?|` +
		`blocked( on| by)?|.{0,3}(ブロッカー|阻塞|阻碍).{0,3}|bloqueos?|bloqueadores|blocages?`)},
	{"forbidden", whole(`(forbidden|prohibited|disallowed|denied|banned)( \w+){0,2}|prohibitions|` +
		`not (permitted|allowed|authori[sz]ed)( \w+){0,2}|` +
		`(do not|don t|never|must not)( (do|touch|modify|edit|change|run))?|don ts|off limits|` +
		`what not to do( next)?|禁止(事項|事项)?|verboten|prohibido`)},
	{"constraints", whole(`(hard )?(constraints?|invariants?|guardrails|restrictions|rules|boundaries)( \w+){0,2}|制約`)},
	{"needs_approval", whole(`(needs?|requires?|requiring) (\w+ )?approval|approval gated( actions)?|` +
		`approval gates?|ask first`)},
	{"next_allowed", whole(`(permitted|allowed) next( actions?| steps?)?`)},
	{"allowed", whole(`(allowed|permitted|authori[sz]ed)( (actions|tools|paths|files|scope|edits))?|` +
		`permissions( granted)?|files in scope|write scope|may edit`)},
	{"authority", whole(`authority|actions`)},
	{"network", whole(`network( access)?`)},
	{"credentials", whole(`credentials`)},
	{"time_budget", whole(`time (budget|limit)|budget`)},
	{"rollback", whole(`rollback( plan| path)?`)},
	{"owners", whole(`owners|ownership|file ownership`)},
	{"integration_owner", whole(`integration owner|integrator`)},
	{"performed", whole(`(external )?side effects( \w+)?|(actions )?performed|actions taken`)},
	{"gates", whole(`(next|required|exit) (gates?|checks)|gates|must pass`)},
	{"done_when", whole(`(done|return) when|success (condition|is)|completion (condition|criteria)`)},
	{"owner", whole(`(next )?owner`)},
	{"next", whole(`((exact|recommended|suggested) )?next( (actions?|steps?|up))?( for .*)?|remaining( work)?|todo|` +
		`follow ups?|nächste schritte|次のステップ|下一步|后续.{0,3}`)},
	{"assumptions", whole(`assumptions?`)},
	{"inference", whole(`inferences?|hypothes[ie]s`)},
	{"recommendation", whole(`recommendations?`)},
	{"unverified", whole(`unverified( claims)?`)},
	{"claims", whole(`claims`)},
	{"risks", whole(`(known )?risks?( \w+){0,2}|known (issues|limitations|gaps)|caveats|limitations`)},
	{"open_questions", whole(`(open |unresolved )?questions?`)},
	{"tools_used", whole(`tools( used)?`)},
	{"omitted", whole(`omitted( context)?|context (omitted|left out)|left out|out of scope`)},
	{"context", whole(`context( references| links)?|references|links|plan|pr|issue`)},
	{"history", whole(`history( .*)?|superseded( .*)?|(previous|earlier) (attempts?|handoffs?)|` +
		`original (prompt|task|issue|request)|prompt for ai agents?|commits|release notes|changelog`)},
	{"advice", whole(`usage( .*)?|examples?( .*)?|how to (use|run|reproduce|try)( .*)?|(steps )?to reproduce|` +
		`repro(duction)?( steps)?|try it( out)?|getting started|install(ation)?|before|` +
		`(suggested|recommended) \w+( \w+)?|for reviewers?|(after|post) merge( .*)?|deploy(ment)?( steps| notes)?`)},
	{"review", whole(`.*\b(for (the |a )?(human|reviewer|maintainer)s?|` +
		`(human|reviewers?|review|maintainer)( \w+){0,2} checklist)( \w+)?`)},
	{"notes", whole(`((additional|other|implementation) )?notes?|result`)},
	{"verification", whole(`(\w+ ){0,2}(tests?|testing|tested|verification|verified|verify|validation|validated|` +
		`checks?|checklist|evidence|qa|quality gates?)( \w+){0,4}|how .*(test|verif|validat).*|` +
		`commands?( (run|executed))?( \w+){0,3}|` +
		`automated|results|not run|testplan|verifikation|prüfung(en)?|pruebas|plan de (pruebas|tests?)|` +
		`verificación|vérifications?|testes|validação|validación|проверка|тесты|тестирование|` +
		`.{0,4}(動作確認|テスト|検証|验证|测试|테스트|검증).{0,4}`)},
}

// whole compiles a pattern that must match an entire label.
func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

const maxLabelBytes = 70

var (
	labelNoise = regexp.MustCompile(`\([^()]*\)|^\W*\d+[.)]\s|\s[—–#-].*|:.*`)
	boldLabel  = regexp.MustCompile(`^(?:\p{So}\s*|\d+[.)]\s*)*(?:\*\*|__)+([^*_]{1,70}?)(?:\*\*|` +
		`__)+\s*([:：—–-]?)\s*`)
	colonLabel  = regexp.MustCompile("^[^:：`]{1,70}(?::(?:\\s+|$)|：)")
	emojiLabel  = regexp.MustCompile(`^\p{So}\s*\p{Lu}[\pL ]{1,24}$`)
	saysOutcome = words(`pass(e[sd])?|fail(s|ed)?|green|clean|succeed(s|ed)|added|updated|manually|locally|` +
		`run the|run all`)
)

// knownLabels spares a label that recurs from being tried against the whole table.
var knownLabels = sync.OnceValue(func() *memo.Memo[string, field] { return memo.New[string, field](128 << 10) })

// fieldNamed reads "🧪 **Test plan** (required):" as the field that it names.
func fieldNamed(label string) field {
	if len(label) > maxLabelBytes || strings.Contains(label, "`") {
		return noField
	}
	if known, ok := knownLabels().Get(label); ok {
		return known
	}
	name := strings.Join(lowerWords(labelNoise.ReplaceAllString(label, " ")), " ")
	for _, row := range labels {
		// "Add tests" is a commit's subject or a step of the work.
		if row.names.MatchString(name) && (row.field != checksField || !changeVerb.MatchString(name)) {
			knownLabels().Put(strings.Clone(label), row.field, len(label))
			return row.field
		}
	}
	return noField
}

// A label is the name that a line starts with, such as "Tests:" or "**Risks**".
type label struct {
	// name is the label itself, and rest is the text after it.
	name, rest string
	// field is noField if the name is not in the table.
	field field
	found bool
}

func newLabel(name, rest string) label {
	return label{name: name, rest: rest, field: fieldNamed(name), found: true}
}

// standsAlone reports whether the line is only a label.
func (l label) standsAlone() bool { return l.found && l.rest == "" }

// givesValue reports whether the line names a field and also gives its value.
func (l label) givesValue() bool { return l.field != noField && l.rest != "" }

// markedLabel finds a label that is bold or ends in a colon.
func markedLabel(text string) label {
	if m := boldLabel.FindStringSubmatch(text); m != nil {
		name := m[1]
		rest := text[len(m[0]):]
		hasSeparator := m[2] != ""
		if hasSeparator || rest == "" || endsSentence.MatchString(name) || strings.HasPrefix(rest, "(") {
			return newLabel(name, rest)
		}
	}
	if checkbox.MatchString(text) {
		return label{}
	}
	return labelBeforeColon(text)
}

func labelBeforeColon(text string) label {
	opening := colonLabel.FindString(text)
	if opening == "" {
		return label{}
	}
	return newLabel(opening[:strings.LastIndexAny(opening, ":：")], text[len(opening):])
}

// label finds the label of a heading or a line.
func (p passage) label() label {
	if p.heading > 0 {
		if l := labelBeforeColon(p.text); l.found {
			return l
		}
		return newLabel(p.text, "")
	}
	if p.depth == 0 && commitPrefix.MatchString(p.text) {
		return label{}
	}
	if l := markedLabel(p.text); l.found {
		return l
	}
	// Without bold or a colon, a line is a label only if it is short and says nothing else.
	const maxWords = 4
	if p.depth > 0 || len(p.text) > 2*maxLabelBytes || !hasAtMostWords(p.text, maxWords) {
		return label{}
	}
	l := newLabel(p.text, "")
	namesField := l.field != noField && !strings.HasSuffix(p.text, ".")
	mayBeLabel := namesField || l.field == titleField || emojiLabel.MatchString(p.text)
	if !mayBeLabel || strings.ContainsAny(p.text, "_`") {
		return label{}
	}
	if saysOutcome.MatchString(p.text) || checkbox.MatchString(p.text) || statement.IsWhole(p.text) {
		return label{}
	}
	return l
}
