package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const listFiles = `find . -type f -exec grep -aH '' {} + | sort; find . -type l -o -type d -empty | sort`

func borrow(t *testing.T, tracked string, files map[string]string) (dir string, job *JobFolder, s *Sandbox) {
	dir = folder(t, files)
	job, err := BorrowJobFolder(dir, t.TempDir(), strings.Fields(tracked))
	must(t, err)
	return dir, job, newSandbox(t, Options{Unconfined: true, Job: job})
}

func TestJobFolderServesEachRunAndIsPutBack(t *testing.T) {
	dir, job, s := borrow(t, "same edited new/only becomes-folder becomes-file/a", map[string]string{
		".git/config": "token", "same": "1", "edited": "job", "new/only": "1", "becomes-folder": "1",
		"becomes-file/a": "1", "becomes-file/untracked": "1", "installed/lib": "1",
	})
	tree := folder(t, map[string]string{
		".git/config": "plain", "same": "1", "edited": "run", "old/only": "1", "becomes-folder/a": "1",
		"becomes-file": "1",
	})
	for range 2 {
		w, err := s.Open(t.Context(), Spec{Tree: tree})
		must(t, err)
		got := pass(t, w, "pwd -P; "+listFiles+"; echo bent | tee same edited >left-over; rm -r old")
		want := job.Dir + "\n./.git/config:plain\n./becomes-file:1\n./becomes-folder/a:1\n./edited:run\n" +
			"./installed/lib:1\n./old/only:1\n./same:1\n"
		if got != want {
			t.Errorf("the run saw\n%s\nwant\n%s", got, want)
		}
		if _, err := s.Open(t.Context(), Spec{Tree: tree}); err == nil {
			t.Error("two runs had the folder at once")
		}
		must(t, w.Close())
	}
	must(t, job.Return())
	list := exec.Command("bash", "-c", listFiles)
	list.Dir = dir
	got, err := list.Output()
	must(t, err)
	const want = "./.git/config:token\n./becomes-file/a:1\n./becomes-file/untracked:1\n./becomes-folder:1\n" +
		"./edited:job\n./installed/lib:1\n./new/only:1\n./same:1\n"
	if string(got) != want {
		t.Errorf("the job has\n%s\nwant\n%s", got, want)
	}
}

func TestJobFolderTellsBuildsWhatChanged(t *testing.T) {
	dir, _, s := borrow(t, "same edited", map[string]string{".git/HEAD": "", "same": "1", "edited": "a"})
	second := func(name string) int64 {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		return info.ModTime().Unix()
	}
	same, last := second("same"), second("edited")
	for _, content := range []string{"b", "c"} {
		w, err := s.Open(t.Context(), Spec{Tree: folder(t, map[string]string{"same": "1", "edited": content})})
		must(t, err)
		during := second("edited")
		must(t, w.Close())
		if during <= last || second("edited") <= during || second("same") != same {
			t.Errorf("edited: %d, %d, %d; same: %d, %d", last, during, second("edited"), same, second("same"))
		}
		last = second("edited")
	}
}
