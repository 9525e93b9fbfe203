package shell

import (
	"strings"
	"testing"
)

func TestWrites(t *testing.T) {
	for script, want := range map[string]string{
		"echo x > db/1.sql; cat a >>'b c' 2>&1 <d":              "db/1.sql, b c",
		"cat <<'EOF' >db/1.sql\nrm a > b\nEOF":                  "db/1.sql",
		"cd db && sed -i 's/a/b/' 1.sql 2.sql":                  "db/1.sql, db/2.sql",
		"sed -i '' -e s/a/b/ -e s/c/d/ a; sed -n 1p b":          "a",
		"sed -Ei.bak s/a/b/ a; perl -pi -e 's/a/b/' b":          "a, b",
		"perl -Mstrict -e 1 a; sed -e s/i/j/ b":                 "",
		"(cd db; touch a); touch b; x=$(cd web && pwd); tee c":  "db/a, b, c",
		"cd $HOME; touch a /b; cd /c; touch d; touch $e ~/f":    "/b, /c/d",
		"cd db; cd -; touch a":                                  "",
		"bash -lc 'cd db && rm -rf old'; sudo truncate -s 0 a":  "-db/old, a",
		"git mv a db/a; git rm -q b; cp -r db/x y; cp -t z a b": "-a, db/a<a, -b, y<db/x, z<a+b",
		`touch "$PWD/a" ${PWD}/b $PWDS/c; dd if=d of=e`:         "a, b, e",
		"git -C db rm a; touch b; git rm --dry-run c":           "-db/a, b",
		"curl -o a URL; wget -O - URL; install -m644 b c":       "a, c<b",
		"cd db; apply_patch <<E\n*** Add File: a\nE":            "db/a",
		"git apply <<E\n--- a/x\n+++ b/x\nE":                    "x",
		"git apply -R <<E\n--- a/x\n+++ b/x\nE":                 "",
		"cat <<E | patch -p1\n--- a/x\n+++ /dev/null\nE":        "-x",
		"cat db/1.sql | grep rm; git checkout main -- db":       "",
		"echo 'rm db/1.sql > a'; git commit -m 'touch b'":       "",
	} {
		var got []string
		for _, w := range Writes(script) {
			switch {
			case w.Removes:
				got = append(got, "-"+w.Path)
			case w.Sources != nil:
				got = append(got, w.Path+"<"+strings.Join(w.Sources, "+"))
			default:
				got = append(got, w.Path)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q writes %q, want %q", script, got, want)
		}
	}
}
