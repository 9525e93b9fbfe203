package comments

import (
	"cmp"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// reportFields are the fields that count without a heading that says handoff. A
// report's "Status" or "Branch" is too loosely meant to hold a pull request to.
var reportFields = []field{
	"brief", "objective", forbiddenField, "constraints", "blockers", "human",
	"risks", "open_questions", "next", "needs_approval",
}

// set puts a passage in the field that its label names.
func (b *builder) set(p passage) {
	if b.Form == FormReport && !p.field.in(reportFields...) {
		return
	}
	_, text := cutMark(p.text)
	text = plainText(text)
	if saysNothing.MatchString(text) {
		return
	}
	stored := b.setText(p.field, text) || b.setItem(p, text) || b.setAuthority(p, text)
	b.hasFields = b.hasFields || stored
	if p.field.in("next", "risks", "open_questions") && wantsHuman(text) && asksHuman.MatchString(text) {
		b.Blockers = append(b.Blockers, Blocker{Blocker: text, NeedsHuman: true})
	}
	if !stored || p.field.in("next", "risks", "open_questions", "instructions", "brief") {
		b.readRunningText(p, text)
	}
}

// setText handles the fields that hold free text or a list of it, and reports whether f is one.
func (b *builder) setText(f field, text string) bool {
	const maxValueBytes = 2000
	if value := b.valueOf(f); value != nil {
		if len(*value) < maxValueBytes {
			*value = strings.TrimPrefix(*value+"; "+text, "; ")
		}
		return true
	}
	list := b.listOf(f)
	if list != nil {
		*list = append(*list, text)
	}
	return list != nil
}

func (b *builder) valueOf(f field) *string {
	switch f {
	case "id":
		return &b.ID
	case "objective":
		return &b.Objective
	case "brief":
		return &b.Brief
	case "next":
		return &b.Next.Action
	case "done_when":
		return &b.Next.DoneWhen
	case "network":
		return &b.Authority.Network
	case "credentials":
		return &b.Authority.Credentials
	case "time_budget":
		return &b.Authority.TimeBudget
	case "rollback":
		return &b.Authority.Rollback
	}
	return nil
}

func (b *builder) listOf(f field) *[]string {
	switch f {
	case "acceptance":
		return &b.Acceptance
	case "instructions":
		return &b.Instructions
	case "completed":
		return &b.Completed
	case "assumptions":
		return &b.Assumptions
	case "risks":
		return &b.Risks
	case "open_questions":
		return &b.OpenQuestions
	case "omitted":
		return &b.Omitted
	case historyField:
		return &b.History
	}
	return nil
}

var (
	unfinished = words(`partial(ly)?|in.progress|wip|incomplete|unfinished|not (done|complete|finished|ready)|draft`)
	blocked    = regexp.MustCompile(`(?i)^\W*(blocked|stuck|on hold)`)
	filePath   = regexp.MustCompile("^`([^`\\s]+)`|^([\\w./-]*\\w[./][\\w./-]*\\w)")
	url        = regexp.MustCompile(`https?://[^\s)>]+`)
	reasonMark = regexp.MustCompile(`(?i),? (because|since) | [—–] `)
)

// setItem handles the fields whose text has a structure, and reports whether this is one.
func (b *builder) setItem(p passage, text string) bool {
	name := strings.Trim(text, "`@")
	switch p.field {
	case "from":
		b.From = name
	case "to":
		b.To = name
	case "owner":
		b.Next.Owner = name
	case "integration_owner":
		b.Authority.IntegrationOwner = name
	case "status":
		if opening := splitAt(text, text, comma)[0]; blocked.MatchString(opening) {
			b.Status = StatusBlocked
		} else if unfinished.MatchString(opening) {
			b.Status = StatusInProgress
		}
	case "repository", "branch", "base", "commit":
		b.readLocation(p)
	case "worktree":
		if !strings.Contains(name, " ") && strings.Contains(name, "/") {
			b.Worktree.Path = name
		}
	case "uncommitted":
		b.Worktree.Dirty = append(b.Worktree.Dirty, names(text)...)
	case "untracked":
		b.Worktree.Untracked = append(b.Worktree.Untracked, names(text)...)
	case "resolved":
		b.Resolved = append(b.Resolved, names(text)...)
	case "tools_used":
		b.ToolsUsed = append(b.ToolsUsed, names(text)...)
	case "changed_files":
		b.ChangedFiles = append(b.ChangedFiles, changedFiles(text)...)
	case "artifacts":
		b.readLocation(p)
		b.Artifacts = append(b.Artifacts, referenceIn(text))
	case "context":
		b.Context = append(b.Context, referenceIn(text))
	case "decisions":
		parts := split(text, reasonMark)
		reason := strings.Join(parts[1:], "; ")
		b.Decisions = append(b.Decisions, Decision{Decision: cmp.Or(parts[0], text), Reason: reason})
	case "inference", "recommendation", "unverified":
		b.Claims = append(b.Claims, Claim{Claim: text, Kind: ClaimKind(p.field)})
	case "blockers", "human":
		human := p.field == "human" || wantsHuman(text) || wantsHuman(p.intro())
		b.Blockers = append(b.Blockers, Blocker{Blocker: text, NeedsHuman: human})
	case "gates":
		for _, m := range mentions(withBackticks(text)) {
			if len(b.Next.Gates) < maxChecks {
				b.Next.Gates = append(b.Next.Gates, m.command)
			}
		}
	default:
		return false
	}
	return true
}

func wantsHuman(text string) bool { return needsHuman.MatchString(text) && !noHuman.MatchString(text) }

func names(text string) (all []string) {
	for _, name := range split(text, comma) {
		name = strings.Trim(name, "`")
		if name != "" {
			all = append(all, name)
		}
	}
	return all
}

func changedFiles(text string) (files []ChangedFile) {
	for _, part := range split(text, comma) {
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
