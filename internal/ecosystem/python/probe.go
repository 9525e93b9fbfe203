package python

import (
	"path"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var probing = lang.Probing{
	Title: "Python",
	NotProduct: regexp.MustCompile(
		`\.pyi$|_pb2(_grpc)?\.py$|(^|/)(setup|noxfile|manage|_version|__main__)\.py$|` +
			`(^|/)(migrations|alembic|_vendor)/`),
	Declaration: regexp.MustCompile(`^(import|from|global|nonlocal) |^(pass|\.\.\.)$|^type \w+ |^__all__ |` +
		`^if (\w+ \. )?TYPE_CHECKING :|^if __name__ == |^[\w .]+ : [^={]*$`),
	Incidental: regexp.MustCompile(`^(print|pprint|(\w+\.)?s?echo|TypeVar|(typing\.|t\.)?cast|` +
		`timedelta|json\.dumps?|traceback\..*|` +
		`gc\..*|\w*(Error|Exception|Warning))$|\.(close|flush|mkdir|makedirs|unlink|rmtree)$`),
	Caches:          regexp.MustCompile(`^(__pycache__|\.venv|\.tox|\.nox)$`),
	ReturnsAnything: true,
	Negated:         "not (%s)",
	Dropped:         "pass%.0s",
	DropCompiled:    dropBytecode,
}

// dropBytecode is needed because Python takes a file of the same size, written in the same second, for unchanged.
func dropBytecode(file string) string {
	stem := strings.TrimSuffix(path.Base(file), ".py")
	return "rm -f -- " + lang.Quote(path.Join(path.Dir(file), "__pycache__", stem)) + ".*.pyc"
}
