package node

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// maxModules bounds the modules that are read for one API.
const maxModules = 500

// publicAPI is what the entry points of each file's package export. Where it names none, every module is public.
func publicAPI(tree *lang.Tree, files []string) lang.API {
	reader := exportReader{tree: tree, known: map[string]lang.API{}}
	api := lang.API{}
	for _, file := range files {
		dir, modules := reader.entriesFor(file)
		isMain := len(modules) > 0
		if !isMain {
			modules = []string{file}
		}
		for i, module := range modules {
			place := " in " + strings.TrimSuffix(module, path.Ext(module))
			if isMain && i == 0 {
				place = strings.TrimSuffix(" in "+dir, " in .") // callers import the package, and not that file
			}
			for name, shape := range reader.exports(module) {
				api[name+place] = shape
			}
		}
	}
	return api
}

type exportReader struct {
	tree  *lang.Tree
	known map[string]lang.API
}

var (
	quotedPath  = regexp.MustCompile(`"([^"]+)"`)
	buildFolder = regexp.MustCompile(`^(\./)?(dist|build|lib|out)(/(esm|cjs|types|src))?/`)
	extension   = regexp.MustCompile(`(\.d)?\.[cm]?[jt]sx?$`)
)

// entriesFor lists the source files behind what a file's package offers, and returns its folder.
func (r exportReader) entriesFor(file string) (dir string, entries []string) {
	dirs := lang.Upward(path.Dir(file))
	i := slices.IndexFunc(dirs, func(dir string) bool { return r.tree.Has(dir, "package.json") })
	if i < 0 {
		return "", nil
	}
	var manifest struct{ Exports, Main, Module json.RawMessage }
	_ = json.Unmarshal(r.tree.Read(dirs[i], "package.json"), &manifest) // a broken one offers nothing
	offered := slices.Concat(manifest.Exports, manifest.Main, manifest.Module)
	if slices.Contains(offered, '*') {
		return "", nil
	}
	for _, m := range quotedPath.FindAllStringSubmatch(string(offered), -1) {
		sources := buildFolder.ReplaceAllString(m[1], "src/")
		if entry := cmp.Or(r.resolve(dirs[i], sources), r.resolve(dirs[i], m[1])); entry != "" {
			entries = lang.AppendNew(entries, entry)
		}
	}
	return dirs[i], entries
}

// resolve finds the file that an import names, or is empty.
func (r exportReader) resolve(dir, name string) string {
	stem := path.Join(dir, extension.ReplaceAllString(name, ""))
	for _, stem := range []string{stem, stem + "/index"} {
		for ext := range strings.FieldsSeq(".ts .tsx .mts .cts .js .jsx .mjs .cjs") {
			if r.tree.Has(".", stem+ext) {
				return path.Clean(stem + ext)
			}
		}
	}
	return ""
}

const declared = `(?:(?:declare|abstract|async)\s+)*` +
	`(?:function\s*\*?|class|const enum|const|let|var|interface|type|enum|namespace)`

var (
	declaration   = regexp.MustCompile(`(?m)^(export\s+(default\s+)?)?` + declared + `\s*\b([\w$]+)`)
	defaultExport = regexp.MustCompile(`(?m)^(?:export\s+default|export\s*=|module\.exports\s*=)\s*([\w$]*)`)
	exportList    = regexp.MustCompile(`(?m)^(?:export\s+(?:type\s+)?|module\.exports\s*=\s*)\{`)
	exportAll     = regexp.MustCompile(`(?m)(?:^export\s+(?:type\s+)?\*\s*(?:as\s+([\w$]+)\s+)?from|` +
		`(?:^module\.exports\s*=\s*|\.\.\.)require\()\s*['"]([^'"]+)`)
	assignedExport = regexp.MustCompile(`(?m)^(?:module\.)?exports\.([\w$]+)\s*=\s*([\w$]*)`)
	fromModule     = regexp.MustCompile(`^\s*from\s*['"]([^'"]+)`)
	listedName     = regexp.MustCompile(`^(?:type |async )?([\w$]+)(?: as ([\w$]+)|: ?([\w$]+)$)?`)
)

// exports reads one module, and those that it exports from.
func (r exportReader) exports(file string) lang.API {
	if api, found := r.known[file]; found || file == "" || len(r.known) >= maxModules {
		return api
	}
	api := lang.API{}
	r.known[file] = api
	code := scanner.Scan(r.tree.Read(".", file))
	imported := func(name string) lang.API {
		if !strings.HasPrefix(name, ".") {
			return nil
		}
		return r.exports(r.resolve(path.Dir(file), name))
	}
	group := func(at []int, n int) string { return code.Text[max(at[2*n], 0):max(at[2*n+1], 0)] }

	local := lang.API{}
	for _, at := range declaration.FindAllStringSubmatchIndex(code.Shape, -1) {
		name := group(at, 3)
		local[name] += shapeAt(code, at[0], at[1]) // overloads add up
		if group(at, 1) != "" && group(at, 2) == "" {
			api[name] = local[name]
		}
	}
	for _, at := range assignedExport.FindAllStringSubmatchIndex(code.Shape, -1) {
		api[group(at, 1)] = cmp.Or(local[group(at, 2)], shapeAt(code, at[0], at[3]))
	}
	for _, m := range exportAll.FindAllStringSubmatch(code.Text, -1) {
		if m[1] != "" {
			api[m[1]] = ""
		} else {
			maps.Copy(api, imported(m[2]))
		}
	}
	for _, at := range exportList.FindAllStringIndex(code.Shape, -1) {
		source := local
		if m := fromModule.FindStringSubmatch(code.Text[code.End(at[1]-1):]); m != nil {
			source = imported(m[1])
		}
		for _, item := range code.Items(at[1] - 1) {
			if m := listedName.FindStringSubmatch(item); m != nil {
				api[cmp.Or(m[2], m[1])] = source[cmp.Or(m[3], m[1])]
			}
		}
	}
	for _, at := range defaultExport.FindAllStringSubmatchIndex(code.Shape, -1) {
		if group(at, 1) != "require" && !strings.HasPrefix(code.Shape[at[2]:], "{") {
			api["default"] = local[group(at, 1)]
		}
	}
	return api
}
