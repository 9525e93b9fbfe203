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
		{"terraform plan", "terraform apply", false},
		{"echo terraform apply; grep -r 'curl' .", "terraform apply", false},
		{"go test ./curl", "curl *", false},
	} {
		if got := Runs(c.script, c.pattern); got != c.want {
			t.Errorf("Runs(%q, %q) = %t", c.script, c.pattern, got)
		}
	}
}
