package secret

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rs/zerolog"
	"github.com/zricethezav/gitleaks/v8/config"
	"github.com/zricethezav/gitleaks/v8/detect"
	"github.com/zricethezav/gitleaks/v8/logging"

	quick "github.com/handoff-gate/handoff/internal/regexp"
)

// Pieces of gitleaks' patterns, and what we put in their place.
const (
	// The rest of a setting's name. Go matches the counted form far more slowly.
	countedName = `[\w.-]{0,50}?`
	anyName     = `[\w.-]*?`
	// What follows a token. Gitleaks misses one in a sentence, a URL or markup.
	codeEnd = `(?:[\x60'"\s;]|\\[nr]|$)`
	anyEnd  = `(?:[\x60'"\s;,)\]}<>&@*|\x00\x1b]|\.(?:\s|$)|\\[nr"]|$)`
)

type detectors struct {
	blocks     []*ruleDetector                   // one for each rule that reads several lines
	byKeyword  map[string][]func() *ruleDetector // one for each rule that reads a line, made when first needed
	keywords   *keywordIndex
	byName     map[string]bool // rules that find a value by the name before it
	noisyPaths *config.Allowlist
	starts     []secretStart
}

// A ruleDetector has one rule. Its pattern rules most texts out far sooner than gitleaks does.
type ruleDetector struct {
	*detect.Detector
	keywords []string
	pattern  *quick.Regexp
}

// forText picks the rules for several lines that may match in a text.
func (s detectors) forText(text string) (picked []*ruleDetector) {
	lower := strings.ToLower(text)
	for _, d := range s.blocks {
		if containsAny(lower, d.keywords) && !d.pattern.RulesOut(text) {
			picked = append(picked, d)
		}
	}
	return picked
}

func containsAny(text string, keywords []string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return strings.Contains(text, keyword) })
}

// forLine picks the rules whose keywords are in line. A detector with all the
// rules would take far longer to learn that there are none.
func (s detectors) forLine(line string) []*ruleDetector {
	var picked []*ruleDetector
	for _, keyword := range s.keywords.in(strings.ToLower(line)) {
		for _, detector := range s.byKeyword[keyword] {
			if d := detector(); !slices.Contains(picked, d) {
				picked = append(picked, d)
			}
		}
	}
	return slices.DeleteFunc(picked, func(d *ruleDetector) bool { return d.pattern.RulesOut(line) })
}

var scanners = sync.OnceValue(func() detectors {
	logging.Logger = zerolog.Nop()
	builtIn, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		panic(err) // the rules are compiled in
	}
	s := detectors{byKeyword: map[string][]func() *ruleDetector{}, byName: map[string]bool{}}
	global := builtIn.Config.Allowlists[0]
	var lines, blocks []config.Rule
	for id, rule := range builtIn.Config.Rules {
		if rule.Regex == nil { // the rule looks only at a file's name
			continue
		}
		pattern := strings.ReplaceAll(rule.Regex.String(), countedName, anyName)
		s.byName[id] = strings.Contains(pattern, anyName)
		if !s.byName[id] {
			pattern = strings.ReplaceAll(pattern, codeEnd, anyEnd)
		}
		rule.Regex = regexp.MustCompile(pattern)
		rule.Allowlists = withoutTries(rule.Allowlists)
		switch id {
		case "private-key", "kubernetes-secret-yaml", "curl-auth-header", "curl-auth-user":
			blocks = append(blocks, rule)
		default:
			lines = append(lines, rule)
		}
	}
	lines = append(lines, config.Rule{
		RuleID: "github-app-jwt-token", Keywords: []string{"ghs_"}, Entropy: 3,
		Regex: regexp.MustCompile(`ghs_[0-9A-Za-z]+_ey[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}`),
	})
	blocks = append(blocks, config.Rule{ // output may be cut before the key's last line
		RuleID: "private-key-start", Keywords: []string{"-----begin"},
		Regex: regexp.MustCompile(`-----BEGIN[ A-Z0-9]*PRIVATE KEY-----(?:(?:\s|\\[nr])+[A-Za-z0-9+/=]{40,})+`),
	})
	for _, rule := range lines {
		s.starts = append(s.starts, newSecretStart(rule, s.byName[rule.RuleID], false))
	}
	for _, rule := range blocks {
		s.blocks = append(s.blocks, newRuleDetector(rule, global))
		if !strings.HasPrefix(rule.RuleID, "private-key") { // findKeyParts follows those
			s.starts = append(s.starts, newSecretStart(rule, true, true))
		}
	}
	for _, rule := range lines {
		// All of them together would take 15 MB, and most are never used.
		pattern := rule.Regex.String()
		rule.Regex = nil
		d := sync.OnceValue(func() *ruleDetector {
			rule.Regex = regexp.MustCompile(pattern)
			return newRuleDetector(rule, global)
		})
		for _, keyword := range rule.Keywords {
			s.byKeyword[keyword] = append(s.byKeyword[keyword], d)
		}
	}
	s.keywords = newKeywordIndex(maps.Keys(s.byKeyword))
	s.noisyPaths = &config.Allowlist{Paths: global.Paths}
	return s
})

// withoutTries copies the allowlists' settings alone. Gitleaks' trie of stop words takes 9 MB, for a rare search.
func withoutTries(allowlists []*config.Allowlist) (copies []*config.Allowlist) {
	for _, a := range allowlists {
		copies = append(copies, &config.Allowlist{
			MatchCondition: a.MatchCondition, Paths: a.Paths,
			RegexTarget: a.RegexTarget, Regexes: a.Regexes, StopWords: a.StopWords,
		})
	}
	return copies
}

// newRuleDetector takes the placeholders from the global allowlist, but not its paths.
func newRuleDetector(rule config.Rule, global *config.Allowlist) *ruleDetector {
	cfg := config.Config{
		Rules: map[string]config.Rule{rule.RuleID: rule}, Keywords: map[string]struct{}{},
		Allowlists: []*config.Allowlist{{Regexes: global.Regexes, StopWords: global.StopWords}},
	}
	for _, keyword := range rule.Keywords {
		cfg.Keywords[keyword] = struct{}{}
	}
	d := detect.NewDetector(cfg)
	d.IgnoreGitleaksAllow = true
	return &ruleDetector{Detector: d, keywords: rule.Keywords, pattern: quick.MustCompile(rule.Regex.String())}
}
