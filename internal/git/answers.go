package git

import (
	"fmt"
	"slices"
	"sync"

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

func pathsSize(paths []string) (bytes int) {
	const overhead = 24
	for _, path := range paths {
		bytes += len(path) + overhead
	}
	return bytes
}

// recentFiles keeps the files of the last few commits. One verdict asks for them many times,
// and full Answers do not take in a large new entry until it has proved popular.
type recentFiles struct {
	mu    sync.Mutex
	lists []fileList
}

type fileList struct {
	commit string
	paths  []string
}

func (r *recentFiles) get(commit string) (paths []string, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.lists, func(list fileList) bool { return list.commit == commit })
	if i < 0 {
		return nil, false
	}
	return r.lists[i].paths, true
}

func (r *recentFiles) add(commit string, paths []string) {
	const kept = 3
	if !isSHA(commit) {
		return // a name may move
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lists = slices.Insert(r.lists[:min(len(r.lists), kept-1)], 0, fileList{commit, paths})
}
