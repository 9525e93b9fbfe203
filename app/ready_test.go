package app

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestNotReadyWithoutTheDataFolder(t *testing.T) {
	t.Parallel()
	s := startScenarioServer(t, startScenarioHub(t), "")
	expect := func(status int, text string) {
		t.Helper()
		answer := httptest.NewRecorder()
		s.routes(nil).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/readyz", nil))
		if answer.Code != status || !strings.Contains(answer.Body.String(), text) {
			t.Errorf("got %d %s, want %d %s", answer.Code, answer.Body, status, text)
		}
	}
	expect(http.StatusOK, "ok")
	if err := os.Remove(s.dir.Database()); err != nil {
		t.Fatal(err)
	}
	expect(http.StatusServiceUnavailable, "the database is gone")
	if err := os.Rename(string(s.dir), t.TempDir()+"/gone"); err != nil {
		t.Fatal(err)
	}
	// The next fetch would make the folder again.
	if err := os.MkdirAll(s.dir.Caches(), 0o755); err != nil {
		t.Fatal(err)
	}
	expect(http.StatusServiceUnavailable, "the data folder is gone")
}
