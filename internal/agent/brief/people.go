package brief

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-gate/handoff/internal/github"
)

const (
	maxRolesAsked = 100
	askedAtOnce   = 8
)

// A rank says whose words come first in the brief.
type rank int

const (
	maintainer rank = iota
	// member belongs to the repository or its organisation, but is not known to have write access.
	member
	pullAuthor
	installedApp
	// unknownAccess may be anyone: GitHub hides both the role and a private membership.
	unknownAccess
	stranger
)

func (r rank) String() string {
	return [...]string{"maintainer", "member", "author", "App", "access not known", "no write access"}[r]
}

// people ranks those who wrote on a pull request.
type people struct {
	author github.Account
	// roles has those that GitHub showed, by login.
	roles map[string]github.Role
}

func isMember(c github.Comment) bool {
	return slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, c.Association)
}

// readPeople asks for the roles of the texts' authors, the first ones first.
func (s *state) readPeople(ctx context.Context, texts []github.Comment) people {
	var logins []string
	for _, text := range texts {
		login := text.Author.Login
		if len(logins) < maxRolesAsked && login != "" && !text.Author.IsBot() && !slices.Contains(logins, login) {
			logins = append(logins, login)
		}
	}
	// A token that may not see one role sees none, so the first refusal ends the asking.
	asking, ctx := errgroup.WithContext(ctx)
	asking.SetLimit(askedAtOnce)
	roles := make([]*github.Role, len(logins))
	for i, login := range logins {
		asking.Go(func() error {
			role, err := s.pull.Client.Role(ctx, login)
			if err == nil {
				roles[i] = &role
			}
			return err
		})
	}
	_ = asking.Wait() // a role that is missing shows as unknownAccess
	p := people{author: s.pull.Description.Author, roles: map[string]github.Role{}}
	for i, role := range roles {
		if role != nil {
			p.roles[logins[i]] = *role
		}
	}
	return p
}

func (p people) rank(c github.Comment) rank {
	role, known := p.roles[c.Author.Login]
	switch {
	case role >= github.Writer || c.Association == "OWNER":
		return maintainer
	case isMember(c):
		return member
	case c.Author.ID == p.author.ID:
		return pullAuthor
	case c.Author.IsBot():
		return installedApp
	case !known:
		return unknownAccess
	}
	return stranger
}

// name gives a text's author and their rank.
func (p people) name(c github.Comment) string {
	standing := p.rank(c).String()
	// An agent often writes from the account of the maintainer who opened its pull request.
	if c.Author.ID == p.author.ID && p.rank(c) != pullAuthor {
		standing = "author, " + standing
	}
	return plain(cmp.Or(c.Author.Login, "ghost")) + " (" + standing + ")"
}

// inTurns orders items by the rank of their authors. Within a rank each has a turn before anyone has another,
// so that one account cannot bury the others.
func inTurns[T any](p people, items []T, textOf func(T) github.Comment) []T {
	type entry struct {
		item T
		rank rank
		turn int
	}
	var entries []entry
	turns := map[int64]int{}
	for _, item := range items {
		text := textOf(item)
		entries = append(entries, entry{item, p.rank(text), turns[text.Author.ID]})
		turns[text.Author.ID]++
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.turn, b.turn))
	})
	ordered := make([]T, len(entries))
	for i, e := range entries {
		ordered[i] = e.item
	}
	return ordered
}

// ranked is inTurns for comments, without those of strangers.
func (p people) ranked(texts []github.Comment) []github.Comment {
	ordered := inTurns(p, texts, func(c github.Comment) github.Comment { return c })
	return slices.DeleteFunc(ordered, func(c github.Comment) bool { return p.rank(c) == stranger })
}
