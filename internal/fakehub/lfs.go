package fakehub

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
)

const (
	lfsBatchPath = "info/lfs/objects/batch"
	// lfsStorage serves objects to whoever has their address, like the storage host that GitHub points to.
	lfsStorage   = "/lfs-storage/"
	lfsMediaType = "application/vnd.git-lfs+json"
	maxLFSBatch  = 100
)

var lfsID = regexp.MustCompile(`^[0-9a-f]{64}$`)

// LFSPointer is what git holds in place of a file in Git LFS.
func LFSPointer(content string) string {
	const format = "version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n"
	return fmt.Sprintf(format, sha256.Sum256([]byte(content)), len(content))
}

// UploadLFS stores an object for the repository and its forks.
func (r *Repo) UploadLFS(content string) error {
	name := r.lfsPath(fmt.Sprintf("%x", sha256.Sum256([]byte(content))))
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(content), 0o644)
}

func (r *Repo) lfsPath(id string) string { return filepath.Join(r.gitDir, "lfs", id) }

// serveLFSBatch answers a request to download objects, from a client that may read the repository.
func (r *Repo) serveLFSBatch(w http.ResponseWriter, request *http.Request) {
	var batch struct {
		Operation string
		Objects   []struct {
			OID  string
			Size int64
		}
	}
	err := json.NewDecoder(request.Body).Decode(&batch)
	switch {
	case request.Header.Get("Accept") != lfsMediaType:
		http.Error(w, "Not Acceptable", http.StatusNotAcceptable)
		return
	case err != nil || request.Method != http.MethodPost || batch.Operation != "download":
		http.Error(w, "The stand-in only serves downloads", http.StatusUnprocessableEntity)
		return
	case len(batch.Objects) > maxLFSBatch:
		http.Error(w, "More than 100 objects specified", http.StatusRequestEntityTooLarge)
		return
	}
	var answers []object
	for _, wanted := range batch.Objects {
		answer := object{"oid": wanted.OID, "size": wanted.Size}
		address := rand.Text()
		if lfsID.MatchString(wanted.OID) && os.Link(r.lfsPath(wanted.OID), r.hub.signedLFSPath(address)) == nil {
			answer["actions"] = object{"download": object{"href": "http://" + request.Host + lfsStorage + address}}
			answer["authenticated"] = true
		} else {
			answer["error"] = object{"code": http.StatusNotFound, "message": "Object does not exist on the server"}
		}
		answers = append(answers, answer)
	}
	w.Header().Set("Content-Type", lfsMediaType)
	_ = json.NewEncoder(w).Encode(object{"transfer": "basic", "objects": answers}) // the client may have left
}

func (h *Hub) signedLFSPath(address string) string { return filepath.Join(h.dir, "lfs-"+address) }

// serveLFSObject refuses credentials, as storage does when its address is already signed.
func (h *Hub) serveLFSObject(w http.ResponseWriter, request *http.Request) {
	if request.Header.Get("Authorization") != "" {
		http.Error(w, "Only one auth mechanism allowed", http.StatusBadRequest)
		return
	}
	http.ServeFile(w, request, h.signedLFSPath(filepath.Base(request.URL.Path)))
}
