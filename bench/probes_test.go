package bench

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/publish"
	"github.com/handoff-gate/handoff/internal/words"
)

var probeRounds = flag.Int("probe-rounds", 1, "the rounds of the probes benchmark")

const (
	probedManifest  = `{"name": "shop", "scripts": {"test": "jest"}, "devDependencies": {"jest": "29.7.0"%s}}`
	strykerPackages = `, "@stryker-mutator/core": "9.0.1", "@stryker-mutator/jest-runner": "9.0.1"`
)

// The project has ten modules, each with a test file that takes about a second. A change adds invoices to some.
const (
	probedModule = `exports.price = (count) => count * {n};
`
	probedTest = `const assert = require("assert");
const part = require("../src/part{n}");

// Each test waits as one with a database would.
const query = () => new Promise((resolve) => setTimeout(resolve, 100));

describe("part {n}", () => {
  for (let count = 0; count < 10; count++) {
    it("prices " + count, async () => {
      await query();
      assert.equal(part.price(count), count * {n});
    });
  }
});
`
	invoices = `
function discount(order, total) {
  if (order.coupon === "HALF" && total >= 2000) {
    return total / 2;
  }
  if (order.items.length > 3) {
    return Math.round(total * 0.1);
  }
  return 0;
}

function shipping(order, total) {
  if (order.pickup || total > 5000) {
    return 0;
  }
  let fee = 490;
  if (order.country !== "DE") {
    fee += 1000;
  }
  return order.express ? fee * 2 : fee;
}

exports.invoice = (order) => {
  if (!order.items || order.items.length === 0) {
    throw new Error("the order is empty");
  }
  const lines = [];
  let total = 0;
  for (const item of order.items) {
    if (item.count <= 0) {
      continue;
    }
    const amount = item.price * item.count;
    lines.push(item.name.trim() + ": " + amount);
    total += amount;
  }
  const net = total - discount(order, total);
  const tax = order.taxFree ? 0 : Math.round(net * 0.19);
  return { lines, tax, due: net + tax + shipping(order, net) };
};
`
	invoiceTests = `
describe("invoices", () => {
  const item = (price, count = 1) => ({ name: " tea", price, count });
  const cases = {
    plain: [{ items: [item(1000)] }, 1680],
    coupon: [{ items: [item(1000, 4)], coupon: "HALF" }, 2870],
    many: [{ items: [item(100), item(100), item(100), item(700)] }, 1561],
    large: [{ items: [item(6000)] }, 7140],
    pickup: [{ items: [item(1000), item(5, 0)], pickup: true }, 1190],
    abroad: [{ items: [item(1000)], country: "FR", taxFree: true }, 2490],
    express: [{ items: [item(1000)], express: true }, 2170],
  };
  for (const [name, [order, due]] of Object.entries(cases)) {
    it(name, async () => {
      await query();
      assert.equal(part.invoice({ country: "DE", ...order }).due, due);
    });
  }
  it("refuses an empty order", () => assert.throws(() => part.invoice({ items: [] }), /empty/));
});
`
)

// BenchmarkProbes times the probes of a change, from its gate to their own check run, beside Stryker on the same lines.
func BenchmarkProbes(tb *testing.B) {
	b := newBench(tb)
	b.serve("data")
	files := map[string]string{"package.json": fmt.Sprintf(probedManifest, "")}
	for n := range modules {
		files[fill("src/part{n}.js", n, 0)] = fill(probedModule, n, 0)
		files[fill("test/part{n}.test.js", n, 0)] = fill(probedTest, n, 0)
	}
	p := b.newProject("shop", files)
	for _, changed := range []int{1, 4} {
		changes := map[string]string{}
		var lines []string
		for n := range changed {
			module := fill("src/part{n}.js", n, 0)
			test := fill("test/part{n}.test.js", n, 0)
			changes[module] = files[module] + invoices
			changes[test] = files[test] + invoiceTests
			lines = append(lines, fmt.Sprintf("%s:2-%d", module, strings.Count(changes[module], "\n")))
		}
		name := words.Count(changed, "module")
		head := maps.Clone(files)
		maps.Copy(head, changes)
		took := medians(*probeRounds, b.timeStryker(name, head, lines), func(round int) time.Duration {
			branch := fmt.Sprint("claude/", changed, "-", round)
			changes["NOTES"] = branch // so that no result is reused
			return p.timeProbes(p.open(branch, handoffOf("npm test"), changes))
		})
		showTime(name+", Stryker", took[0])
		showTime(name+", Handoff", took[1])
		showAtMost(name+", Handoff / Stryker", took[1].Seconds()/took[0].Seconds(), 0.5)
	}
}

var strykerCount = regexp.MustCompile(`\d+ mutant`)

// timeStryker installs a copy of the files. With its defaults, Stryker also runs only the tests that reach a mutant.
func (b bench) timeStryker(name string, files map[string]string, lines []string) timedTask {
	dir := filepath.Join(b.Dir, strings.ReplaceAll(name, " ", "-"))
	content := fstest.MapFS{}
	for name, text := range files {
		content[name] = &fstest.MapFile{Data: []byte(text)}
	}
	content["package.json"].Data = fmt.Appendf(nil, probedManifest, strykerPackages)
	check(os.CopyFS(dir, content))
	b.timeProgram(dir, nil, "npm", "install", "--no-audit", "--no-fund")(0)
	return func(int) time.Duration {
		cmd := exec.CommandContext(b.Context(), "node_modules/.bin/stryker", "run",
			"--testRunner", "jest", "--mutate", strings.Join(lines, ","), "--reporters", "clear-text")
		cmd.Dir = dir
		start := time.Now()
		out, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(out), "[Survived]") {
			b.Fatalf("Stryker: %v: %s", err, out)
		}
		fmt.Printf("  Stryker tried %ss\n", strykerCount.Find(out))
		return time.Since(start)
	}
}

func (p project) timeProbes(pull *fakehub.Pull) time.Duration {
	p.awaitPass(pull, 0)
	start := time.Now()
	var probes fakehub.CheckRun
	p.await(func() bool {
		probes, _ = pull.CheckRun(publish.ProbesName)
		return probes.Conclusion != ""
	})
	if !strings.HasSuffix(probes.Title, "of 10 small faults were noticed") {
		p.Fatalf("the probes are not complete: %s", probes.Summary)
	}
	fmt.Printf("  %s\n", probes.Title)
	return time.Since(start)
}
