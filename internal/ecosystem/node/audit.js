// Exits with the status in its argument if an installed package has a script that may have read the project's code.
const fs = require("fs");

// The scripts of these only fetch, build or check the package's own files, or print a notice.
const selfContained = new Set(`esbuild fsevents @swc/core @parcel/watcher unrs-resolver @tailwindcss/oxide
  @biomejs/biome sharp core-js core-js-pure es5-ext protobufjs bcrypt argon2 sqlite3 better-sqlite3 bufferutil
  utf-8-validate msgpackr-extract lmdb workerd @nestjs/core @scarf/scarf`.split(/\s+/));

function audit(dir) {
  const installed = /\/node_modules\/((?:@[^/]+\/)?[^/@]+)$/.exec(dir);
  if (installed && !selfContained.has(installed[1]) && fs.existsSync(dir + "/package.json")) {
    const scripts = JSON.parse(fs.readFileSync(dir + "/package.json", "utf8").trim()).scripts || {};
    if (scripts.preinstall || scripts.install || scripts.postinstall) process.exit(Number(process.argv[1]));
  }
  for (const entry of fs.readdirSync(dir, { withFileTypes: true })) {
    if (entry.isDirectory()) audit(dir + "/" + entry.name);
  }
}

audit(".");
