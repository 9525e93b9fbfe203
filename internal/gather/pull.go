package gather

import (
	"context"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// A Fetcher returns a repository that holds the revisions, after fetching those that it lacks.
type Fetcher func(ctx context.Context, revisions ...string) (*git.Repo, error)

// A Pull gathers the evidence about a pull request on GitHub. Call ReadGitHub and then, if the policy applies, ReadGit.
type Pull struct {
	Live   github.Pull
	Client *github.Client
	Access *Access
	Fetch  Fetcher
	Reader Reader
	Finder Finder
	Limits config.Limits

	History History
	Memory  *Memory
	News    News
	// LateNews, if set, replaces News once the policy says whose texts count.
	LateNews      func(context.Context, *Evidence) (News, error)
	Conversations Conversations

	// ReadFile replaces the client's way to read the policy.
	ReadFile FileReader

	// The rest is for a caller with no server.
	// Unposted are read as if they were the last comments.
	Unposted []github.Comment
	// KeepRuns chooses the check runs that count as CI.
	KeepRuns func([]github.ForeignRun) []github.ForeignRun
}

// ReadGitHub gathers the policy and the facts that need no git. For a person's pull request they are enough.
func (p *Pull) ReadGitHub(ctx context.Context, ownLogin string) (*Evidence, error) {
	e, err := p.ReadPolicy(ctx)
	if err != nil {
		return nil, err
	}
	if p.LateNews != nil {
		if p.News, err = p.LateNews(ctx, e); err != nil {
			return nil, err
		}
	}
	if err := p.readThread(ctx, e, ownLogin); err != nil {
		return nil, err
	}
	if !checks.IsAgent(e.Policy, e.Facts) {
		if err := p.readCommits(ctx, e); err != nil {
			return nil, err
		}
	}
	p.Memory.Agent = checks.IsAgent(e.Policy, e.Facts)
	if !checks.Applies(e.Policy, e.Facts) {
		return e, nil
	}
	if p.mustAskForTrust() {
		p.Memory.Trusted, err = p.Access.Trusts(ctx, e.Policy, OriginOf(p.Live))
	}
	e.Facts.Pull.Untrusted = !p.Memory.Trusted
	return e, err
}

// mustAskForTrust keeps what follows a merge, such as the deletion of the fork, from changing whose code it was.
func (p *Pull) mustAskForTrust() bool {
	if p.Live.Merged {
		ownerIsLost := p.isForkDeleted() && p.Memory.Fork != ""
		return !p.Memory.Trusted && !ownerIsLost
	}
	return !p.Memory.Trusted || p.News.Level != NoNews
}

func (p *Pull) isForkDeleted() bool { return p.Live.Fork != nil && p.Live.Fork.ID == 0 }

// ReadPolicy starts the evidence. It reads the default branch, so that no pull request loosens its own rules.
func (p *Pull) ReadPolicy(ctx context.Context) (*Evidence, error) {
	memory := p.Memory
	e := &Evidence{Facts: checks.Facts{Pull: describe(p.Live), KnownAgent: memory.Agent, Heads: memory.Heads}}
	if p.isForkDeleted() && memory.Fork != "" {
		e.Facts.Pull.Repositories = append(e.Facts.Pull.Repositories, memory.Fork)
	}
	if p.Live.Merged && memory.Policy != nil {
		e.Policy = *memory.Policy
		e.Facts.BrokenPolicy = memory.BrokenPolicy
		e.Facts.Caps = memory.Caps
		return e, nil
	}
	file, err := p.findPolicy(ctx)
	if err != nil {
		return nil, err
	}
	e.usePolicy(file, p.Limits)
	memory.PolicyMemory = PolicyMemory{
		Policy:       &e.Policy,
		PolicySource: file.Source,
		PolicyPath:   file.Path,
		PolicyHash:   file.File.SHA256(),
		BrokenPolicy: e.Facts.BrokenPolicy,
		Caps:         e.Facts.Caps,
	}
	return e, nil
}

// findPolicy saves requests, since most places hold no file. Only major news makes it look in all of them.
func (p *Pull) findPolicy(ctx context.Context) (PolicyFile, error) {
	last := p.Memory.PolicyMemory
	places := policyPlaces(p.Live.Repo.Name)
	read := p.ReadFile
	if read == nil {
		read = p.Client.DefaultBranchFile
	}
	if p.News.Level == MajorNews || last.Policy == nil {
		return firstPolicy(ctx, read, places)
	}
	var likely []PolicyPlace
	for i, place := range places {
		wasThere := place.Source == last.PolicySource && place.Path == last.PolicyPath
		isUsual := i == 0
		if wasThere || (isUsual && p.News.Level == MinorNews) {
			likely = append(likely, place)
		}
	}
	file, err := firstPolicy(ctx, read, likely)
	if err == nil && file.File == nil && last.PolicySource != DefaultPolicy {
		return firstPolicy(ctx, read, places) // it may have moved
	}
	return file, err
}

func describe(live github.Pull) checks.Pull {
	pull := checks.Pull{
		RepositoryID: live.Repo.ID,
		Repositories: []string{live.Repo.String()},
		Number:       live.Number,
		Author:       Account(live.Description.Author),
		Branch:       live.Branch,
		BaseBranch:   live.BaseBranch,
		Head:         live.Head,
		Merged:       live.Merged,
		Draft:        live.Draft,
	}
	if live.Fork != nil && live.Fork.ID != 0 {
		pull.Repositories = append(pull.Repositories, live.Fork.String())
	}
	return pull
}

func (p *Pull) readThread(ctx context.Context, e *Evidence, ownLogin string) error {
	known, err := p.History.Revisions(ctx)
	if err != nil {
		return err
	}
	listed, err := p.readConversation(ctx, e, ownLogin, known)
	if err != nil {
		return err
	}
	var comments []github.Comment
	for _, comment := range slices.Concat(listed, p.Unposted) {
		if ownLogin != "" && comment.Author.Login == ownLogin {
			e.OwnComments = append(e.OwnComments, comment)
		} else {
			comments = append(comments, comment)
		}
	}
	memory := p.Memory
	thread := Thread{
		Reader:  p.Reader,
		History: p.History,
		MayHandOff: func(ctx context.Context, sender checks.Account) (bool, error) {
			return p.Access.MayHandOff(ctx, e.Policy, e.Facts.Pull.Author, sender)
		},
		Head:         p.Live.Head,
		PreviousHead: memory.ThreadReadAt,
		Unchanged:    func(place int64) bool { return p.unchanged(comments, place) },
	}
	e.Comments = slices.DeleteFunc(slices.Clone(comments), github.Comment.LacksBody)
	texts := append([]github.Comment{p.Live.Description}, e.Comments...)
	if e.Facts.Thread, err = thread.readAfter(ctx, known, texts, p.News.Revisions); err != nil {
		return err
	}
	for _, edit := range p.News.Edits {
		if !slices.Contains(memory.Edits, edit) {
			memory.Edits = append(memory.Edits, edit)
		}
	}
	e.Facts.Edits = memory.Edits
	memory.ThreadReadAt = p.Live.Head
	memory.PullHash = digest.Of(p.Live.Mark())
	memory.CommentsHash = commentsHash(comments)
	memory.Draft = p.Live.Draft
	memory.ThreadIsFull = len(e.Facts.Thread) > MaxRevisions
	return nil
}

// unchanged reports whether the remembered hashes show that the text at a place has not been edited.
func (p *Pull) unchanged(comments []github.Comment, place int64) bool {
	if place == p.Live.Description.ID {
		then := p.Live
		then.Head = p.Memory.ThreadReadAt
		return digest.Of(then.Mark()) == p.Memory.PullHash
	}
	// Comments may have been added since, so each list that includes this one is tried.
	for end := len(comments); end > 0 && comments[end-1].ID >= place; end-- {
		if commentsHash(comments[:end]) == p.Memory.CommentsHash {
			return true
		}
	}
	return false
}

func commentsHash(comments []github.Comment) string {
	var marks []github.Mark
	for _, comment := range comments {
		marks = append(marks, comment.Mark())
	}
	return digest.Of(marks)
}

// readCommits asks GitHub where it can, so that a person's pull request needs no fetch.
func (p *Pull) readCommits(ctx context.Context, e *Evidence) error {
	listed, err := p.Client.Commits(ctx, p.Live.Number)
	if err != nil {
		return err
	}
	if len(listed) >= github.MaxListedCommits || slices.ContainsFunc(e.Facts.Thread, isTaskHandoff) {
		return p.ReadGit(ctx, e)
	}
	for _, commit := range listed {
		e.Facts.Commits = append(e.Facts.Commits, checks.Commit(commit))
	}
	return nil
}
