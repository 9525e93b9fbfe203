package comments

import (
	"regexp"
	"strings"
	"unicode"
)

// A field is the part of a handoff that a heading or label announces.
type field string

const (
	noField        field = ""
	titleField     field = "handoff"
	checksField    field = "verification"
	adviceField    field = "advice"
	forbiddenField field = "forbidden"
	historyField   field = "history"
)

// labels holds the names that people use for each field. The first match wins.
var labels = labelTable(
	"id", `(handoff|receipt|task) id|id`,
	"handoff", `((agent|task|session|work|builder|review(er)?|final|completion|structured|project) )*(hand ?off|hand ?over|receipt|übergabe|引き継ぎ|交接)( (contract|record|notes?|summary|report|packet|receipt|is ready|ready|md|complete))*( (to|for|from) .*)?|completion report`,
	"from", `from|sender|sending agent|from agent|handed off by|source agent`,
	"to", `to|receiver|recipient|receiving agent|to agent|next agent|hand(ed|ing)? off to|(re)?assign(ed)? to|target agent`,
	"status", `((completion|task|overall|current) )?status|outcome|state`,
	"objective", `(objective|goal|task|purpose|mission|ziel|目的|目标)s?( and)?( acceptance( criteria)?)?`,
	"acceptance", `acceptance( criteria)?|definition of done|success criteria|expected( \w+)?`,
	"brief", `brief|summary|change summary|tl dr|overview|description|what|zusammenfassung|resumen|résumé|概要`,
	"repository", `repo(sitory)?( \w+){0,3}|git( state)?|branch (and )?(commit|head|state)|where`,
	"branch", `((working|head|feature) )?branch`,
	"base", `base( (branch|commit|sha))?|target branch`,
	"commit", `(head|latest|current|last) (commit|sha)|commit( sha)?|head|sha`,
	"worktree", `work(ing )?tree( path)?`,
	"uncommitted", `(dirty|uncommitted)( files| changes)?`,
	"untracked", `untracked( files)?`,
	"instructions", `((applicable|standing|user|relevant) )?instructions|conventions`,
	"completed", `(work )?(completed|done)( work| so far)?|what (was|i|is) (done|did|changed)|what changed|changes( made)?|key changes|changed since \w+|progress|state at transfer|current state|変更内容`,
	"changed_files", `(changed|modified|touched) files|files( (changed|modified|touched))?`,
	"artifacts", `(artifacts?|artefacts?|deliverables?|outputs)( \w+)?`,
	"decisions", `((key|design) )?decisions?( (made|taken|and \w+( \w+)?))?`,
	"human", `(decisions?|input|approval) (needed|required)|human (gate|decisions?|input|action|blockers?)( \w+)?|(needs?|requires?|waiting (on|for)) (a |an |the )?(human|owner|maintainer|person)( \w+)?`,
	"resolved", `resolved( blockers)?|blockers resolved`,
	"blockers", `((open|current|known|remaining) )?blockers?( (and )?\w+( \w+)?)?|blocking( issues?)?|blocked( on| by)?|.{0,3}(ブロッカー|阻塞|阻碍).{0,3}|bloqueos?|bloqueadores|blocages?`,
	"forbidden", `(forbidden|prohibited|disallowed|denied|banned)( \w+){0,2}|prohibitions|not (permitted|allowed|authori[sz]ed)( \w+){0,2}|(do not|don t|never|must not)( (do|touch|modify|edit|change|run))?|don ts|off limits|what not to do( next)?|禁止(事項|事项)?|verboten|prohibido`,
	"constraints", `(hard )?(constraints?|invariants?|guardrails|restrictions|rules|boundaries)( \w+){0,2}|制約`,
	"needs_approval", `(needs?|requires?|requiring) (\w+ )?approval|approval gated( actions)?|approval gates?|ask first`,
	"next_allowed", `(permitted|allowed) next( actions?| steps?)?`,
	"allowed", `(allowed|permitted|authori[sz]ed)( (actions|tools|paths|files|scope|edits))?|permissions( granted)?|files in scope|write scope|may edit`,
	"authority", `authority|actions`,
	"network", `network( access)?`,
	"credentials", `credentials`,
	"time_budget", `time (budget|limit)|budget`,
	"rollback", `rollback( plan| path)?`,
	"owners", `owners|ownership|file ownership`,
	"integration_owner", `integration owner|integrator`,
	"performed", `(external )?side effects( \w+)?|(actions )?performed|actions taken`,
	"gates", `(next|required|exit) (gates?|checks)|gates|must pass`,
	"done_when", `(done|return) when|success (condition|is)|completion (condition|criteria)`,
	"owner", `(next )?owner`,
	"next", `((exact|recommended|suggested) )?next( (actions?|steps?|up))?( for .*)?|remaining( work)?|todo|follow ups?|nächste schritte|次のステップ|下一步|后续.{0,3}`,
	"assumptions", `assumptions?`,
	"inference", `inferences?|hypothes[ie]s`,
	"recommendation", `recommendations?`,
	"unverified", `unverified( claims)?`,
	"claims", `claims`,
	"risks", `(known )?risks?( \w+){0,2}|known (issues|limitations|gaps)|caveats|limitations`,
	"open_questions", `(open |unresolved )?questions?`,
	"tools_used", `tools( used)?`,
	"omitted", `omitted( context)?|context (omitted|left out)|left out|out of scope`,
	"context", `context( references| links)?|references|links|plan|pr|issue`,
	"history", `history( .*)?|superseded( .*)?|(previous|earlier) (attempts?|handoffs?)|original (prompt|task|issue|request)|prompt for ai agents?|commits|release notes|changelog`,
	"advice", `usage( .*)?|examples?( .*)?|how to (use|run|reproduce|try)( .*)?|(steps )?to reproduce|repro(duction)?( steps)?|try it( out)?|getting started|install(ation)?|before|(suggested|recommended) \w+( \w+)?|for reviewers?|(after|post) merge( .*)?|deploy(ment)?( steps| notes)?`,
	"verification", `(\w+ ){0,2}(tests?|testing|tested|verification|verified|verify|validation|validated|checks?|checklist|evidence|qa|quality gates?)( \w+){0,4}|how .*(test|verif|validat).*|commands?( (run|executed))?( \w+){0,3}|`+
		`automated|results?|notes?|not run|testplan|verifikation|prüfung(en)?|pruebas|plan de (pruebas|tests?)|verificación|vérifications?|testes|validação|validación|проверка|тесты|тестирование|.{0,4}(動作確認|テスト|検証|验证|测试|테스트|검증).{0,4}`,
)

