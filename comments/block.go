package comments

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/yamldoc"
)

const maxGlobs = 200

// A decoder converts every accepted way to write a field into its form in Handoff.
// The schema validates the values afterwards.
type decoder struct {
	yamldoc.Decoder
	globs int
}

func decodeBlock(block []byte) (*Handoff, *yamldoc.Error) {
	root, err := yamldoc.Parse(block)
	if err != nil {
		return nil, err
	}
	var d decoder
	h := d.handoff(root)
	d.resolveCheckDirs(h, root)
	if d.Fault == nil {
		d.validate(h, root)
	}
	if d.Fault != nil {
		return nil, d.Fault
	}
	return h, nil
}

func (d *decoder) handoff(n *yamldoc.Node) *Handoff {
	h := &Handoff{Form: FormBlock, Status: StatusDone}
	d.Object(n, yamldoc.Fields{
		"version":        yamldoc.Set(&h.Version, d.Version),
		"id":             yamldoc.Set(&h.ID, d.Text),
		"from":           yamldoc.Set(&h.From, d.Text),
		"to":             yamldoc.Set(&h.To, d.Text),
		"status":         yamldoc.Set(&h.Status, d.status),
		"objective":      yamldoc.Set(&h.Objective, d.prose),
		"acceptance":     yamldoc.Each(&h.Acceptance, d.sentence),
		"brief":          yamldoc.Set(&h.Brief, d.prose),
		"repository":     yamldoc.Set(&h.Repository, d.Text),
		"branch":         yamldoc.Set(&h.Branch, d.Text),
		"base":           yamldoc.Set(&h.Base, d.Text),
		"commit":         yamldoc.Set(&h.Commit, d.hex),
		"worktree":       yamldoc.Set(&h.Worktree, d.worktree),
		"instructions":   yamldoc.Each(&h.Instructions, d.sentence),
		"completed":      yamldoc.Each(&h.Completed, d.sentence),
		"changed_files":  yamldoc.Each(&h.ChangedFiles, d.changedFile),
		"artifacts":      yamldoc.Each(&h.Artifacts, d.artifact),
		"decisions":      yamldoc.Each(&h.Decisions, d.decision),
		"verification":   yamldoc.Each(&h.Verification, d.check),
		"claims":         yamldoc.Each(&h.Claims, d.claim),
		"statements":     yamldoc.Each(&h.Statements, d.statement),
		"blockers":       yamldoc.Each(&h.Blockers, d.blocker),
		"resolved":       yamldoc.Each(&h.Resolved, d.Text),
		"authority":      yamldoc.Set(&h.Authority, d.authority),
		"performed":      yamldoc.Every(&h.Performed, d.action),
		"next":           yamldoc.Set(&h.Next, d.next),
		"assumptions":    yamldoc.Each(&h.Assumptions, d.sentence),
		"risks":          yamldoc.Each(&h.Risks, d.sentence),
		"open_questions": yamldoc.Each(&h.OpenQuestions, d.sentence),
		"tools_used":     yamldoc.Each(&h.ToolsUsed, d.sentence),
		"omitted":        yamldoc.Each(&h.Omitted, d.sentence),
		"context":        yamldoc.Each(&h.Context, d.reference),
		"history":        yamldoc.Each(&h.History, d.historyNote),
	})
	return h
}

// item reads an object, or a plain string as its main field.
func (d *decoder) item(n *yamldoc.Node, main string, fields yamldoc.Fields) {
	if n.Kind == yamldoc.Mapping {
		d.Object(n, fields)
		return
	}
	fields[main](n)
}

func (d *decoder) sentence(n *yamldoc.Node) string { return d.Pair(n, ": ") }

// prose reads free text, which may come as a list.
func (d *decoder) prose(n *yamldoc.Node) string {
	var parts []string
	yamldoc.Each(&parts, d.sentence)(n)
	return strings.Join(parts, "; ")
}

func (d *decoder) hex(n *yamldoc.Node) string { return strings.ToLower(d.Text(n)) }

func (d *decoder) authority(n *yamldoc.Node) (a Authority) {
	d.Object(n, d.withRules(&a.Rules, yamldoc.Fields{
		"network":           yamldoc.Set(&a.Network, d.prose),
		"credentials":       yamldoc.Set(&a.Credentials, d.prose),
		"time_budget":       yamldoc.Set(&a.TimeBudget, d.prose),
		"rollback":          yamldoc.Set(&a.Rollback, d.prose),
		"owners":            yamldoc.Set(&a.Owners, d.owners),
		"integration_owner": yamldoc.Set(&a.IntegrationOwner, d.Text),
	}))
	return a
}

func (d *decoder) next(n *yamldoc.Node) (next Next) {
	d.item(n, "action", d.withRules(&next.Rules, yamldoc.Fields{
		"action":    yamldoc.Set(&next.Action, d.prose),
		"done_when": yamldoc.Set(&next.DoneWhen, d.prose),
		"gates":     yamldoc.Each(&next.Gates, d.Text),
		"owner":     yamldoc.Set(&next.Owner, d.Text),
	}))
	return next
}

func (d *decoder) withRules(rules *Rules, fields yamldoc.Fields) yamldoc.Fields {
	fields["allowed"] = yamldoc.Every(&rules.Allowed, d.action)
	fields["forbidden"] = yamldoc.Every(&rules.Forbidden, d.action)
	fields["needs_approval"] = yamldoc.Every(&rules.NeedsApproval, d.action)
	return fields
}

func (d *decoder) owners(n *yamldoc.Node) map[string][]string {
	owners := map[string][]string{}
	for _, writer := range d.Entries(n) {
		for _, glob := range writer.Items() {
			d.checkAction(glob, "edit:"+d.Text(glob))
			owners[writer.Key] = append(owners[writer.Key], glob.Text)
		}
	}
	if len(owners) == 0 {
		return nil
	}
	return owners
}

func (d *decoder) action(n *yamldoc.Node) string {
	text := d.Pair(n, ":")
	d.checkAction(n, text)
	return text
}

func (d *decoder) checkAction(n *yamldoc.Node, text string) {
	d.globs += action.Patterns(text)
	if d.globs > maxGlobs {
		d.Fail(n, "more than %d globs", maxGlobs)
	} else if err := action.Validate(text); err != nil {
		d.Fail(n, "%s: %v", n.Name(), err)
	}
}
