package shell

import (
	"fmt"
	"strings"
	"testing"
)

func TestCalls(t *testing.T) {
	for script, want := range map[string]string{
		`a "b c" && (d | e)`:                    "[a b c d e]",
		`env A=1 timeout 5s uv run pytest -q`:   "[pytest -q]",
		`bash -euo pipefail -c 'a; eval "b"'`:   "[a b]",
		`echo $(a)`:                             "[echo $(…) a]",
		`command -v a`:                          "[command -v a]",
		`uv run --with rich --extra dev pytest`: "[pytest]",
		`timeout -s KILL 5 env -u HOME a`:       "[a]",
	} {
		if got, ok := Calls(script); !ok || fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", script, got, want)
		}
	}
	if _, ok := Calls(`a "`); ok {
		t.Error("an open quote parsed")
	}
}

func TestPurposeOf(t *testing.T) {
	for want, scripts := range map[Purpose][]string{
		Looks:    {`git status`, `cd x && ls`, `go version`, `git log | head`},
		Prepares: {`npm ci`, `pip install -e .`, `go mod download`, `docker compose up -d`},
		Verifies: {`npm ci && npm test`, `git diff --exit-code`, `! ls x`, `unknown`, `npm start & curl localhost`, `jest --watchAll=false`, `go mod tidy -diff`},
		Serves:   {`npm run dev`, `cd web && vite`, `jest --watch`, `python -m http.server`},
	} {
		for _, script := range scripts {
			if got := PurposeOf(script); got != want {
				t.Errorf("%s: got %d, want %d", script, got, want)
			}
		}
	}
}

func TestKindOf(t *testing.T) {
	for want, scripts := range map[Kind][]string{
		0:                           {`echo go test`, `test -f x`, `npm ci`, `gofmt -w .`, `npm run format`, `python repro.py`, `make clean-test`, `""`, `sh ""`, `yarn x`},
		Test:                        {`go test ./...`, `python3 -m unittest`, `npm t`, `npm --prefix web run test:unit`, `make -C x test`, `sh test.sh`, `node --test`, `node test/a.js`, `yarn jest`, `mvn -q test`, `python test_x.py`},
		Lint:                        {`go vet ./...`, `npm run lint`, `./scripts/lint.sh`, `test -z "$(gofmt -l .)"`, `black --check .`, `ruff check .`},
		Types:                       {`mypy .`, `npm run typecheck`},
		Build:                       {`npm run build`, `make`},
		Types | Build:               {`npx tsc`, `mvn package -DskipTests`},
		Test | Build | Types:        {`./gradlew build`, `mvn verify`},
		Test | Lint | Build | Types: {`make check`, `./ci.sh`},
	} {
		for _, script := range scripts {
			if got := KindOf(script); got != want {
				t.Errorf("%s: got %04b, want %04b", script, got, want)
			}
		}
	}
}

func TestScripts(t *testing.T) {
	for script, want := range map[string]string{
		`sh check.sh && ./ci.sh && bash -eo pipefail ci.sh`: "check.sh ci.sh",
		`cd web && node scripts/x.mjs arg`:                  "web/scripts/x.mjs",
		`.venv/bin/python -u repro.py`:                      "repro.py",
		`python -m pytest x.py; node -e 1; /bin/x; ../y; node_modules/.bin/jest; sh $x; cd /tmp; sh z.sh`: "",
	} {
		if got := strings.Join(Scripts(script), " "); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}
