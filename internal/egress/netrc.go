package egress

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var netrcWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)

// readNetrc returns the accounts in the operator's .netrc, by host. Its default entry is for no host in particular,
// and is left out.
func readNetrc() map[string]lang.Account {
	file := cmp.Or(os.Getenv("NETRC"), filepath.Join("/", os.Getenv("HOME"), ".netrc"))
	var words []string
	for line := range strings.Lines(string(readFile(file))) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			words = append(words, netrcWord.FindAllString(line, -1)...)
		}
	}
	accounts := map[string]lang.Account{}
	host := ""
	for i := 0; i+1 < len(words) && words[i] != "default"; i++ {
		account := accounts[host]
		value := unquote(words[i+1])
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

func unquote(word string) string {
	if plain, err := strconv.Unquote(word); err == nil && word[0] == '"' {
		return plain
	}
	return word
}
