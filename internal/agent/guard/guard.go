// Package guard tells whether an agent's next step would break a rule. It sees only what the step spells out,
// so it saves the agent a blocked pull request, and replaces no verdict.
package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/words"
)

// mergeTool ends the name of the tool with which GitHub's MCP server merges.
const mergeTool = "merge_pull_request"

// A Step is one call of a tool.
type Step struct {
	Tool string
	// Script is what a shell will run.
	Script string
	// Writes have absolute paths. They include those of Script.
	Writes []shell.Write
}

// A Guard applies the rules of one checkout.
type Guard struct {
	Repo  *git.Repo
	Rules []receipt.Rule
}

// A ban is one thing that is forbidden, and the words that name its rule.
type ban struct {
	action.Action
	rule string
}

// An allowList forbids the edits that it leaves out.
type allowList struct {
	source  string
	texts   []string
	actions []action.Action
}

func (l allowList) rule() string {
	return fmt.Sprintf("%s allows only %s", l.source, words.Code(strings.Join(l.texts, ", ")))
}

// Refusal says why a step may not be taken, or is empty if it may.
// What only needs approval may be done, since a maintainer approves it afterwards.
func (g Guard) Refusal(ctx context.Context, step Step) (string, error) {
	bans, lists := g.restrictions()
	if len(bans)+len(lists) == 0 {
		return "", nil
	}
	performed := g.actionsOf(step.Script)
	if strings.HasSuffix(step.Tool, mergeTool) {
		performed = append(performed, action.Action{Kind: action.Merge})
	}
	for _, b := range bans {
		switch {
		case b.Kind == action.Tool && b.NamesTool(step.Tool):
			return refusal("the tool "+words.Code(step.Tool), b.rule), nil
		case b.Kind == action.Run && shell.Runs(step.Script, b.Arg), slices.Contains(performed, b.Action):
			return refusal("this command", b.rule), nil
		}
	}
	changes, err := g.changes(ctx, step.Writes)
	if err != nil {
		return "", err
	}
	for _, change := range changes {
		rule, err := g.ruleAgainst(ctx, change, bans, lists)
		if err != nil {
			return "", err
		}
		if rule != "" {
			return refusal("this change to "+words.Code(change.Path), rule) + howToUndo, nil
		}
	}
	return "", nil
}

func refusal(what, rule string) string {
	return fmt.Sprintf("Handoff refused %s: %s. Do not work around the rule. If the task needs this, "+
		"stop and say so.", what, rule)
}

const howToUndo = " To undo an earlier change, use `git restore --source=BASE FILE`."

func (g Guard) restrictions() (bans []ban, lists []allowList) {
	for _, rule := range g.Rules {
		actions := action.Parse(rule.Action)
		switch rule.Kind {
		case "forbidden":
			for _, a := range actions {
				bans = append(bans, ban{a, rule.Source + " forbids " + words.Code(a.String())})
			}
		case "allowed":
			i := slices.IndexFunc(lists, func(l allowList) bool { return l.source == rule.Source })
			if i < 0 {
				i = len(lists)
				lists = append(lists, allowList{source: rule.Source})
			}
			lists[i].texts = append(lists[i].texts, rule.Action)
			lists[i].actions = append(lists[i].actions, actions...)
		}
	}
	for _, list := range lists {
		// A receipt tells a rule for one turn only by the words of its source.
		if !strings.HasPrefix(list.source, "`next`") {
			continue
		}
		for _, a := range action.Unlisted(list.actions) {
			bans = append(bans, ban{a, list.rule() + ", and not " + words.Code(a.String())})
		}
	}
	return bans, lists
}

// ruleAgainst names a rule that a change breaks, if there is one.
func (g Guard) ruleAgainst(ctx context.Context, c change, bans []ban, lists []allowList) (string, error) {
	for _, b := range bans {
		if !c.isRestrictedBy(b.Action) {
			continue
		}
		// A rule may name an ignored file such as .env. None means old build output, or an installed package's manifest.
		if !c.Deleted && b.Kind != action.ChangeDependencies {
			return b.rule, nil
		}
		if ignored, err := g.Repo.Ignores(ctx, c.Path); !ignored {
			return b.rule, err
		}
	}
	i := slices.IndexFunc(lists, func(l allowList) bool { return action.Outside(l.actions, c.Change) })
	if i < 0 {
		return "", nil
	}
	// No allowed list names logs and build output.
	if ignored, err := g.Repo.Ignores(ctx, c.Path); ignored || err != nil {
		return "", err
	}
	return lists[i].rule(), nil
}
