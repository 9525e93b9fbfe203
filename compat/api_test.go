package compat

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/handoff-gate/handoff/"

func TestExportedAPI(t *testing.T) {
	t.Parallel()
	paths := []string{module + "app", module + "checks", module + "comments", module + "config"}
	list := append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)
	exportFiles := map[string]string{}
	for _, line := range splitLines(string(must(output(source(), "go", list...)))) {
		path, file, _ := strings.Cut(line, " ")
		exportFiles[path] = file
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(exportFiles[path]) }
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", open)
	var packages []*types.Package
	for _, path := range paths {
		packages = append(packages, must(compiled.Import(path)))
	}
	listing := listAPI(packages...)
	forEachRelease(t, func(t *testing.T, r release) { r.keeps(t, "api.txt", listing) })
}

// TestStoredKeys runs a program that prints run keys and finding ids. Results and approvals are stored under them.
func TestStoredKeys(t *testing.T) {
	t.Parallel()
	program := must(filepath.Abs("testdata/program/main.go"))
	listing := splitLines(string(must(output(source(), "go", "run", program))))
	forEachRelease(t, func(t *testing.T, r release) { r.keeps(t, "keys.txt", listing) })
}

// TestMigrationsAreFrozen exists because a database never applies the same migration twice.
func TestMigrationsAreFrozen(t *testing.T) {
	t.Parallel()
	var listing []string
	check(filepath.WalkDir(filepath.Join(source(), "app"), func(path string, entry fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".sql" {
			listing = append(listing, fmt.Sprintf("%s %x", entry.Name(), sha256.Sum256(must(os.ReadFile(path)))))
		}
		return err
	}))
	forEachRelease(t, func(t *testing.T, r release) { r.keeps(t, "migrations.txt", listing) })
}

// An apiListing has one line for each fact that a program could rely on.
type apiListing struct {
	lines []string
	// names holds the public name of each type that has one, also if it is only an alias.
	names map[*types.TypeName]string
	// inside holds the types being listed, since a type can refer to itself.
	inside []*types.TypeName
}

func listAPI(packages ...*types.Package) []string {
	l := &apiListing{names: map[*types.TypeName]string{}}
	var objects []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				objects = append(objects, pkg.Scope().Lookup(name))
			}
		}
	}
	for _, object := range objects {
		declared, isType := object.(*types.TypeName)
		named, isNamed := types.Unalias(object.Type()).(*types.Named)
		if isType && isNamed && (l.names[named.Obj()] == "" || !declared.IsAlias()) {
			l.names[named.Obj()] = qualifiedName(object)
		}
	}
	for _, object := range objects {
		name := qualifiedName(object)
		switch object := object.(type) {
		case *types.TypeName:
			l.addType(name, object.Type())
		case *types.Const:
			l.add(name, "const %s = %s", l.format(name, object.Type()), object.Val().ExactString())
		case *types.Var:
			l.add(name, "var %s", l.format(name, object.Type()))
		default:
			l.add(name, "%s", l.format(name, object.Type()))
		}
	}
	return l.lines
}

func qualifiedName(object types.Object) string { return object.Pkg().Name() + "." + object.Name() }

func (l *apiListing) add(name, format string, args ...any) {
	l.lines = append(l.lines, name+" "+fmt.Sprintf(format, args...))
}

func (l *apiListing) addType(name string, t types.Type) {
	l.add(name, "type %s", l.format(name, t.Underlying()))
	if types.Comparable(t) {
		l.add(name, "is comparable")
	}
	for method := range types.NewMethodSet(t).Methods() {
		l.addMethod(name, "value", method.Obj())
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		l.addMethod(name, "pointer", method.Obj())
	}
}

func (l *apiListing) addMethod(owner, receiver string, method types.Object) {
	if method.Exported() {
		name := owner + "." + method.Name()
		l.add(name, "%s method %s", receiver, l.format(name, method.Type()))
	}
}

func (l *apiListing) addField(owner string, field *types.Var, tag string) {
	name := owner + "." + field.Name()
	kind := "field"
	if field.Embedded() {
		kind = "embedded field"
	}
	l.add(name, "%s %s", kind, l.format(name, field.Type()))
	jsonName, options, _ := strings.Cut(reflect.StructTag(tag).Get("json"), ",")
	switch {
	case jsonName == "-":
		return
	case jsonName == "" && field.Embedded():
		l.add(name, "is inlined in JSON")
	default:
		l.add(name, "is %q in JSON", cmp.Or(jsonName, field.Name()))
	}
	if !strings.Contains(options, "omit") {
		l.add(name, "is always in JSON")
	}
}

