package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var scanner = lang.NewScanner(lang.Syntax{
	Comment:  `//(?:[^g\n]|g[^o\n]|go[^:\n])[^\n]*|//(?m:$)|/\*(?s:.*?)\*/`, // a //go: line is code
	Text:     lang.QuotedText + "|`[^`]*`",
	Expected: `// ?(?:Unordered o|O)utput:[^\n]*(?:\n[ \t]*//[^\n]*)*`,
})

var tests = lang.TestPattern{
	Start:   regexp.MustCompile(`(?m)^func (?:\(\w+ \*?\w+\) )?((?:Test|Fuzz|Example)\w*)\((?:\)|\w+ \*\w+\.[TF]\b)`),
	End:     regexp.MustCompile(`(?m)^(func|var|type|const)\b`),
	Skips:   regexp.MustCompile(`\.Skip(f|Now)?\(`),
	Repeats: regexp.MustCompile(`\.Run\(|\brange\b|\b(It|RunSpecs)\(`),
}

func dependencies(file string, content []byte) (all []lang.Dependency, ok bool) {
	if path.Base(file) != "go.mod" {
		return nil, false
	}
	parsed, err := modfile.ParseLax(file, content, nil)
	if err != nil {
		return nil, false
	}
	for _, r := range parsed.Require {
		all = append(all, lang.Dependency{Name: r.Mod.Path, Version: r.Mod.Version, Indirect: r.Indirect})
	}
	return all, true
}

// publicAPI names a declaration by its folder, so that moving it to another file changes nothing.
func publicAPI(tree *lang.Tree, files []string) lang.API {
	api := lang.API{}
	for _, file := range files {
		if slices.Contains(strings.Split(file, "/"), "internal") {
			continue
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, tree.Read(".", file), parser.SkipObjectResolution)
		if err != nil || parsed.Name.Name == "main" {
			continue
		}
		add := func(name, shape string) { api[strings.TrimPrefix(path.Dir(file)+"."+name, "..")] = shape }
		for _, declaration := range parsed.Decls {
			addDeclaration(declaration, add)
		}
	}
	return api
}

func addDeclaration(declaration ast.Decl, add func(name, shape string)) {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		name := d.Name.Name
		shape := shapeOf(d.Type)
		if d.Recv != nil && len(d.Recv.List) > 0 {
			name = typeName(d.Recv.List[0].Type) + "." + name
			if _, isPointer := d.Recv.List[0].Type.(*ast.StarExpr); isPointer {
				shape = "*" + shape
			}
		}
		if d.Name.IsExported() && token.IsExported(name) {
			add(name, shape)
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			addSpec(spec, add)
		}
	}
}

func addSpec(spec ast.Spec, add func(name, shape string)) {
	switch s := spec.(type) {
	case *ast.ValueSpec:
		for _, name := range s.Names {
			if name.IsExported() {
				add(name.Name, "")
			}
		}
	case *ast.TypeSpec:
		if !s.Name.IsExported() {
			return
		}
		switch t := s.Type.(type) {
		case *ast.StructType:
			addMembers(s.Name.Name, "struct", t.Fields, add)
		case *ast.InterfaceType:
			addMembers(s.Name.Name, "interface", t.Methods, add)
		default:
			add(s.Name.Name, shapeOf(t))
		}
	}
}

func addMembers(owner, kind string, members *ast.FieldList, add func(name, shape string)) {
	add(owner, kind)
	for _, member := range members.List {
		names := member.Names
		if len(names) == 0 {
			names = []*ast.Ident{{Name: typeName(member.Type)}}
		}
		for _, name := range names {
			if name.IsExported() {
				add(owner+"."+name.Name, shapeOf(member.Type))
			}
		}
	}
}

// typeName leaves out a pointer, a package and type parameters.
func typeName(expr ast.Expr) string {
	name, _, _ := strings.Cut(types.ExprString(expr), "[")
	return name[strings.LastIndexAny(name, "*.")+1:]
}

var emptyInterface = strings.NewReplacer("interface{}", "any")

// shapeOf leaves out the names of parameters, which no caller depends on.
func shapeOf(expr ast.Expr) string {
	function, ok := expr.(*ast.FuncType)
	if !ok {
		return emptyInterface.Replace(types.ExprString(expr))
	}
	return "(" + typesOf(function.Params) + ") (" + typesOf(function.Results) + ")"
}

func typesOf(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var all []string
	for _, field := range fields.List {
		all = append(all, slices.Repeat([]string{shapeOf(field.Type)}, max(1, len(field.Names)))...)
	}
	return strings.Join(all, ", ")
}
