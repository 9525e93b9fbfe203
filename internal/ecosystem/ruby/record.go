package ruby

import (
	_ "embed"
	"path"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

//go:embed record/rspec.rb
var rspecHook string

var recorder = lang.Recorder{
	Files:   map[string]string{"ruby/rspec.rb": rspecHook},
	Prepare: writeRequest,
	Hook: lang.Hook{
		Variable: "SPEC_OPTS", Entry: `--require "%s/ruby/rspec.rb"`, Separator: " ", Programs: "rspec bundle",
	},
}

// writeRequest gives the hook the step's folder, whether to keep going, and the wanted files, with NUL between them.
func writeRequest(request lang.Request) map[string]string {
	var files []string
	for _, entry := range request.Only {
		if entry.Path == "" {
			files = nil
			break
		}
		files = append(files, path.Join(request.Root, entry.Path))
	}
	fields := append([]string{request.Dir, strconv.FormatBool(request.KeepGoing)}, files...)
	return map[string]string{"ruby/request": strings.Join(fields, "\x00")}
}
