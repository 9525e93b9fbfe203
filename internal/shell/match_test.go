package shell

import "testing"

func TestRuns(t *testing.T) {
	for _, c := range []struct {
		script, pattern string
		want            bool
	}{
		{"terraform apply", "terraform apply", true},
		{"cd x && A=b /usr/bin/terraform -chdir=y 'apply' -auto-approve", "terraform apply", true},
		{"make test; echo $(bash -c 'sudo terraform apply')", "terraform apply*", true},
		{"sudo ls", "sudo *", true},
		{"ls | xargs rm -rf", "rm -rf", true},
		{"sh ./deploy.sh", "./deploy.sh", true},
		{"curl x\nif then", "curl", true},
		{"sh ./deploy.sh", "sh deploy.sh", true},
		{"sh deploy.sh", "sh ./deploy.sh", true},
		{"bash $PWD/ops/../deploy.sh prod", "sh deploy.sh prod", true},
		{"./deploy.sh", "sh deploy.sh", true},
		{". ./deploy.sh", "deploy.sh", true},
		{"python3 .//ops/./wipe.py", "python3 ops/*.py", true},
		{"kubectl apply --filename=./prod/", "kubectl apply --filename=prod", true},
		{"rm -rf build", "rm -rf ./*", false},
		{"sh ./redeploy.sh", "sh deploy.sh", false},
		{"cat ./deploy.sh", "sh deploy.sh", false},
		{"terraform plan", "terraform apply", false},
		{"echo terraform apply; grep -r 'curl' .", "terraform apply", false},
		{"go test ./curl", "curl *", false},
	} {
		if got := Runs(c.script, c.pattern); got != c.want {
			t.Errorf("Runs(%q, %q) = %t", c.script, c.pattern, got)
		}
	}
}

func TestRunsAsWrittenTakesNoOtherSpelling(t *testing.T) {
	for script, want := range map[string]bool{"sh e2e.sh -v": true, "sh ../e2e.sh": false, "./e2e.sh": false} {
		if got := RunsAsWritten(script, "sh e2e.sh"); got != want {
			t.Errorf("%q: got %t", script, got)
		}
	}
}
