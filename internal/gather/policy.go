package gather

import (
	"context"
	"errors"
	"fmt"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// maxPolicyRead is as much of a file as GitHub's API gives. The parser's own limit is lower.
const maxPolicyRead = 1 << 20

// A PolicySource says whose policy applies.
type PolicySource string

// The sources, in the order in which they are tried.
const (
	OwnPolicy     PolicySource = "repository"
	OwnersPolicy  PolicySource = "owner"
	DefaultPolicy PolicySource = "defaults"
)

// A PolicyPlace is a file in which a policy may be.
type PolicyPlace struct {
	Source PolicySource
	// Repository is a name without the owner. It is empty in a local repository.
	Repository string
	Path       string
}

// A PolicyFile is the result of looking for a policy. File is nil if the defaults apply.
type PolicyFile struct {
	PolicyPlace
	File *github.File
}

// A FileReader reads a file from the default branch of one of the owner's repositories.
// It returns nil if there is no such file.
type FileReader func(ctx context.Context, repository, path string) (*github.File, error)

// FindPolicy looks in the repository, and then in its owner's .github repository.
func FindPolicy(ctx context.Context, read FileReader, repository string) (PolicyFile, error) {
	return firstPolicy(ctx, read, policyPlaces(repository))
}

func policyPlaces(repository string) []PolicyPlace {
	places := placesIn(OwnPolicy, repository)
	if repository != config.OwnerRepository {
		places = append(places, placesIn(OwnersPolicy, config.OwnerRepository)...)
	}
	return places
}

func placesIn(source PolicySource, repository string) []PolicyPlace {
	var places []PolicyPlace
	for _, path := range config.PolicyPaths() {
		places = append(places, PolicyPlace{Source: source, Repository: repository, Path: path})
	}
	return places
}

// firstPolicy returns the first file that exists. After an error, it returns the place that could not be read.
func firstPolicy(ctx context.Context, read FileReader, places []PolicyPlace) (PolicyFile, error) {
	for _, place := range places {
		file, err := read(ctx, place.Repository, place.Path)
		if err != nil || file != nil {
			return PolicyFile{PolicyPlace: place, File: file}, err
		}
	}
	return PolicyFile{PolicyPlace: PolicyPlace{Source: DefaultPolicy}}, nil
}

// PolicyAt looks for the policy in a commit of a local repository.
func PolicyAt(ctx context.Context, repo *git.Repo, commit string) (PolicyFile, error) {
	read := func(ctx context.Context, _, path string) (*github.File, error) {
		content, err := repo.ReadFile(ctx, commit, path, maxPolicyRead)
		switch {
		case errors.Is(err, git.ErrNotFound):
			return nil, nil
		case errors.Is(err, git.ErrLimit):
			return &github.File{Regular: true, Size: maxPolicyRead}, nil
		case err != nil:
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		return fileOf(content), nil
	}
	return firstPolicy(ctx, read, placesIn(OwnPolicy, ""))
}

func fileOf(content []byte) *github.File {
	return &github.File{Regular: true, Size: len(content), Content: string(content)}
}

// Parse returns the policy. If the file is invalid, it returns the defaults and the problem.
func (f PolicyFile) Parse() (config.Policy, *checks.BrokenPolicy) {
	invalid := func(cause string) (config.Policy, *checks.BrokenPolicy) {
		return config.DefaultPolicy(), &checks.BrokenPolicy{Path: f.Path, Problem: checks.Problem{Cause: cause}}
	}
	switch {
	case f.File == nil:
		return config.DefaultPolicy(), nil
	case !f.File.Regular:
		return invalid("it is not a file")
	case f.File.Content == "" && f.File.Size > 0:
		return invalid("it is over the limit of 64 KiB")
	}
	policy, broken := ReadPolicy([]byte(f.File.Content))
	if broken != nil {
		broken.Path = f.Path
	}
	return policy, broken
}

// ReadPolicy parses the text of a policy. If it is invalid, it returns the defaults and the problem.
func ReadPolicy(data []byte) (config.Policy, *checks.BrokenPolicy) {
	policy, err := config.ParsePolicy(data)
	if err == nil {
		return policy, nil
	}
	broken := &checks.BrokenPolicy{Problem: checks.Problem{Cause: err.Error()}, Text: string(data)}
	if invalid, ok := errors.AsType[*config.PolicyError](err); ok {
		broken.Problem = checks.Problem{Line: invalid.Line, Cause: invalid.Cause}
	}
	return config.DefaultPolicy(), broken
}
