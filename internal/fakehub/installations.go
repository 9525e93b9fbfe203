package fakehub

import "slices"

// Uninstall removes the App from the organization. Its tokens stop working.
func (in *Installation) Uninstall(by *User) {
	h := in.hub
	defer h.change()()
	h.installations = slices.DeleteFunc(h.installations, func(other *Installation) bool { return other == in })
	in.emit("installation", by, object{"action": "deleted"})
	in.revokeTokens()
}

// Suspend blocks or unblocks the App. While it is blocked, it gets no token and no webhook.
func (in *Installation) Suspend(by *User, suspended bool) {
	defer in.hub.change()()
	in.suspended = suspended
	in.emit("installation", by, object{"action": map[bool]string{true: "suspend", false: "unsuspend"}[suspended]})
	in.revokeTokens()
}

// Deselect takes the repository out of its installation.
func (r *Repo) Deselect(by *User) {
	in := r.Installation
	defer in.hub.change()()
	in.repos = slices.DeleteFunc(in.repos, func(other *Repo) bool { return other == r })
	in.emit("installation_repositories", by, object{
		"action": "removed", "repositories_added": []object{}, "repositories_removed": []object{{"id": r.ID, "name": r.Name, "full_name": r.FullName()}},
	})
}

func (in *Installation) revokeTokens() {
	for _, t := range in.hub.tokens {
		if t.installation == in {
			t.expires = in.hub.started
		}
	}
}