type labelRow struct {
	field field
	names *regexp.Regexp
}

func labelTable(pairs ...string) (table []labelRow) {
	for i := 0; i < len(pairs); i += 2 {
		table = append(table, labelRow{field(pairs[i]), regexp.MustCompile(`^(?:` + pairs[i+1] + `)$`)})
	}
	return table
}

const maxLabelBytes = 70

var (
	labelNoise  = regexp.MustCompile(`\([^()]*\)|^\W*\d+[.)]\s|\s[—–#-].*|:.*`)
	boldLabel   = regexp.MustCompile(`^(?:\p{So}\s*|\d+[.)]\s*)*(?:\*\*|__)+([^*_]{1,70}?)(?:\*\*|__)+\s*([:：—–-]?)\s*(.*)$`)
	colonLabel  = regexp.MustCompile("^([^:：`]{1,70})(?::(?:\\s+|$)|：)(.*)$")
	emojiLabel  = regexp.MustCompile(`^\p{So}\s*\p{Lu}[\pL ]{1,24}$`)
	saysOutcome = words(`pass(e[sd])?|fail(s|ed)?|green|clean|succeed(s|ed)|added|updated|manually|locally|run the|run all`)
)

// fieldNamed reads "🧪 **Test plan** (required):" as the field that it names.
func fieldNamed(label string) field {
	if len(label) > maxLabelBytes || strings.Contains(label, "`") {
		return noField
	}
	name := strings.Join(strings.FieldsFunc(strings.ToLower(labelNoise.ReplaceAllString(label, " ")), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), " ")
	for _, row := range labels {
		if row.names.MatchString(name) {
			return row.field
		}
	}
	return noField
}

// label splits a line that opens with a label from the rest. The label may name no field.
func (p passage) label() (label, rest string, ok bool) {
	if p.heading > 0 {
		if m := colonLabel.FindStringSubmatch(p.text); m != nil {
			return m[1], m[2], true
		}
		return p.text, "", true
	}
	if m := boldLabel.FindStringSubmatch(p.text); m != nil && (m[2] != "" || m[3] == "" || endsThought.MatchString(m[1]) || strings.HasPrefix(m[3], "(")) {
		return m[1], m[3], true
	}
	if m := colonLabel.FindStringSubmatch(p.text); m != nil && !checkbox.MatchString(p.text) {
		return m[1], m[2], true
	}
	// A line with no mark of a label is one only if it is nothing but a field's name.
	bare := len(strings.Fields(p.text)) <= 4 && !saysOutcome.MatchString(p.text) && !checkbox.MatchString(p.text)
	if !bare || p.depth > 0 || strings.ContainsAny(p.text, "_`") {
		return "", "", false
	}
	named := fieldNamed(p.text)
	return p.text, "", (named == titleField || named != noField && !strings.HasSuffix(p.text, ".") || emojiLabel.MatchString(p.text))
}
