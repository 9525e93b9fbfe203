package checks

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// causeFields are all the fields of Result but those that describe a step that ran.
func causeFields() []string {
	describeTheRun := []string{
		"ExitCode", "Output", "Searched", "Missing", "SetupLogBytes", "Seconds", "Unmet", "Lacks", "Tests", "Cases",
		"Rewrote", "Probe", "RefusedCalls",
	}
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Result]()) {
		if !slices.Contains(describeTheRun, field.Name) {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestEveryFieldOfResultHasACause(t *testing.T) {
	seen := map[CauseKind]bool{"": true}
	for _, name := range causeFields() {
		result := Result{ExitCode: 1}
		switch field := reflect.ValueOf(&result).Elem().FieldByName(name); field.Kind() {
		case reflect.Bool:
			field.SetBool(true)
		case reflect.String:
			field.SetString("memory")
		default:
			field.Set(reflect.ValueOf([]string{"x"}))
		}
		kind := result.Cause().Kind
		if seen[kind] {
			t.Errorf("Result.%s has no Cause of its own", name)
		}
		seen[kind] = true
		if problem := new(decision).explain(&result); problem.kind != kind || problem.reason == "" || problem.fix == "" {
			t.Errorf("Result.%s is explained as %+v", name, problem)
		}
		result.ExitCode = 0
		if want := !slices.Contains([]string{"Trouble", "NoImage", "Unready", "TimedOut"}, name); result.Passed() != want {
			t.Errorf("with status 0 and Result.%s, Passed is %t", name, result.Passed())
		}
	}
}

func TestOnlyCauseReadsThoseFields(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	for _, name := range files {
		if name == "cause.go" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			// config.Cap has a Limit too.
			selector, ok := node.(*ast.SelectorExpr)
			if ok && slices.Contains(causeFields(), selector.Sel.Name) && name+selector.Sel.Name != "decide.goLimit" {
				t.Errorf("%s reads %s; use Result.Cause", name, selector.Sel.Name)
			}
		}
	}
}
