package gather

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/handoff-gate/handoff/internal/github"
)

func TestThePlacesOfAPolicyAreTriedInOrder(t *testing.T) {
	places := []string{
		"shop/.github/handoff.yml", "shop/.github/handoff.yaml",
		".github/.github/handoff.yml", ".github/.github/handoff.yaml",
	}
	for i, want := range places {
		read := func(_ context.Context, repository, path string) (*github.File, error) {
			if slices.Contains(places[i:], repository+"/"+path) {
				return fileOf([]byte("mode: nonsense")), nil
			}
			return nil, nil
		}
		file, err := FindPolicy(t.Context(), read, "shop")
		_, broken := file.Parse()
		if err != nil || file.Repository+"/"+broken.Path != want {
			t.Errorf("found %+v (%v), want %s", file.PolicyPlace, err, want)
		}
	}
}

func TestAnOutageIsNotAMissingPolicy(t *testing.T) {
	outage := errors.New("502")
	read := func(_ context.Context, _, path string) (*github.File, error) {
		if path == ".github/handoff.yaml" {
			return nil, outage
		}
		return nil, nil
	}
	if _, err := FindPolicy(t.Context(), read, "shop"); !errors.Is(err, outage) {
		t.Errorf("the error is %v", err)
	}
}
