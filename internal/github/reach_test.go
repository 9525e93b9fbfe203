package github

import "testing"

func TestReachOf(t *testing.T) {
	githubs := [3]string{"https://github.com", "https://git.example.com", "http://127.0.0.1:9"}
	loopback := [3]Reach{OutOfReach, OutOfReach, OnlyNearby}
	private := [3]Reach{OutOfReach, OnlyNearby, OnlyNearby}
	for host, want := range map[string][3]Reach{
		"localhost:8080": loopback, "LOCALHOST.": loopback, "app.localhost": loopback,
		"127.0.0.2": loopback, "[::1]": loopback, "0.0.0.0": loopback,
		"192.168.1.4": private, "100.100.1.1": private, "buildbox": private, "mac.local": private,
		"handoff.example.com": {}, "handoff.example.com.": {}, "203.0.113.9": {},
	} {
		for i, githubURL := range githubs {
			if got := ReachOf(githubURL, "http://"+host+"/webhook"); got != want[i] {
				t.Errorf("from %s to %s: got %d, want %d", githubURL, host, got, want[i])
			}
		}
	}
}
