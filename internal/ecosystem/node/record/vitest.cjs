// Records and selects Vitest's tests. A --reporter option would replace the configured reporters, so this gets hold of
// Vitest when it starts one of its own, and watches its state.
'use strict';
const { join } = require('path');
const { pathToFileURL } = require('url');
const records = require('./records.cjs');

const STATUSES = { pass: 'passed', fail: 'failed', skip: 'skipped', todo: 'skipped' };
const meantToRun = new WeakSet();
const escape = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function eachTest(task, visit, titles = []) {
  if (task.tasks) task.tasks.forEach((child) => eachTest(child, visit, [...titles, child.name]));
  else visit(task, titles);
}

function collected(file, pattern) {
  const label = file.projectName ? `|${file.projectName}| ` : '';
  eachTest(file, (test, titles) => {
    const skipped = test.mode === 'skip' || test.mode === 'todo';
    if (skipped && pattern && !titles.join(' ').match(pattern)) return;
    const name = label + [records.shortPath(file.filepath), ...titles].join(' > ');
    records.announce(test, { name, path: file.filepath, title: test.name });
    if (skipped) records.finish(test, 'skipped');
    else meantToRun.add(test);
  });
}

function testUpdated(test) {
  const status = STATUSES[test.result?.state];
  if (status) records.finish(test, test.fails && status === 'passed' ? 'skipped' : status);
}

// A suite has errors of its own when one of its hooks fails.
function suiteUpdated(suite) {
  if (!suite.result?.errors?.length) return;
  eachTest(suite, (test) => meantToRun.has(test) && records.finish(test, 'failed'));
}

function after(object, method, hook) {
  const original = object[method];
  object[method] = function (...args) {
    const result = original.apply(this, args);
    records.quietly(hook)(...args);
    return result;
  };
}

function select(vitest) {
  const { config, configOverride, runFiles } = vitest;
  config.passWithNoTests = true;
  for (const options of [config.coverage, vitest.coverageProvider?.options]) {
    if (options) options.thresholds = undefined; // a few tests cannot reach them
  }
  const fileOf = (specification) => specification.moduleId ?? specification[1];
  vitest.runFiles = (specifications, ...rest) => {
    const kept = specifications.filter((each) => records.wantsFile(fileOf(each)));
    const titles = kept.flatMap((each) => records.entriesFor(fileOf(each))).map((entry) => entry.title);
    // There is one pattern for all files, and the command may have its own.
    if (configOverride && !config.testNamePattern && titles.length > 0 && titles.every(Boolean)) {
      configOverride.testNamePattern = new RegExp(`(${[...new Set(titles)].map(escape).join('|')})$`);
    }
    return runFiles.call(vitest, kept, ...rest);
  };
}

function watch(vitest) {
  if (!process.env.HANDOFF_TESTS) return;
  records.hide();
  const { state, config } = vitest;
  after(state, 'collectFiles', (...args) => {
    const pattern = vitest.configOverride?.testNamePattern ?? config.testNamePattern;
    args.find(Array.isArray).forEach((file) => collected(file, pattern));
  });
  after(state, 'updateTasks', (packs) => {
    const tasks = packs.map(([id]) => state.idMap.get(id)).filter(Boolean);
    tasks.filter((task) => !task.tasks).forEach(testUpdated);
    tasks.filter((task) => task.tasks).forEach(suiteUpdated);
  });
  if (records.keepGoing) {
    for (const project of [vitest, ...vitest.projects]) project.config.bail = 0;
  }
  if (records.isProbe) {
    for (const project of [vitest, ...vitest.projects]) project.config.coverage.enabled = false;
  }
  if (records.selecting) select(vitest);
}

exports.install = async (root) => {
  const load = (file) => import(pathToFileURL(join(root, 'dist', file)));
  if (!/\/(vitest\.mjs|vitest|cli(-wrapper)?\.js)$/.test(process.argv[1])) return; // a worker
  // Newer versions have moved the reporters, and warn of the old place.
  const [major, minor] = require(join(root, 'package.json')).version.split('.').map(Number);
  const exported = await load(major > 4 || (major === 4 && minor > 0) ? 'node.js' : 'reporters.js');
  for (const [name, reporter] of Object.entries(exported)) {
    if (name.endsWith('Reporter') && reporter.prototype?.onInit) after(reporter.prototype, 'onInit', watch);
  }
};
