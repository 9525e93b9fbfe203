package comments

import (
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
)

var (
	prohibition = regexp.MustCompile(`(?i)^\W*(?:(?:and|but|please|you|the next agent) )*(do not|don't|never|must not|may not|avoid|no force[- ]push)\b`)
	// forbidsNext finds a second prohibition in the same sentence.
	forbidsNext = regexp.MustCompile(`(?i)(,|,? and|,? but) (do not|don't|never)\b`)
	keeps       = regexp.MustCompile(`(?i)^(keep|preserve|leave)\b`)
	saysNo      = words(`no|not|don't|never|without|untouched|unchanged|off.limits|read.only`)
	yesOrNo     = regexp.MustCompile(`(?i)^\W*(yes|no|none|true|false|n/a)\b|^[✅❌✓✗—-]`)
	affirmed    = regexp.MustCompile(`(?i)^(.*?)\s*[:=]\s*(?:(?:yes|true|done)\b|[✅✓])`)
	ownerIs     = regexp.MustCompile("^`?([\\w-]+)`?(?::| owns| →| —) (.*)")
)

// setAuthority handles the fields that hold actions, and reports whether this is one.
func (c *composer) setAuthority(p passage, text string) bool {
	switch p.field {
	case forbiddenField:
		for _, item := range forbiddenItems(p, text) {
			c.restrict(&c.Authority.Forbidden, item)
		}
	case "constraints":
		if keeps.MatchString(text) || saysNo.MatchString(mask(text)) {
			for _, clause := range prohibitions(text) {
				c.restrict(&c.Authority.Forbidden, clause)
			}
		} else {
			c.Instructions = append(c.Instructions, text)
		}
	case "needs_approval":
		c.restrict(&c.Authority.NeedsApproval, text)
	case "allowed", "next_allowed":
		rules := &c.Authority.Rules
		if p.field == "next_allowed" {
			rules = &c.Next.Rules
		}
		for _, clause := range prohibitions(text) {
			if prohibition.MatchString(clause) {
				c.restrict(&rules.Forbidden, clause)
			} else {
				c.restrict(&rules.Allowed, clause)
			}
		}
	case "performed":
		c.Performed = append(c.Performed, sideEffects(text)...)
	case "owners":
		if m := ownerIs.FindStringSubmatch(text); m != nil && !slices.ContainsFunc(names(m[2]), func(glob string) bool { return action.Validate("edit:"+glob) != nil || strings.Contains(glob, " ") }) {
			if c.Authority.Owners == nil {
				c.Authority.Owners = map[string][]string{}
			}
			c.Authority.Owners[m[1]] = names(m[2])
		}
	default:
		return false
	}
	return true
}

var labelVerb = regexp.MustCompile(`(?i)^\W*(do not|don't|never|must not) (touch|modify|edit|change|run)\W*$`)

// forbiddenItems splits an inline list. A label such as "Do not run:" lends each item its verb.
func forbiddenItems(p passage, text string) []string {
	label, inline := p.lead(), false
	if name, rest, ok := (passage{text: text, depth: 1}).label(); ok && fieldNamed(name) == forbiddenField {
		label, text, inline = name, rest, true
	}
	if nothing.MatchString(text) {
		return nil
	}
	items := []string{text}
	if inline {
		items = splitAt(text, maskAsides(text), comma)
	}
	for i, item := range items {
		items[i] = strings.TrimPrefix(strings.TrimPrefix(item, "and "), "or ")
		if m := labelVerb.FindStringSubmatch(label); m != nil {
			items[i] = m[2] + " " + items[i]
		}
	}
	return slices.DeleteFunc(items, nothing.MatchString)
}

// prohibitions splits a text so that each "do not" starts a clause.
func prohibitions(text string) (all []string) {
	for _, clause := range clauses(forbidsNext.ReplaceAllString(text, "; $2")) {
		if clause = plain(clause); clause != "" {
			all = append(all, clause)
		}
	}
	return all
}

// sideEffects reads "commit: yes; merge: no" and "committed, pushed; no merge".
func sideEffects(text string) (done []string) {
	for _, clause := range clauses(text) {
		for _, part := range splitAt(clause, maskAsides(clause), comma) {
			if m := affirmed.FindStringSubmatch(part); m != nil {
				part = m[1]
			} else if strings.Contains(part, ":") && !strings.HasPrefix(part, "tool:") {
				continue
			} else if saysNo.MatchString(part) || nothing.MatchString(part) {
				break // "no merge, deploy or release"
			}
			for _, a := range action.Parse(plain(part)) {
				if action.Validate(a.String()) == nil {
					done = append(done, a.String())
				}
			}
		}
	}
	return done
}

// readLoose finds prohibitions in a handoff's running text.
func (c *composer) readLoose(p passage, text string) {
	if c.Form != FormSections || p.field == adviceField || p.field == checksField {
		return
	}
	c.locate(p)
	for _, clause := range prohibitions(text) {
		if prohibition.MatchString(clause) {
			c.fields++
			c.restrict(&c.Authority.Forbidden, clause)
		} else if p.field.reports() && wantsHuman(clause) && blockedOn.MatchString(clause) {
			c.Blockers = append(c.Blockers, Blocker{Blocker: clause, NeedsHuman: true})
		}
	}
}

// restrict adds the actions that a text names. One that cannot be a rule is kept as an instruction.
func (c *composer) restrict(list *[]string, text string) {
	if action.Validate(text) != nil {
		c.Instructions = append(c.Instructions, text)
		return
	}
	for _, a := range action.Parse(text) {
		if len(*list) <= maxGlobs && !slices.Contains(*list, a.String()) {
			*list = append(*list, a.String())
		}
	}
}