// format writes a type without the names that a program cannot use: those of parameters and of internal types.
// The members of such a type are listed under the name of what has that type.
func (l *apiListing) format(name string, t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return l.formatNamed(name, t)
	case *types.Pointer:
		return "*" + l.format(name, t.Elem())
	case *types.Slice:
		return "[]" + l.format(name, t.Elem())
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", l.format(name, t.Key()), l.format(name, t.Elem()))
	case *types.Signature:
		params := l.formatTuple(name, t.Params())
		if t.Variadic() {
			params += "..."
		}
		return fmt.Sprintf("func(%s) (%s)", params, l.formatTuple(name, t.Results()))
	case *types.Struct:
		for i := range t.NumFields() {
			if t.Field(i).Exported() {
				l.addField(name, t.Field(i), t.Tag(i))
			}
		}
		return "struct"
	default:
		// An interface is written whole: a new method breaks its implementations.
		return types.TypeString(t, (*types.Package).Name)
	}
}

func (l *apiListing) formatNamed(name string, t *types.Named) string {
	object := t.Obj()
	switch {
	case l.names[object] != "":
		return l.names[object]
	case object.Pkg() == nil || !strings.HasPrefix(object.Pkg().Path(), module):
		return types.TypeString(t, nil)
	case !slices.Contains(l.inside, object):
		l.inside = append(l.inside, object)
		l.addType(name, t)
		l.inside = l.inside[:len(l.inside)-1]
	}
	return "internal"
}

func (l *apiListing) formatTuple(name string, tuple *types.Tuple) string {
	var parts []string
	for variable := range tuple.Variables() {
		parts = append(parts, l.format(name, variable.Type()))
	}
	return strings.Join(parts, ", ")
}

func TestAPIListingSeesOnlyBreaks(t *testing.T) {
	t.Parallel()
	const released = `package p
		const Limit = 3
		type counts struct{ Passed int }
		type Reader interface{ Read() }
		type Run struct { Commit string "json:\"commit\""; Dir string; Counts counts }
		func (r Run) Key() string
		func Decide(run Run, names ...string) error`
	list := func(text string) []string {
		files := token.NewFileSet()
		file := must(parser.ParseFile(files, "p.go", text, 0))
		config := types.Config{IgnoreFuncBodies: true}
		return listAPI(must(config.Check(module+"p", files, []*ast.File{file}, nil)))
	}
	for _, test := range []struct {
		name, old, new string
		breaks         bool
	}{
		{"new function", "const", "func New()\nconst", false},
		{"new field", "Dir string", "Dir string; Attempt int", false},
		{"tag that keeps the name", "Dir string", `Dir string "json:\"Dir\""`, false},
		{"renamed parameter", "run Run", "r Run", false},
		{"renamed internal type", "counts", "totals", false},
		{"type moved behind an alias", "type Run struct", "type Run = run\ntype run struct", false},
		{"renamed function", "Decide", "Judge", true},
		{"new parameter", "run Run", "run Run, n int", true},
		{"slice for variadic", `\.\.\.`, "[]", true},
		{"changed constant", "= 3", "= 4", true},
		{"removed field", "Dir string;", "", true},
		{"changed field type", "Dir string", "Dir int", true},
		{"renamed field of an internal type", "Passed", "OK", true},
		{"no longer comparable", "Dir string", "Dir string; hidden []int", true},
		{"pointer receiver", `\(r Run\)`, "(r *Run)", true},
		{"wider interface", `Read\(\)`, "Read(); Close()", true},
		{"renamed in JSON", "commit", "sha", true},
		{"left out of JSON when empty", "commit", "commit,omitempty", true},
	} {
		changed := regexp.MustCompile(test.old).ReplaceAllString(released, test.new)
		lost := missing(list(released), list(changed))
		if changed == released || (len(lost) > 0) != test.breaks {
			t.Errorf("%s: want a break: %v; lost %q", test.name, test.breaks, lost)
		}
	}
}
