package probe

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/syntax"
)

var (
	// observes matches a call that logs, measures or waits, in any language.
	observes = regexp.MustCompile(`(?i)(^|\.)_*(\w*logger|s?log(ging)?|klog|logrus|console|debug|warn(ings?)?|` +
		`metrics?|statsd|telemetry|analytics|tracer?|span|sentry|sleep|delay|deprecate\w*|assert|invariant)(f|ln)?(\.|$)|` +
		`(?-i:(^|\.)_?log[A-Z_])`)
	// tuningName matches a value that only makes the program faster, slower or more talkative.
	tuningName = regexp.MustCompile(`(?i)time_?out|delay|interval|backoff|jitter|buf(fer)?_?size|chunk_?size|capacity|` +
		`workers|verbos|debug|stack_?level|indent|width|height|padding|^help$|exist_ok|^parents$|^maxsize$`)
	// politeHeader matches an HTTP header that a request works without.
	politeHeader  = regexp.MustCompile(`(?i)^"(user-agent|accept)"$`)
	comparesItems = regexp.MustCompile(`(?i)sort|compare|\b(less|cmp|__lt__)\b`)
)

func (w *walker) isIncidentalCall(name string) bool {
	return observes.MatchString(name) || w.Incidental.MatchString(name)
}

// isIncidentalStatement spots a call that nobody would test, an assertion, and cleaning up.
func (w *walker) isIncidentalStatement(item syntax.Item) bool {
	if item[0].Is("assert defer del") {
		return true
	}
	if item[0].Is("await") {
		item = item[1:]
	}
	if !isCall(item) {
		return false
	}
	for i, n := range item {
		if n.IsCall() && w.isIncidentalCall(callee(item[:i])) {
			return true
		}
	}
	return item.Has(func(n syntax.Node) bool { return n.Is("stderr Stderr") || politeHeader.MatchString(n.Text) })
}

func (w *walker) allIncidental(body []syntax.Item) bool {
	return !slices.ContainsFunc(body, func(item syntax.Item) bool { return !w.isIncidentalStatement(item) })
}

// isOnlyLogged spots a variable that the statements after it use, but only to log or print.
func (w *walker) isOnlyLogged(item syntax.Item, following []syntax.Item) bool {
	const maxFollowing = 20
	if item[0].Is("const let var") {
		item = item[1:]
	}
	if !item.At(1).Is("= :=") || item[0].Kind != syntax.Word || len(following) > maxFollowing {
		return false
	}
	name := item[0].Text
	mentions := func(n syntax.Node) bool { return n.Text == name || (isString(n) && strings.Contains(n.Text, "{"+name)) }
	users := slices.DeleteFunc(slices.Clone(following), func(next syntax.Item) bool {
		return !next.Has(mentions)
	})
	return len(users) > 0 && w.allIncidental(users)
}

// setsIncidentalValue spots "timeout = 30" and "indent: 2".
func setsIncidentalValue(item syntax.Item) bool {
	at := item.Index("= := :")
	return at > 0 && !item[0].Is(controlWords) && tuningName.MatchString(item[at-1].Text)
}

// isCall reports whether an item is a call and nothing else, such as a.b(c).d().
func isCall(item syntax.Item) bool {
	if len(item) < 2 || !item.Last().IsCall() || item[0].Kind != syntax.Word {
		return false
	}
	for i, n := range item[1:] {
		isName := n.Kind == syntax.Word && item[i].Is(".")
		if !isName && !n.Is(". ? !") && n.Kind != syntax.List {
			return false
		}
	}
	return !item[0].Is(controlWords + " return throw raise yield new typeof")
}
