// Records and selects the tests of node:test. A reporter cannot be added without changing the command's own, and
// learns of a test too late, so this watches the tests in the process that runs them.
'use strict';
const { createHook } = require('async_hooks');
const { resolve } = require('path');
const records = require('./records.cjs');

const mainFile = process.execArgv.includes('--test') ? '' : resolve(process.argv[1] || '');
const finished = new WeakSet();
const isSuite = (test) => test.constructor.name === 'Suite';
const fileOf = (test) => mainFile || test.entryFile || test.loc?.file || '';
const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);
const isSubtest = (test) => Boolean(test.parent.parent) && (!isSuite(test.parent) || isSubtest(test.parent));

function created(test) {
  if (test.constructor.name === 'FileTest') return;
  if (process.env.HANDOFF_TESTS) records.hide();
  const deselected = test.filtered || test.filteredByName || test.message === 'test name does not match pattern';
  if (isSuite(test) || deselected) return;
  const path = fileOf(test);
  const name = [records.shortPath(path), ...titlesOf(test)].join(' > ');
  const hasWantedSubtest = () => records.entriesFor(path).some((entry) => entry.name.startsWith(`${name} > `));
  if (isSubtest(test) || records.wants(path, test.name) || hasWantedSubtest()) {
    records.announce(test, { name, path, title: test.name });
  } else {
    test.fn = () => {};
    test.skipped = true;
  }
}

function failAll(suite) {
  for (const test of suite.subtests) {
    if (test.skipped || test.isTodo) continue;
    records.finish(test, 'failed');
    finished.add(test);
    failAll(test);
  }
}

function ended(test) {
  if (finished.has(test)) return;
  finished.add(test);
  if (isSuite(test) && test.error?.failureType === 'hookFailed') failAll(test);
  if (test.isTodo || (test.passed && (test.skipped || test.expectFailure))) records.finish(test, 'skipped');
  else records.finish(test, test.passed ? 'passed' : 'failed');
}

// followRuns tells the coverage which tests are running. They may be several.
function followRuns(prototype) {
  const { run } = prototype;
  const running = new Set();
  const announce = () => {
    const tests = [...running].map((test) => ({ path: fileOf(test), title: test.name }));
    records.nowRunning(tests.length > 0 ? tests : [{ path: mainFile }]);
  };
  prototype.run = async function (...args) {
    if (!this.parent || this.constructor.name !== 'Test') return run.apply(this, args);
    running.add(this);
    announce();
    try {
      return await run.apply(this, args);
    } finally {
      running.delete(this);
      announce();
    }
  };
}

function watch(prototype) {
  if (records.covering) followRuns(prototype);
  // This is the first call after a test's result is final.
  const onEnd = prototype.getReportDetails ? 'getReportDetails' : 'report';
  const { createSubtest, [onEnd]: report } = prototype;
  if (!createSubtest || !report) return;
  prototype.createSubtest = function (...args) {
    const test = createSubtest.apply(this, args);
    records.quietly(created)(test);
    return test;
  };
  prototype[onEnd] = function (...args) {
    records.quietly(ended)(this);
    return report.apply(this, args);
  };
}

// skipUnwantedFiles saves starting Node for each of them.
function skipUnwantedFiles() {
  const { prototype } = require('child_process').ChildProcess;
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const isTestFile = options.envPairs?.includes('NODE_TEST_CONTEXT=child-v8') && process.env.HANDOFF_TESTS;
    const skip = isTestFile && !records.wantsFile(resolve(options.args.at(-1)));
    return spawn.call(this, skip ? { ...options, file: '/bin/sh', args: ['sh', '-c', ':'] } : options);
  };
}

exports.install = () => {
  if (!require('worker_threads').isMainThread) return;
  if (process.env.NODE_TEST_CONTEXT) {
    if (!records.wantsFile(mainFile)) process.exit(0);
    records.hide();
    records.nowRunning([{ path: mainFile }]);
  } else if (records.selecting && !mainFile) {
    skipUnwantedFiles();
  }
  // The class of tests is not exported, but each test is an async resource. The first is the root.
  const hook = createHook({
    init(id, type, trigger, resource) {
      if (type !== 'Test') return;
      hook.disable();
      watch(Object.getPrototypeOf(resource));
    },
  }).enable();
};
