// Runs when Node starts, and hooks the test runner that the process is, if it is one.
'use strict';
const fs = require('fs');
const Module = require('module');

// beforeMain holds the main script back until a hook that needs import() is in place.
function beforeMain(install) {
  const runMain = Module.runMain;
  Module.runMain = (...args) => {
    Module.runMain = runMain;
    const start = () => process.nextTick(() => runMain(...args));
    install().then(start, start);
  };
}

function mainScript() {
  try {
    return require.resolve(process.argv[1]);
  } catch {
    return '';
  }
}

function hookRunner() {
  if (process.env.NODE_TEST_CONTEXT || process.execArgv.includes('--test')) {
    return require('./nodetest.cjs').install();
  }
  const main = mainScript();
  const [, root, name] = /^(.*\/node_modules\/((?:@[^/]+\/)?[^/]+))\//.exec(main) || [];
  if (name === 'vitest') {
    beforeMain(async () => require('./vitest.cjs').install(root));
  } else if (name === 'mocha') {
    beforeMain(async () => require('./mocha.cjs').install(root));
  } else if (/^(jest(-cli|-worker)?|react-scripts|@craco\/craco)$/.test(name)) {
    require('./jest.cjs').install(name === 'jest-worker');
  } else if (main && !name && /['"]node:test['"]/.test(fs.readFileSync(main, 'latin1'))) {
    require('./nodetest.cjs').install();
  }
}

try {
  if (process.env.HANDOFF_COVERAGE) require('./cover.cjs').start();
  if (process.env.HANDOFF_TESTS) hookRunner();
} catch {
  // The tests run unrecorded.
}
