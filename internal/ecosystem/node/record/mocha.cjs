// Records and selects Mocha's tests, by listening to each runner beside its reporter.
'use strict';
const { join } = require('path');
const { pathToFileURL } = require('url');
const records = require('./records.cjs');

// Every file still loads, since any of them may hold hooks for all tests.
function prepare(runner, suite) {
  if (records.keepGoing) suite.bail(false);
  if (records.selecting) suite.tests = suite.tests.filter((test) => !test.file || records.wants(test.file, test.title));
  for (const test of suite.tests) {
    const matches = test.fullTitle().search(runner._grep) >= 0;
    if (matches !== Boolean(runner._invert)) {
      const name = [test.file && records.shortPath(test.file), test.fullTitle()].join(' ').trim();
      records.announce(test, { name, path: test.file, title: test.title });
    }
  }
  suite.suites.forEach((child) => prepare(runner, child));
}

// A retry runs a copy of the test.
const finish = (test, status) => records.finish(test.retriedTest?.() ?? test, status);

function failed(runnable) {
  if (runnable.type !== 'hook') finish(runnable, 'failed');
  else if (/^"\w+ each"/.test(runnable.title)) finish(runnable.ctx.currentTest, 'failed');
  else runnable.parent.eachTest((test) => test.isPending() || finish(test, 'failed'));
}

function listen(runner) {
  const unhide = records.hide();
  const on = (event, hook) => runner.prependListener(event, records.quietly(hook));
  if (records.selecting && runner._opts) runner._opts.failZero = false;
  on('start', () => prepare(runner, runner.suite));
  on('test', (test) => records.nowRunning([{ path: test.file, title: test.title }]));
  on('hook', (hook) => /^"\w+ all"/.test(hook.title) && records.nowRunning([]));
  on('end', () => records.nowRunning([]));
  on('pass', (test) => finish(test, 'passed'));
  on('pending', (test) => finish(test, 'skipped'));
  on('fail', failed);
  on('end', unhide);
}

exports.install = async (root) => {
  const exported = await import(pathToFileURL(join(root, 'index.js')));
  const { prototype } = exported.Runner ?? exported.default.Runner;
  const { run } = prototype;
  // With --parallel, only the workers' runners have this method.
  prototype.run = function (...args) {
    if (process.env.HANDOFF_TESTS) records.quietly(listen)(this);
    return run.apply(this, args);
  };
};
