package fakehub

import (
	"fmt"
	"strings"
	"testing"
)

func TestMergeObeysRulesets(t *testing.T) {
	f := newFixture(t)
	const repo = "/repos/acme/shop"
	tokenOf := func(role string) string {
		f.repo.SetRole(f.hub.User(role), role)
		return f.hub.UserToken(f.hub.User(role))
	}
	admin := tokenOf("admin")
	writer := tokenOf("write")
	state := func(want string) {
		t.Helper()
		if text, _ := f.call(200, admin, "GET", repo+"/pulls/1", ""); !strings.Contains(text, `"mergeable_state":"`+want) {
			t.Errorf("the state is not %s", want)
		}
	}
	ruleset := func(name, enforcement, ref string) string {
		return fmt.Sprintf(`{"name":%q,"enforcement":%q,"conditions":{"ref_name":{"include":[%q]}},
			"bypass_actors":[{"actor_id":5,"actor_type":"RepositoryRole"}],
			"rules":[{"parameters":{"required_status_checks":[{"context":"handoff","integration_id":%d}]}}]}`,
			name, enforcement, ref, AppID)
	}
	state("unknown")
	state("blocked")
	f.repo.Unpin()
	f.pull.SetStatus(GateName, "success", "")
	state("clean")
	f.repo.Protect(Protection{})
	f.createRun(201, `"conclusion":"failure"`)
	f.call(201, admin, "POST", repo+"/rulesets", ruleset("off", "evaluate", "~ALL"))
	f.call(201, admin, "POST", repo+"/rulesets", ruleset("elsewhere", "active", "refs/heads/release/*"))
	state("unstable")
	f.call(403, writer, "POST", repo+"/rulesets", ruleset("gate", "active", "~DEFAULT_BRANCH"))
	f.call(201, admin, "POST", repo+"/rulesets", ruleset("gate", "active", "~DEFAULT_BRANCH"))
	state("blocked")
	f.call(409, writer, "PUT", repo+"/contents/direct", `{"message":"Push","content":""}`)
	f.call(405, writer, "PUT", repo+"/pulls/1/merge", "")
	f.call(200, admin, "PUT", repo+"/pulls/1/merge", "")
}
