package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
)

// A Repository is one installation's view of a repository.
type Repository struct {
	Installation int64 `json:"installation"`
	ID           int64 `json:"repository"`
}

// WholeInstallation stands for all the repositories of an installation.
func WholeInstallation(installation int64) Repository { return Repository{Installation: installation} }

// IsWholeInstallation reports whether r stands for all the repositories of its installation.
func (r Repository) IsWholeInstallation() bool { return r.ID == 0 }

// Covers reports whether r is the other repository, or its whole installation.
func (r Repository) Covers(other Repository) bool {
	return r == other || r == WholeInstallation(other.Installation)
}

// groupDigits is how many hex digits of its commit identify a merge group.
const groupDigits = 13

// A Subject is what gets a gate: a pull request or a merge group.
type Subject struct {
	// stored is a pull request's number. The released format stores a merge group as a negative number.
	stored int64
}

// PullRequest returns the subject with this number.
func PullRequest(number int) Subject { return Subject{int64(number)} }

// MergeGroup returns the subject for a commit, or for its first 13 digits.
func MergeGroup(commit string) Subject {
	digits, _ := strconv.ParseUint(commit[:min(len(commit), groupDigits)], 16, 64) // anything else names no group
	return Subject{-1 - int64(digits)}
}

// IsMergeGroup tells the two kinds of subject apart.
func (s Subject) IsMergeGroup() bool { return s.stored < 0 }

// Number is the pull request's number, or 0 for a merge group.
func (s Subject) Number() int { return int(max(s.stored, 0)) }

// String names the subject in a sentence.
func (s Subject) String() string {
	if s.IsMergeGroup() {
		return "a merge group"
	}
	return fmt.Sprint("pull request ", s.stored)
}

// Path is the end of the address of the subject's page.
func (s Subject) Path() string {
	if s.IsMergeGroup() {
		return fmt.Sprintf("merge-group/%0*x", groupDigits, -1-s.stored)
	}
	return fmt.Sprint("pull/", s.stored)
}

// MarshalJSON writes the stored form.
func (s Subject) MarshalJSON() ([]byte, error) { return json.Marshal(s.stored) }

// UnmarshalJSON reads the stored form.
func (s *Subject) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &s.stored) }

// A Key names a pull request or a merge group.
type Key struct {
	Repository
	Subject Subject `json:"number"`
}

// Compare orders keys.
func (k Key) Compare(other Key) int {
	return cmp.Or(
		cmp.Compare(k.Installation, other.Installation),
		cmp.Compare(k.ID, other.ID),
		cmp.Compare(k.Subject.stored, other.Subject.stored),
	)
}

// These conditions match the arguments that Repository.args and Key.args put first.
const (
	thisRepository = `installation = $1 AND repository = $2`
	thisPull       = thisRepository + ` AND number = $3`
	// inScope also takes a whole installation.
	inScope    = `installation = $1 AND (repository = $2 OR $2 = 0)`
	keyColumns = `installation, repository, number`
)

func (r Repository) args(more ...any) []any { return append([]any{r.Installation, r.ID}, more...) }
func (k Key) args(more ...any) []any        { return append(k.Repository.args(k.Subject.stored), more...) }

func repositoryFields(r *Repository) []any { return []any{&r.Installation, &r.ID} }
func keyFields(k *Key) []any               { return []any{&k.Installation, &k.ID, &k.Subject.stored} }
