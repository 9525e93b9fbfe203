package python

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	definition = regexp.MustCompile(`(?m)^([ \t]*)(?:async +)?(def|class) +(\w+)\s*(\()?`)
	listsAll   = regexp.MustCompile(`(?m)^__all__\b[^=\n]*=\s*[\[(]`)
	importFrom = regexp.MustCompile(`(?m)^from +(\S+) +import +(\([^)]*\)|.*)`)
	constant   = regexp.MustCompile(`(?m)^([A-Z][A-Z\d_]*)\s*[:=]`)
	annotation = regexp.MustCompile(`^([*\w/]+)[^=]*(=?).*`)
	notLibrary = regexp.MustCompile(`(^|/)(_[^_/]|scripts/|tools/|docs/|benchmarks/|migrations/|(setup|__main__)\.py$)`)
)

// publicAPI is what the files' modules offer, and what the packages above them import from there.
func publicAPI(tree *lang.Tree, files []string) lang.API {
	var modules []string
	for _, file := range files {
		modules = lang.AppendNew(modules, file)
		for _, dir := range lang.Upward(path.Dir(file)) {
			modules = lang.AppendNew(modules, path.Join(dir, "__init__.py"))
		}
	}
	api := lang.API{}
	for _, module := range slices.DeleteFunc(modules, notLibrary.MatchString) {
		dotted := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(module, ".py"), "/__init__"), "/", ".")
		for name, shape := range exports(tree, module) {
			api[strings.TrimPrefix(dotted, "src.")+"."+name] = shape
		}
	}
	return api
}

func exports(tree *lang.Tree, module string) lang.API {
	code := scanner.Scan(tree.Read(".", module))
	api := definitions(code)
	var listed []string
	if at := listsAll.FindStringIndex(code.Shape); at != nil {
		for _, item := range code.Items(at[1] - 1) {
			listed = append(listed, strings.Trim(item, `"'`))
		}
	}
	for _, m := range importFrom.FindAllStringSubmatch(code.Shape, -1) {
		// Only a package offers what it imports, unless a module lists it.
		if listed != nil || path.Base(module) == "__init__.py" {
			source := tree.Read(".", resolve(tree, module, m[1]))
			addImported(api, definitions(scanner.Scan(source)), m[2], m[1][0] == '.')
		} else {
			addIncidental(api, m[2])
		}
	}
	for _, name := range listed {
		api[name] += "" // it is public even if its definition was not found
	}
	for name := range api {
		owner, _, _ := strings.Cut(name, ".")
		if isUnlisted := listed != nil && !slices.Contains(listed, owner); isUnlisted || strings.HasPrefix(owner, "_") {
			delete(api, name)
		}
	}
	return api
}

// An importedName is one item of an import. It goes by alias, which is its own name unless "as" gives another.
type importedName struct{ name, alias string }

func importedNames(list string) (names []importedName) {
	for item := range strings.SplitSeq(strings.Trim(list, "() \r\n"), ",") {
		name, alias, _ := strings.Cut(lang.OneLine(item), " as ")
		names = append(names, importedName{name, cmp.Or(alias, name)})
	}
	return names
}

// addIncidental lets a definition move to another module, for as long as the old one imports it.
func addIncidental(api lang.API, list string) {
	for _, imported := range importedNames(list) {
		if _, isDefined := api[imported.alias]; !isDefined {
			api[imported.alias] = lang.Incidental
		}
	}
}

// addImported leaves out the names of other packages, which a module imports for its own use.
func addImported(api, source lang.API, list string, isRelative bool) {
	if len(source) == 0 && !isRelative {
		return
	}
	for _, imported := range importedNames(list) {
		if imported.name == "*" {
			maps.Copy(api, source)
			continue
		}
		if imported.name != "" {
			api[imported.alias] = ""
		}
		for defined, shape := range source {
			if owner, _, _ := strings.Cut(defined, "."); owner == imported.name {
				api[imported.alias+defined[len(owner):]] = shape
			}
		}
	}
}

// resolve finds the file of an imported module among the folders above the importer, or is empty.
func resolve(tree *lang.Tree, importer, name string) string {
	stem := strings.ReplaceAll(strings.TrimLeft(name, "."), ".", "/")
	for _, dir := range lang.Upward(path.Dir(importer)) {
		if tree.Has(dir, stem+".py") {
			return path.Join(dir, stem+".py")
		}
	}
	return ""
}

// definitions lists a module's constants, functions and classes, and the classes' public methods.
func definitions(code lang.Code) lang.API {
	api := lang.API{}
	for _, m := range constant.FindAllStringSubmatch(code.Shape, -1) {
		api[m[1]] = ""
	}
	class := ""
	methodIndent := 0
	for _, at := range definition.FindAllStringSubmatchIndex(code.Shape, -1) {
		indent := at[3] - at[2]
		name := code.Shape[at[6]:at[7]]
		isClass := code.Shape[at[4]:at[5]] == "class"
		shape := ""
		if !isClass && at[8] >= 0 {
			shape = howCalled(code.Shape[:at[4]]) + parametersAt(code, at[8])
		}
		switch {
		case indent == 0 && isClass:
			class = name
			methodIndent = 0
			api[name] = ""
		case indent == 0:
			class = ""
			api[name] = shape
		case class != "" && (methodIndent == 0 || indent == methodIndent):
			methodIndent = indent
			if !strings.HasPrefix(name, "_") || name == "__init__" {
				api[class+"."+name] = shape
			}
		}
	}
	return api
}

// howCalled reads the end of the text before a `def`.
func howCalled(before string) string {
	before = strings.TrimSpace(before)
	switch line := before[strings.LastIndex(before, "\n")+1:]; {
	case strings.HasSuffix(line, "async"):
		return "async "
	case strings.Contains(line, "@") && (strings.HasSuffix(line, "property") || strings.HasSuffix(line, ".setter")):
		return "property "
	}
	return ""
}

// parametersAt keeps the names, which callers may use, and whether each has a default.
func parametersAt(code lang.Code, open int) string {
	parameters := code.Items(open)
	for i, parameter := range parameters {
		parameters[i] = annotation.ReplaceAllString(parameter, "$1$2")
	}
	return "(" + strings.Join(parameters, ", ") + ")"
}
