package checks

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/config"
)

// Without a tag, renaming a field would change what is stored or hashed.
func TestStoredFieldsHaveTags(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(typ.Elem())
		case reflect.Struct:
			if strings.HasSuffix(typ.PkgPath(), "/comments") {
				return
			}
			for _, field := range reflect.VisibleFields(typ) {
				if !field.Anonymous && field.Tag.Get("json") == "" {
					t.Errorf("%s.%s has no JSON tag", typ, field.Name)
				}
				visit(field.Type)
			}
		}
	}
	for _, stored := range []any{Verdict{}, config.Policy{}, BrokenPolicy{}, Member{}, Permit{}, Event{}, Edit{}} {
		visit(reflect.TypeOf(stored))
	}
}

func TestUntrustedCodeStoredWithoutUnapprovableIsNotApprovable(t *testing.T) {
	for code, want := range map[string]bool{"untrusted_code": false, "unfinished": true} {
		var f Finding
		err := json.Unmarshal([]byte(`{"ID": "1", "Code": "`+code+`", "Level": "review", "Lifted": null}`), &f)
		if err != nil || f.Approvable() != want {
			t.Errorf("%s: approvable is %t, %v", code, f.Approvable(), err)
		}
	}
}
