package checkruns

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWriter(t *testing.T) (*Writer, *fakehub.Hub, *fakehub.Repo) {
	hub := must(fakehub.Start(t.TempDir()))
	t.Cleanup(hub.Close)
	repo := must(hub.Install("acme").AddRepo("shop"))
	files := map[string]string{"tax_test.go": "want := 41\n"}
	head := must(repo.Push(fakehub.Commit{Branch: "main", Author: hub.User("builder"), Message: "Start", Write: files}))
	db := must(store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "handoff.db")))
	t.Cleanup(func() { _ = db.Close() })
	app := must(github.NewApp(hub.APIURL, fakehub.AppID, hub.PrivateKey))
	client := app.Repository(repo.Installation.ID, github.Repo{ID: repo.ID, Owner: "acme", Name: "shop"})
	pull := &store.Pull{}
	pull.Open(head)
	return &Writer{DB: db, AppID: fakehub.AppID, Client: client, Pull: pull}, hub, repo
}

func TestEachConcludedGateHasItsAnnotationsOnce(t *testing.T) {
	w, hub, repo := newWriter(t)
	edit := checks.TestEdit{Path: "tax_test.go", Line: 1, Old: "want := 42", New: "want := 41"}
	changes := &checks.TestChanges{Expectations: []checks.Expectation{{TestEdit: edit, Needed: true}}}
	for _, step := range []struct {
		name       string
		verdict    checks.Verdict
		answerLost bool
		// want counts the annotations of each check run so far.
		want []int
	}{
		{"no edits yet", checks.Verdict{Outcome: checks.Fail}, false, []int{0}},
		{"running again", checks.Verdict{Outcome: checks.Running, TestChanges: changes}, false, []int{0, 0}},
		{"a lost answer", checks.Verdict{Outcome: checks.NeedsReview, TestChanges: changes}, true, []int{0, 1}},
		{"the retry", checks.Verdict{Outcome: checks.NeedsReview, TestChanges: changes}, false, []int{0, 1}},
		{"a re-evaluation", checks.Verdict{Outcome: checks.NeedsReview, TestChanges: changes}, false, []int{0, 1}},
		{"an approval", checks.Verdict{Outcome: checks.Pass, TestChanges: changes}, false, []int{0, 1, 1}},
	} {
		if step.answerLost {
			hub.Fail(fakehub.Fault{Method: http.MethodPatch, Status: http.StatusBadGateway, Times: 1, Lands: true})
		}
		gate := publish.Plan(publish.Input{Verdict: step.verdict, Evidence: &gather.Evidence{}}).Gate
		if err := w.write(t.Context(), gate.CheckRun, gate.Scope); (err != nil) != step.answerLost {
			t.Fatalf("%s: the error is %v", step.name, err)
		}
		var got []int
		for _, run := range repo.CheckRuns() {
			got = append(got, len(run.Annotations))
		}
		if !slices.Equal(got, step.want) {
			t.Fatalf("%s: the check runs have %v annotations, want %v", step.name, got, step.want)
		}
	}
	if a := repo.CheckRuns()[2].Annotations[0]; a.Level != "warning" || a.Path != edit.Path || a.StartLine != edit.Line {
		t.Errorf("the annotation is %+v", a)
	}
}

func TestRerunWhoseAnswerWasLostIsCancelledWhenDropped(t *testing.T) {
	w, hub, repo := newWriter(t)
	hub.Fail(fakehub.Fault{Method: http.MethodPost, Path: "check-runs", Status: http.StatusBadGateway, Times: 1, Lands: true})
	run := github.CheckRun{Name: "handoff / unit", Conclusion: github.InProgress, Title: "Running", Summary: "Running"}
	if w.SetReruns(t.Context(), []github.CheckRun{run}) == nil {
		t.Fatal("the lost answer gave no error")
	}
	if err := w.SetReruns(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	if runs := repo.CheckRuns(); len(runs) != 1 || runs[0].Conclusion != github.Cancelled {
		t.Errorf("the check runs are %+v", runs)
	}
}
