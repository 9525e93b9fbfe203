package git

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// lfsRepo has a pointer to "NAME\n" in each NAME.bin.
func lfsRepo(t *testing.T, names string) *Repo {
	return newRepo(t, `echo '*.bin filter=lfs -text' >.gitattributes
		for name in `+names+`; do
			printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n' \
				$(echo $name | sha256sum | cut -c1-64) $(echo $name | wc -c) >$name.bin
			cp $name.bin $name.txt
		done
		chmod +x *.bin; echo plain >plain.bin; save one`)
}

func objectOf(name string) lfsObject {
	return lfsObject{OID: fmt.Sprintf("%x", sha256.Sum256([]byte(name+"\n"))), Size: int64(len(name) + 1)}
}

func fillLFS(t *testing.T, r *Repo) (string, map[string]error) {
	dir := filepath.Join(t.TempDir(), "tree")
	wantError(t, r.Checkout(t.Context(), "one", Graft{}, dir, r.ObjectsDir()), nil)
	return dir, must(r.FillLFS(t.Context(), dir)).Missing
}

func TestLFSFromTheClone(t *testing.T) {
	r := lfsRepo(t, "kept own torn absent over-the-limit")
	r.limits.lfs = 25
	sh(t, r.Root(), "echo own >own.bin")
	wantError(t, writeFiles(r.common, map[string]string{
		objectOf("kept").in("lfs"): "kept\n", objectOf("torn").in("lfs"): "tore\n",
	}), nil)
	dir, missing := fillLFS(t, r)
	got := sh(t, dir, "test -x kept.bin; git status --porcelain; cat kept.bin own.bin plain.bin; head -qc7 kept.txt torn.bin")
	if got != "kept\nown\nplain\nversionversion" || len(missing) != 3 {
		t.Errorf("got %q, missing %v", got, missing)
	}
	wantError(t, missing["over-the-limit.bin"], ErrLimit)
}

func TestLFSDownloads(t *testing.T) {
	const token = "a-token-that-must-stay-secret"
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("the token reached the storage, for %s", r.URL.Path)
		}
		switch name := r.URL.Path[1:]; name {
		case "stalls":
			<-r.Context().Done()
		case "forged":
			fmt.Fprintln(w, "other!")
		default:
			fmt.Fprintln(w, name)
		}
	}))
	defer storage.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			http.Error(w, password, http.StatusUnauthorized)
			return
		}
		if r.URL.Path != "/shop.git/info/lfs/objects/batch" {
			http.Redirect(w, r, storage.URL+r.URL.Path, http.StatusFound)
			return
		}
		offers := make([]lfsOffer, 4)
		for i, name := range []string{"moved", "direct", "stalls", "forged"} {
			offers[i].OID = objectOf(name).OID
			offers[i].Actions.Download.Href = storage.URL + "/" + name + "?signature=" + token
		}
		offers[0].Actions.Download.Href = "http://" + r.Host + "/moved"
		wantError(t, json.NewEncoder(w).Encode(map[string]any{"objects": offers}), nil)
	}))
	defer server.Close()

	r := lfsRepo(t, "moved direct stalls forged absent")
	r.limits.stall = time.Second
	r.UseLFS(server.URL+"/shop", func(context.Context) (string, error) { return "expired", nil })
	if _, missing := fillLFS(t, r); len(missing) != 5 || !strings.Contains(missing["moved.bin"].Error(), "401") {
		t.Errorf("with a wrong token: %v", missing)
	}

	// A local clone asks the user's credential helper, and not its own.
	r.findLFSServer = nil
	home := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, "config"))
	sh(t, home, `git config -f config credential.helper '!echo username=me; echo password=`+token+`; :'`)
	sh(t, r.Root(), `git remote add origin `+server.URL+`/shop.git; git config credential.helper '!touch `+home+`/ran'`)
	dir, missing := fillLFS(t, r)
	if got := sh(t, dir, "cat moved.bin direct.bin"); got != "moved\ndirect" || len(missing) != 3 {
		t.Errorf("got %q, missing %v", got, missing)
	}
	for name, want := range map[string]string{"stalls": "stopped answering", "forged": "does not match", "absent": "404"} {
		if got := fmt.Sprint(missing[name+".bin"]); !strings.Contains(got, want) || strings.Contains(got, token) {
			t.Errorf("%s: %s", name, got)
		}
	}
	if _, err := os.Stat(objectOf("direct").in(filepath.Join(r.common, "lfs"))); err != nil || exists(home+"/ran") {
		t.Errorf("the download was not kept, or the clone's helper ran: %v", err)
	}
}

func TestLFSURL(t *testing.T) {
	for _, remote := range []string{
		"https://example.com/a/b", "https://example.com/a/b.git/", "git@example.com:a/b.git", "ssh://git@example.com:22/a/b",
	} {
		if got := lfsURL(remote); got != "https://example.com/a/b.git/info/lfs" {
			t.Errorf("%s: got %s", remote, got)
		}
	}
}
