package python

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	namedIndex = regexp.MustCompile(`^(?:([\w.-]+)=)?(.*)$`)
	notInName  = regexp.MustCompile(`\W`)
)

// An index is one of uv's. The name finds its credentials.
type index struct {
	Name, URL string
	Default   bool
	// Explicit is set if it serves only the packages that a project pins to it.
	Explicit bool
}

func configureMirror(host lang.Host, pip map[string]string) {
	setting := func(name string) string {
		variable := "PIP_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		value := cmp.Or(host.Getenv(variable), pip["install."+name], pip["global."+name])
		return strings.ReplaceAll(value, `\n`, " ") // how pip prints a value of several lines
	}
	indexes := slices.Concat(
		parseIndexes(setting("index-url"), true), parseIndexes(setting("extra-index-url"), false), uvIndexes(host))
	var main string
	var extra []string
	for _, one := range indexes {
		address := host.Trust(one.URL)
		if one.Name != "" {
			prefix := "UV_INDEX_" + strings.ToUpper(notInName.ReplaceAllString(one.Name, "_"))
			user := host.Getenv(prefix + "_USERNAME")
			host.LogIn(address, lang.Account{User: user, Password: host.Getenv(prefix + "_PASSWORD")})
		}
		switch {
		case address == "", one.Explicit:
		case one.Default:
			main = cmp.Or(main, address)
		default:
			extra = lang.AppendNew(extra, address)
		}
	}
	host.Set(main, "PIP_INDEX_URL", "UV_INDEX_URL")
	host.Set(strings.Join(extra, " "), "PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL")
	host.Set(strings.TrimSpace(setting("trusted-host")), "PIP_TRUSTED_HOST")
	host.Certificates(3, setting("cert"), host.Getenv("REQUESTS_CA_BUNDLE"))
}

// uvIndexes lists those of the operator's environment, and then those of their uv.toml.
func uvIndexes(host lang.Host) []index {
	var file struct {
		Index []index
		Main  string   `toml:"index-url"`
		Extra []string `toml:"extra-index-url"`
	}
	folder := cmp.Or(host.Getenv("XDG_CONFIG_HOME"), host.Getenv("HOME")+"/.config")
	text := host.ReadFile(cmp.Or(host.Getenv("UV_CONFIG_FILE"), folder+"/uv/uv.toml"))
	_ = toml.Unmarshal(text, &file) // uv reports a broken file
	return slices.Concat(
		parseIndexes(cmp.Or(host.Getenv("UV_DEFAULT_INDEX"), host.Getenv("UV_INDEX_URL")), true),
		parseIndexes(host.Getenv("UV_INDEX")+" "+host.Getenv("UV_EXTRA_INDEX_URL"), false),
		file.Index, parseIndexes(file.Main, true), parseIndexes(strings.Join(file.Extra, " "), false))
}

// parseIndexes reads words of the form URL or NAME=URL.
func parseIndexes(list string, isDefault bool) (indexes []index) {
	for word := range strings.FieldsSeq(list) {
		m := namedIndex.FindStringSubmatch(word)
		indexes = append(indexes, index{Name: m[1], URL: m[2], Default: isDefault})
	}
	return indexes
}
