package egress

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// readNetrc returns the accounts in the operator's .netrc, by host. Its default entry is for no host in particular,
// and is left out.
func readNetrc() map[string]lang.Account {
	file := cmp.Or(os.Getenv("NETRC"), filepath.Join("/", os.Getenv("HOME"), ".netrc"))
	var words []string
	for line := range strings.Lines(string(readFile(file))) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	accounts := map[string]lang.Account{}
	host := ""
	for i := 0; i+1 < len(words) && words[i] != "default"; i++ {
		account := accounts[host]
		value := strings.Trim(words[i+1], `"`)
		switch words[i] {
		case "machine":
			host = canonical(value)
			account = accounts[host]
		case "login":
			account.User = cmp.Or(account.User, value)
		case "password":
			account.Password = cmp.Or(account.Password, value)
		default:
			continue
		}
		accounts[host] = account
		i++
	}
	return accounts
}
