package seal

import (
	"errors"
	"os/exec"
	"testing"
)

func sh(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
}

func TestDamage(t *testing.T) {
	const keepTime = "; touch -t 200101010000 a/file"
	for script, want := range map[string]struct {
		open   error
		intact bool
	}{
		"true":                        {nil, true},
		"echo >free; ln a/file free2": {nil, true},
		": >a/file" + keepTime:        {ErrBroken, false},
		"echo xyz >a/file":            {ErrBroken, false},
		"echo xyz >a/file" + keepTime: {nil, false},
		"rm a/file":                   {ErrBroken, false},
		"mv a/file file":              {ErrBroken, false},
		"mkdir a/more":                {ErrBroken, false},
		"chmod +x a/file":             {ErrBroken, false},
		": >" + fileName:              {ErrMissing, false},
	} {
		dir := t.TempDir()
		sh(t, dir, "mkdir a; echo abc >a/file"+keepTime)
		s, err := WriteExcept(dir, Contents, Exceptions{Names: []string{"free", "free2"}})
		if err != nil {
			t.Fatal(err)
		}
		sh(t, dir, script)
		if _, err := Open(dir); !errors.Is(err, want.open) || s.IsIntact() != want.intact {
			t.Errorf("%s: Open gave %v and IsIntact %v, want %+v", script, err, s.IsIntact(), want)
		}
	}
}

func TestFolderMadeAgain(t *testing.T) {
	dir := t.TempDir()
	old, oldErr := Write(dir, Listing)
	current, err := Write(dir, Listing)
	if err := errors.Join(oldErr, err); err != nil {
		t.Fatal(err)
	}
	old.Revoke()
	if old.IsIntact() || !current.IsIntact() {
		t.Error("only the later seal should be intact")
	}
	current.Revoke()
	if _, err := Open(dir); !errors.Is(err, ErrMissing) {
		t.Errorf("a revoked seal gave %v", err)
	}
}
