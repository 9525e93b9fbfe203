package brief

import (
	"context"
	"fmt"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/words"
)

// ReadSaved makes the brief of a handoff's text, and compares it with the folder dir. It uses no network.
func ReadSaved(ctx context.Context, text gather.Text, dir string) (Brief, error) {
	revision, found := gather.ReadRevision(text.Body)
	if !found {
		return Brief{}, fmt.Errorf("no handoff in %s: it needs a `yaml handoff` block, such as `handoff draft` writes, "+
			"or sections under a heading that says Handoff", text.Name)
	}
	if revision.Problem != nil {
		return Brief{}, fmt.Errorf("invalid handoff in %s: %s", text.Name, revision.Problem)
	}
	revision.Source = words.Code(text.Name)
	s := &state{form: revision.Form, thread: []checks.Revision{revision}}
	s.policy = s.readLocalPolicy(ctx, dir)
	s.takeThread(&revision)
	s.collectGates()

	p := progress{toDo: stillToDo("in the handoff", text.Body), description: prose(text.Body, revision.Form)}
	header := []string{
		"Saved handoff" + s.parties() + s.status(p) + ".",
		after("Still open: ", s.stillOpen(p)),
		"Verdict: NONE. Nothing in a saved handoff has been checked, and anyone may have written it.",
	}
	return s.render(data(text.Name), header, p, s.savedDrift(ctx, dir)), nil
}

// readLocalPolicy prefers the default branch, as the App does. Where there is no policy to read, the defaults apply.
func (s *state) readLocalPolicy(ctx context.Context, dir string) config.Policy {
	if checkout, err := git.Open(ctx, dir); err == nil {
		for _, ref := range []string{checkout.RemoteDefault(ctx), "origin/main", "origin/master", "main", "master", "HEAD"} {
			if commit, err := checkout.Resolve(ctx, ref); err == nil {
				return s.readPolicyAt(ctx, checkout, ref, commit)
			}
		}
	}
	s.caveats = append(s.caveats, "No policy could be read in this folder, so its rules and checks are missing here.")
	return config.DefaultPolicy()
}

func (s *state) readPolicyAt(ctx context.Context, checkout *git.Repo, ref, commit string) config.Policy {
	file, err := gather.PolicyAt(ctx, checkout, commit)
	policy, broken := file.Parse()
	if err != nil || broken != nil {
		s.caveats = append(s.caveats, fmt.Sprintf(
			"The policy on %s is invalid or cannot be read, so its rules and checks are missing here.", data(ref)))
	}
	return policy
}
