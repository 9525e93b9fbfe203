package git

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/memo"
)

const answerBytes = 16 << 20

// Answers keeps what git has said about commits named in full, which never changes.
type Answers struct{ memo *memo.Memo[string, any] }

// NewAnswers returns an empty store, which repositories may share.
func NewAnswers() Answers { return Answers{memo: memo.New[string, any](answerBytes)} }

// Remember makes r look in answers before it runs git. Call it before r is shared.
func (r *Repo) Remember(answers Answers) { r.answers = answers }

// cached asks git only once, if all revs are full SHAs. Errors are not kept,
// and callers must not change the answer.
func cached[T any](r *Repo, question string, revs []string, size func(T) int, ask func() (T, error)) (T, error) {
	if slices.ContainsFunc(revs, func(rev string) bool { return !isSHA(rev) }) {
		return ask()
	}
	key := fmt.Sprintf("%q%v%q%q", r.gitDir, r.mirror, revs, question)
	if known, ok := r.answers.memo.Get(key); ok {
		return known.(T), nil
	}
	answer, err := ask()
	if err == nil {
		r.answers.memo.Put(key, answer, len(key)+size(answer))
	}
	return answer, err
}

func length[T string | []byte](text T) int { return len(text) }
func small[T any](T) int                   { return 0 }

// listSize estimates the memory of a list whose items each hold a path and a hash.
func listSize[T any](list []T) int { return len(list) * 200 }
