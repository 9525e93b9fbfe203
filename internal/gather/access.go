package gather

import (
	"context"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

// Access answers what accounts may do in one repository. It asks GitHub once for each account.
type Access struct {
	client *github.Client
	roles  map[string]github.Role
	// Hidden lists the accounts and teams that GitHub would not tell a user about. They count as having no rights.
	Hidden  []string
	forUser bool
}

// NewAccess returns an Access for one gathering, since roles can change.
func NewAccess(client *github.Client) *Access {
	return &Access{client: client, roles: map[string]github.Role{}}
}

// NewUserAccess is NewAccess for a user's token. GitHub shows roles only to those who can push.
func NewUserAccess(client *github.Client) *Access {
	access := NewAccess(client)
	access.forUser = true
	return access
}

// unlessHidden notes a refusal to show a user something, and returns any other error.
func (a *Access) unlessHidden(name string, err error) error {
	if !a.forUser || !github.Unavailable(err) {
		return err
	}
	neverHasRole := github.Account{Login: name}.IsBot()
	if !neverHasRole && !slices.Contains(a.Hidden, name) {
		a.Hidden = append(a.Hidden, name)
	}
	return nil
}

// Role returns an account's role.
func (a *Access) Role(ctx context.Context, login string) (github.Role, error) {
	if role, known := a.roles[login]; known {
		return role, nil
	}
	role, err := a.client.Role(ctx, login)
	if err = a.unlessHidden(login, err); err == nil {
		a.roles[login] = role
	}
	return role, err
}

// MayHandOff reports whether a sender's handoffs count: it is the pull request's author, an agent or a writer.
func (a *Access) MayHandOff(ctx context.Context, policy config.Policy, author, sender checks.Account) (bool, error) {
	if sender.ID == author.ID || checks.IsAgentAccount(policy, sender) {
		return true, nil
	}
	role, err := a.Role(ctx, sender.Login)
	return role >= github.Writer, err
}

// MayApprove reports whether an account is one of the policy's approvers or, if it lists none, a writer.
func (a *Access) MayApprove(ctx context.Context, policy config.Policy, login string) (bool, error) {
	if len(policy.Approvers) == 0 {
		role, err := a.Role(ctx, login)
		return role >= github.Writer, err
	}
	for _, approver := range policy.Approvers {
		name, team, isTeam := strings.Cut(strings.TrimPrefix(approver, "@"), "/")
		if !isTeam {
			if strings.EqualFold(name, login) {
				return true, nil
			}
			continue
		}
		member, err := a.client.InTeam(ctx, name, team, login)
		if err = a.unlessHidden(name+"/"+team, err); member || err != nil {
			return member, err
		}
	}
	return false, nil
}

// Rights are what one account may do on a pull request.
type Rights struct {
	Role       github.Role
	MayHandOff bool
	MayApprove bool
}

// RightsOf leaves MayApprove unset unless it is asked for, since it can cost a request for each team.
func (a *Access) RightsOf(ctx context.Context, e *Evidence, by github.Account, toApprove bool) (r Rights, err error) {
	if r.Role, err = a.Role(ctx, by.Login); err != nil {
		return r, err
	}
	r.MayHandOff, err = a.MayHandOff(ctx, e.Policy, e.Facts.Pull.Author, Account(by))
	if err == nil && toApprove && !by.IsBot() {
		r.MayApprove, err = a.MayApprove(ctx, e.Policy, by.Login)
	}
	return r, err
}

// An Origin says who decides which code and commands a pull request brings.
type Origin struct {
	Author github.Account `json:"author"`
	Fork   bool           `json:"fork,omitempty"`
	// ForkOwner is set if a person owns the fork, and so can push to it.
	ForkOwner string `json:"fork_owner,omitempty"`
}

// OriginOf returns a pull request's origin.
func OriginOf(pull github.Pull) Origin {
	origin := Origin{Author: pull.Description.Author, Fork: pull.Fork != nil}
	if pull.ForkOfUser {
		origin.ForkOwner = pull.Fork.Owner
	}
	return origin
}

// Trusts reports whether a pull request's code and commands may run without a maintainer's permission.
func (a *Access) Trusts(ctx context.Context, policy config.Policy, origin Origin) (bool, error) {
	// GitHub gives Apps no role. One can open a pull request from a branch here only if it is installed here.
	isAgentOrApp := origin.Author.IsBot() || checks.IsAgentAccount(policy, Account(origin.Author))
	if isAgentOrApp && !origin.Fork {
		return true, nil
	}
	logins := []string{origin.Author.Login}
	if origin.ForkOwner != "" {
		logins = append(logins, origin.ForkOwner)
	}
	for _, login := range logins {
		if role, err := a.Role(ctx, login); err != nil || role < github.Writer {
			return false, err
		}
	}
	return true, nil
}

// ActsAsAgent reports whether an agent may be behind an account: a known agent, the author or a handoff's sender.
func (e *Evidence) ActsAsAgent(account github.Account) bool {
	if account.ID == 0 {
		return false
	}
	sent := func(revision checks.Revision) bool { return revision.Sender.ID == account.ID }
	return account.ID == e.Facts.Pull.Author.ID ||
		checks.IsAgentAccount(e.Policy, Account(account)) ||
		slices.ContainsFunc(e.Facts.Thread, sent)
}
