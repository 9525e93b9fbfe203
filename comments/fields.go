package comments

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// inReports are the fields that count without a heading that says handoff. A
// report's "Status" or "Branch" is too loosely meant to hold a pull request to.
var inReports = []field{"brief", "objective", forbiddenField, "constraints", "blockers", "human", "risks", "open_questions", "next", "needs_approval"}

// set puts a passage in the field that its label names.
func (c *composer) set(p passage) {
	_, text := cutMark(p.text)
	if text = plain(text); nothing.MatchString(text) || c.Form == FormReport && !slices.Contains(inReports, p.field) {
		return
	}
	if value := c.textField(p.field); value != nil {
		const longest = 2000
		if len(*value) < longest {
			*value = strings.TrimPrefix(*value+"; "+text, "; ")
		}
	} else if list := c.listField(p.field); list != nil {
		*list = append(*list, text)
	} else if !c.setItem(p, text) && !c.setAuthority(p, text) {
		c.readLoose(p, text)
		return
	}
	c.fields++
	switch p.field {
	case "next", "risks", "open_questions":
		if wantsHuman(text) && asksHuman.MatchString(text) {
			c.Blockers = append(c.Blockers, Blocker{Blocker: text, NeedsHuman: true})
		}
		fallthrough
	case "instructions", "brief":
		c.readLoose(p, text)
	}
}

func (c *composer) textField(f field) *string {
	return map[field]*string{
		"id": &c.ID, "objective": &c.Objective, "brief": &c.Brief, "next": &c.Next.Action, "done_when": &c.Next.DoneWhen,
		"network": &c.Authority.Network, "credentials": &c.Authority.Credentials, "time_budget": &c.Authority.TimeBudget, "rollback": &c.Authority.Rollback,
	}[f]
}

func (c *composer) listField(f field) *[]string {
	return map[field]*[]string{
		"acceptance": &c.Acceptance, "instructions": &c.Instructions, "completed": &c.Completed, "assumptions": &c.Assumptions, "risks": &c.Risks,
		"open_questions": &c.OpenQuestions, "omitted": &c.Omitted, historyField: &c.History,
	}[f]
}

var (
	unfinished = words(`partial(ly)?|in.progress|wip|incomplete|unfinished|not (done|complete|finished|ready)|draft`)
	blocked    = regexp.MustCompile(`(?i)^\W*(blocked|stuck|on hold)`)
	filePath   = regexp.MustCompile("^`([^`\\s]+)`|^([\\w./-]*\\w[./][\\w./-]*\\w)")
	url        = regexp.MustCompile(`https?://[^\s)>]+`)
	reasonMark = regexp.MustCompile(`(?i),? (because|since) | [—–] `)
)

// setItem handles the fields whose text has a structure, and reports whether this is one.
func (c *composer) setItem(p passage, text string) bool {
	name := strings.Trim(text, "`@")
	switch p.field {
	case "from":
		c.From = name
	case "to":
		c.To = name
	case "owner":
		c.Next.Owner = name
	case "integration_owner":
		c.Authority.IntegrationOwner = name
	case "status":
		if opening := splitAt(text, text, comma)[0]; blocked.MatchString(opening) {
			c.Status = StatusBlocked
		} else if unfinished.MatchString(opening) {
			c.Status = StatusInProgress
		}
	case "repository", "branch", "base", "commit":
		c.locate(p)
	case "worktree":
		if !strings.Contains(name, " ") && strings.Contains(name, "/") {
			c.Worktree.Path = name
		}
	case "uncommitted":
		c.Worktree.Dirty = append(c.Worktree.Dirty, names(text)...)
	case "untracked":
		c.Worktree.Untracked = append(c.Worktree.Untracked, names(text)...)
	case "resolved":
		c.Resolved = append(c.Resolved, names(text)...)
	case "tools_used":
		c.ToolsUsed = append(c.ToolsUsed, names(text)...)
	case "changed_files":
		c.ChangedFiles = append(c.ChangedFiles, changedFiles(text)...)
	case "artifacts":
		c.locate(p)
		c.Artifacts = append(c.Artifacts, referenceIn(text))
	case "context":
		c.Context = append(c.Context, referenceIn(text))
	case "decisions":
		parts := splitAt(text, maskAsides(text), reasonMark)
		c.Decisions = append(c.Decisions, Decision{Decision: cmp.Or(parts[0], text), Reason: strings.Join(parts[1:], "; ")})
	case "inference", "recommendation", "unverified":
		c.Claims = append(c.Claims, Claim{Claim: text, Kind: ClaimKind(p.field)})
	case "blockers", "human":
		c.Blockers = append(c.Blockers, Blocker{Blocker: text, NeedsHuman: p.field == "human" || wantsHuman(text) || wantsHuman(p.lead())})
	case "gates":
		for _, m := range mentions(withBackticks(text)) {
			if len(c.Next.Gates) < maxChecks {
				c.Next.Gates = append(c.Next.Gates, m.command)
			}
		}
	default:
		return false
	}
	return true
}

func wantsHuman(text string) bool { return needsHuman.MatchString(text) && !noHuman.MatchString(text) }

func names(text string) (all []string) {
	for _, name := range splitAt(text, maskAsides(text), comma) {
		if name = strings.Trim(name, "`"); name != "" {
			all = append(all, name)
		}
	}
	return all
}

func changedFiles(text string) (files []ChangedFile) {
	for _, part := range splitAt(text, maskAsides(text), comma) {
		if m := filePath.FindStringSubmatch(part); m != nil {
			files = append(files, ChangedFile{Path: m[1] + m[2], Why: strings.Trim(part[len(m[0]):], " ():—–-")})
		}
	}
	return files
}

var commitRef = regexp.MustCompile("(?i)^commit:? `?([0-9a-f]{7,64})\\b")

func referenceIn(text string) Reference {
	if address := url.FindString(text); address != "" {
		return Reference{URL: address}
	}
	if m := commitRef.FindStringSubmatch(text); m != nil {
		return Reference{Commit: strings.ToLower(m[1])}
	}
	if m := filePath.FindStringSubmatch(text); m != nil {
		return Reference{Path: m[1] + m[2], Note: strings.Trim(text[len(m[0]):], " ():—–-")}
	}
	return Reference{Note: text}
}
