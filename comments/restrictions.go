package comments

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const prohibits = `do not|don't|never|must not|may not|avoid|no force[- ]push`

var (
	prohibition = regexp.MustCompile(`(?i)^\W*(?:(?:and|but|please|you|the next agent) )*(` + prohibits + `)\b`)
	mayProhibit = regexp.MustCompile(`(?i)` + prohibits)
	// secondProhibition finds a second prohibition in the same sentence.
	secondProhibition = regexp.MustCompile(`(?i)(,|,? and|,? but) (do not|don't|never)\b`)
	keepRule          = regexp.MustCompile(`(?i)^(keep|preserve|leave)\b`)
	saysNo            = words(`no|not|don't|never|without|untouched|unchanged|off.limits|read.only`)
	yesOrNo           = regexp.MustCompile(`(?i)^\W*(yes|no|none|true|false|n/a)\b|^[✅❌✓✗—-]`)
	affirmed          = regexp.MustCompile(`(?i)^(.*?)\s*[:=]\s*(?:(?:yes|true|done)\b|[✅✓])`)
	ownerPattern      = regexp.MustCompile("^`?([\\w-]+)`?(?::| owns| →| —) (.*)")
)

// setAuthority handles the fields that hold actions, and reports whether this is one.
func (b *builder) setAuthority(p passage, text string) bool {
	switch p.field {
	case forbiddenField:
		for _, item := range forbiddenItems(p, text) {
			b.restrict(&b.Authority.Forbidden, item)
		}
	case "constraints":
		if keepRule.MatchString(text) || saysNo.MatchString(mask(text)) {
			for _, clause := range prohibitions(text) {
				b.restrict(&b.Authority.Forbidden, clause)
			}
		} else {
			b.Instructions = append(b.Instructions, text)
		}
	case "needs_approval":
		b.restrict(&b.Authority.NeedsApproval, text)
	case "allowed", "next_allowed":
		rules := &b.Authority.Rules
		if p.field == "next_allowed" {
			rules = &b.Next.Rules
		}
		for _, clause := range prohibitions(text) {
			if prohibition.MatchString(clause) {
				b.restrict(&rules.Forbidden, clause)
			} else {
				b.restrict(&rules.Allowed, clause)
			}
		}
	case "performed":
		b.Performed = append(b.Performed, sideEffects(text)...)
	case "owners":
		notGlob := func(name string) bool { return action.Validate("edit:"+name) != nil || strings.Contains(name, " ") }
		if m := ownerPattern.FindStringSubmatch(text); m != nil && !slices.ContainsFunc(names(m[2]), notGlob) {
			if b.Authority.Owners == nil {
				b.Authority.Owners = map[string][]string{}
			}
			b.Authority.Owners[m[1]] = names(m[2])
		}
	default:
		return false
	}
	return true
}

var labelVerb = regexp.MustCompile(`(?i)^\W*(do not|don't|never|must not) (touch|modify|edit|change|run)\W*$`)

// forbiddenItems splits a list that follows a label on the same line.
// The verb of a label such as "Do not run:" is put before each item.
func forbiddenItems(p passage, text string) []string {
	heading := p.intro()
	items := []string{text}
	if l := markedLabel(text); l.field == forbiddenField {
		if saysNothing.MatchString(l.rest) {
			return nil
		}
		heading = l.name
		items = split(l.rest, comma)
	}
	for i, item := range items {
		items[i] = strings.TrimPrefix(strings.TrimPrefix(item, "and "), "or ")
		if m := labelVerb.FindStringSubmatch(heading); m != nil {
			items[i] = m[2] + " " + items[i]
		}
	}
	return slices.DeleteFunc(items, saysNothing.MatchString)
}

// prohibitions splits a text so that each "do not" starts a clause.
func prohibitions(text string) (all []string) {
	for _, clause := range clauses(secondProhibition.ReplaceAllString(text, "; $2")) {
		clause = plainText(clause)
		if clause != "" {
			all = append(all, clause)
		}
	}
	return all
}

// sideEffects reads "commit: yes; merge: no" and "committed, pushed; no merge".
func sideEffects(text string) (done []string) {
	for _, clause := range clauses(text) {
		for _, part := range split(clause, comma) {
			if m := affirmed.FindStringSubmatch(part); m != nil {
				part = m[1]
			} else if strings.Contains(part, ":") && !strings.HasPrefix(part, "tool:") {
				continue
			} else if saysNo.MatchString(part) || saysNothing.MatchString(part) {
				break // "no merge, deploy or release"
			}
			for _, a := range action.Parse(plainText(part)) {
				if action.Validate(a.String()) == nil {
					done = append(done, a.String())
				}
			}
		}
	}
	return done
}

// readRunningText finds prohibitions, blockers and the location in text that has no label for them.
func (b *builder) readRunningText(p passage, text string) {
	if b.Form != FormSections || p.field.in(adviceField, checksField) {
		return
	}
	b.readLocation(p)
	if !mayProhibit.MatchString(text) && !needsHuman.MatchString(text) {
		return
	}
	for _, clause := range prohibitions(text) {
		if prohibition.MatchString(clause) {
			b.hasFields = true
			b.restrict(&b.Authority.Forbidden, clause)
		} else if p.field.describesWork() && wantsHuman(clause) && blockedOn.MatchString(clause) {
			b.Blockers = append(b.Blockers, Blocker{Blocker: clause, NeedsHuman: true})
		}
	}
}

// restrict adds the actions that a text names. One that cannot be a rule is kept as an instruction.
func (b *builder) restrict(list *[]string, text string) {
	if action.Validate(text) != nil {
		b.Instructions = append(b.Instructions, text)
		return
	}
	for _, a := range action.Parse(text) {
		if len(*list) <= maxGlobs && !slices.Contains(*list, a.String()) {
			*list = append(*list, a.String())
		}
	}
}
