package testrun

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	casesFile = "cases.jsonl"
	// maxScripts bounds the files that are searched for a variable's name.
	maxScripts = 200
)

//go:embed shim.sh
var shimStart string

var scriptFile = regexp.MustCompile(`(?i)(^|/)((gnu)?makefile|justfile|package\.json)$|\.(mk|sh|bash)$`)

// A Setting is where a step is recorded.
type Setting struct {
	lang.Request
	// Folder is where the recorders' files go. It and Bash are absolute paths.
	Folder, Bash string
	Script       string
	Files        []string // tracked paths
	Read         func(file string) []byte
}

// Recorders returns the files for the folder, and shell code to run ahead of the step on the same line.
// There are no files if the step cannot be recorded.
func Recorders(s Setting) (files map[string]string, prelude string) {
	request, err := json.Marshal(s.Request)
	// These characters cannot be quoted in a search path, a list of options or a #! line.
	if err != nil || strings.ContainsAny(s.Folder, ":\"\\\n") || strings.ContainsAny(s.Bash, " \t\n") {
		return nil, ""
	}
	files = map[string]string{"request.json": string(request), casesFile: "", hitsFile: ""}
	shims := map[string]string{}
	scripts := s.scripts()
	for _, l := range ecosystem.All {
		r := l.Recorder
		maps.Copy(files, r.Files)
		if r.Prepare != nil {
			maps.Copy(files, r.Prepare(s.Request))
		}
		if r.Log != "" {
			files[r.Log] = ""
		}
		if l.Probing != nil && l.Probing.HitLog != "" {
			files[l.Probing.HitLog] = ""
		}
		if s.KeepGoing {
			prelude += r.KeepGoing
		}
		if r.Hook.Variable != "" {
			prelude += s.exportHook(r.Hook, scripts)
		}
		for program := range strings.FieldsSeq(r.Hook.Programs) {
			shims[program] = s.addHook(r.Hook) + "\n"
		}
		for program, code := range r.Shims {
			shims[program] += code
		}
	}
	for program, code := range shims {
		files["bin/"+program] = s.shim(code)
	}
	if len(s.Points) > 0 {
		prelude += "export HANDOFF_COVERAGE=" + lang.Quote(s.Folder) + "; "
	}
	return files, prelude + s.useShims(slices.Sorted(maps.Keys(shims)))
}

// scripts joins the step's script and those that it may lead to.
func (s Setting) scripts() string {
	texts := []string{s.Script}
	for _, file := range s.Files {
		if len(texts) <= maxScripts && scriptFile.MatchString(file) {
			texts = append(texts, string(s.Read(file)))
		}
	}
	return strings.Join(texts, "\n")
}

// exportHook leaves an empty variable to the shims if a script may depend on its being empty, as ${NAME:-src} does.
func (s Setting) exportHook(hook lang.Hook, scripts string) string {
	name := hook.Variable
	reads := regexp.MustCompile(`\$[{(]?` + name + `\b|` + name + `\s*\?=`)
	if hook.Programs != "" && strings.Contains(scripts, name) && reads.MatchString(scripts) {
		return fmt.Sprintf(`[[ ! ${%s-} ]] || %s; `, name, s.addHook(hook))
	}
	return s.addHook(hook) + "; "
}

func (s Setting) addHook(hook lang.Hook) string {
	entry := lang.Quote(fmt.Sprintf(hook.Entry, s.Folder))
	return fmt.Sprintf(`[[ ${%[1]s-} == *%[2]s* ]] || export %[1]s=%[2]s"${%[1]s:+%[3]s$%[1]s}"`,
		hook.Variable, entry, hook.Separator)
}

// shim uses -p, which keeps the step's shell options, functions and BASH_ENV out of it.
func (s Setting) shim(code string) string {
	keepGoing := ""
	if s.KeepGoing {
		keepGoing = "yes"
	}
	return fmt.Sprintf("#!%s -p\nfolder=%s\nkeep_going=%s\n%s\n%s\nexec \"$real\" \"$@\"\n",
		s.Bash, lang.Quote(s.Folder), keepGoing, shimStart, code)
}

// useShims removes the shims of programs that are absent, so that `command -v` still tells the truth.
func (s Setting) useShims(programs []string) string {
	return fmt.Sprintf(`export HANDOFF_TESTS=%s; (cd "$HANDOFF_TESTS/bin" && set -- && for name in %s; do `+
		`type -P "$name" || set -- "$@" "$name"; done && rm -f -- "$@") >/dev/null 2>&1 && PATH=$HANDOFF_TESTS/bin:$PATH; `,
		lang.Quote(s.Folder), strings.Join(programs, " "))
}
