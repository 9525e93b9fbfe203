// Records and selects Jest's tests, from the events that jest-circus gives to a test's environment.
'use strict';
const Module = require('module');
const records = require('./records.cjs');

const testsIn = (block) => block.children.flatMap((child) => (child.children ? testsIn(child) : [child]));
const titlesOf = (node) => (node.parent ? [...titlesOf(node.parent), node.name] : []);

// listener follows one file. Jest runs a file again if its worker dies, so the ids must be the same in each worker.
function listener(path, project, call) {
  const label = project.displayName ? `${project.displayName.name} ` : '';
  const ran = new Set();
  let isConcurrent = false;
  const start = (state) =>
    testsIn(state.rootDescribeBlock).forEach((test, index) => {
      const titles = titlesOf(test);
      if (!records.wants(path, test.name)) {
        test.mode = 'skip';
      } else if (!state.testNamePattern || state.testNamePattern.test(titles.join(' '))) {
        const name = label + [records.shortPath(path), ...titles].join(' › ');
        records.announce(test, { name, path, title: test.name, id: [call, project.id, path, index].join(' ') });
      }
    });
  return records.quietly((event, state) => {
    const { name, test } = event;
    if (name === 'run_start') {
      start(state);
      isConcurrent = testsIn(state.rootDescribeBlock).some((each) => each.concurrent);
    } else if (name === 'test_start' && !isConcurrent) {
      records.nowRunning([{ path, title: test.name }]);
    } else if (name === 'teardown' || (name === 'hook_start' && event.hook.type.endsWith('All'))) {
      records.nowRunning([{ path }]);
    } else if (name === 'test_skip' || name === 'test_todo') {
      records.finish(test, 'skipped');
    } else if (name === 'test_done') {
      ran.add(test);
      const success = test.failing ? 'skipped' : 'passed';
      records.finish(test, test.errors.length > 0 ? 'failed' : success);
    } else if (name === 'hook_failure' && event.hook.type === 'afterAll') {
      testsIn(event.describeBlock).forEach((each) => ran.has(each) && records.finish(each, 'failed'));
    }
  });
}

function wrapAdapter(adapter, call) {
  return (globalConfig, project, environment, runtime, path, ...rest) => {
    if (!process.env.HANDOFF_TESTS || globalConfig.collectTests) {
      return adapter(globalConfig, project, environment, runtime, path, ...rest);
    }
    records.nowRunning([{ path }]);
    const listen = listener(path, project, call);
    const own = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (event, state) => {
      listen(event, state);
      return own?.(event, state);
    };
    records.quietly(() => records.hide(environment.global.process.env))();
    const unhide = records.hide();
    // An await here would show in the tests' stack traces.
    return adapter(globalConfig, project, environment, runtime, path, ...rest).finally(unhide);
  };
}

function wrapConfig(exported) {
  async function readConfigs(...args) {
    const read = await exported.readConfigs(...args);
    const globalConfig = { ...read.globalConfig };
    if (!process.env.HANDOFF_TESTS) return read;
    if (records.keepGoing) globalConfig.bail = 0;
    if (records.isProbe) globalConfig.collectCoverage = false;
    if (records.selecting) Object.assign(globalConfig, { passWithNoTests: true, coverageThreshold: undefined });
    return { ...read, globalConfig: Object.freeze(globalConfig) };
  }
  return Object.create(exported, { readConfigs: { value: readConfigs, enumerable: true } });
}

function selectFiles({ prototype }) {
  const { getTestPaths } = prototype;
  prototype.getTestPaths = async function (...args) {
    const found = await getTestPaths.apply(this, args);
    if (!process.env.HANDOFF_TESTS) return found;
    return { ...found, tests: found.tests.filter((test) => records.wantsFile(test.path)) };
  };
}

exports.install = (isWorker) => {
  const call = isWorker && require('worker_threads').isMainThread ? process.ppid : process.pid;
  const load = Module._load;
  let selected = !records.selecting;
  const wrap = records.quietly((request, exported) => {
    if (/jest-circus\/(build\/)?runner(\.js)?$/.test(request)) {
      return wrapAdapter(exported.default ?? exported, call);
    }
    if (request === 'jest-config' && exported.readConfigs && (records.keepGoing || records.selecting)) {
      return wrapConfig(exported);
    }
    if (request === '@jest/core' && !selected) {
      selectFiles(exported.SearchSource);
      selected = true;
    }
    return undefined;
  });
  Module._load = function (request, ...rest) {
    const exported = load.call(this, request, ...rest);
    return wrap(request, exported) ?? exported;
  };
};
