// Records which of the requested statements run, and in which test, from V8's own counters.
'use strict';
// Tests replace these functions with mocks, so they are taken now.
const { appendFileSync, readFileSync } = require('fs');
const { Session } = require('inspector');
const { Socket } = require('net');
const { parentPort } = require('worker_threads');
const { Places } = require('./places.cjs');
const { quietly } = require('./quietly.cjs');
const { parse, stringify } = JSON;
const { uptime, env } = process;

const folder = env.HANDOFF_COVERAGE;
const places = new Places(parse(readFileSync(`${folder}/request.json`, 'utf8')));
const session = new Session();
// The points in each script, by V8's id for it, and the scripts that are still to be looked at.
const pointsOf = new Map();
const unread = [];
// A program that a test starts learns of that test from HANDOFF_CURRENT_TEST.
let running = parse(env.HANDOFF_CURRENT_TEST || '[]');
let sinceLastCount = [running];
let secondsCounting = 0;
let isRunner = false;

const write = (hit) => appendFileSync(`${folder}/hits.jsonl`, `${stringify({ language: 'Node', ...hit })}\n`);

// ask relies on a session in the same thread answering at once.
function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (_, result) => (answer = result));
  return answer;
}

function readScript({ scriptId, url, sourceMapURL }) {
  const file = places.fileOf(url);
  const found = places.find(file, sourceMapURL, () => ask('Debugger.getScriptSource', { scriptId }).scriptSource);
  if (!found) return write({ unmapped: file });
  if (found.length > 0) pointsOf.set(scriptId, found);
  const those = (test) => found.filter(test).map((point) => point.index);
  return write({ erased: those((point) => point.offsets.length === 0), copied: those((point) => point.isCopy) });
}

// hasRun goes by the innermost range that holds the offset.
function hasRun(ranges, offset) {
  const size = (range) => range.endOffset - range.startOffset;
  const holding = ranges.filter((range) => range.startOffset <= offset && offset < range.endOffset);
  return holding.sort((a, b) => size(a) - size(b))[0]?.count > 0;
}

// count writes what has run since the last count.
function count() {
  const started = uptime();
  unread.splice(0).forEach(readScript);
  const points = [];
  for (const { scriptId, functions } of pointsOf.size > 0 ? ask('Profiler.takePreciseCoverage').result : []) {
    const ranges = pointsOf.has(scriptId) && functions.flatMap((each) => each.ranges);
    for (const { index, offsets } of pointsOf.get(scriptId) ?? []) {
      if (offsets.some((offset) => hasRun(ranges, offset))) points.push(index);
    }
  }
  const isAnyTest = sinceLastCount.some((tests) => tests.length === 0);
  if (points.length > 0) write({ points, tests: isAnyTest ? [] : sinceLastCount.flat() });
  secondsCounting += uptime() - started;
}

// In a large project a count is slow, so some are left out.
const hasTimeToCount = () => secondsCounting < 1 + uptime() / 4;

// nowRunning says whose the lines are that run from now on. With no title, they are a whole file's.
// With no test, any may depend on them.
function nowRunning(tests) {
  isRunner = true;
  const isBetweenTests = (list) => !list[0]?.title;
  if (isBetweenTests(tests) || isBetweenTests(running) || hasTimeToCount()) {
    count();
    sinceLastCount = [];
  }
  running = tests;
  sinceLastCount.push(tests);
  env.HANDOFF_CURRENT_TEST = stringify(tests);
}

// followVitest is here because nothing else of ours runs in Vitest's workers. They note their task in a global.
function followVitest() {
  const worker = globalThis.__vitest_worker__;
  if (!worker || Object.getOwnPropertyDescriptor(worker, 'current')?.set) return;
  let current = worker.current;
  const announce = () => {
    const isAlone = current && !current.tasks && !current.concurrent;
    nowRunning([{ path: worker.filepath, title: isAlone ? current.name : '' }]);
  };
  const set = quietly((task) => {
    current = task;
    announce();
  });
  Object.defineProperty(worker, 'current', { get: () => current, set, configurable: true, enumerable: true });
  announce();
}

// countBefore is for a server, which a test kills as soon as it has its answer.
function countBefore(object, method) {
  const original = object[method];
  if (!original) return;
  object[method] = function (...args) {
    if (!isRunner && hasTimeToCount()) quietly(count)();
    return original.apply(this, args);
  };
}

function start() {
  session.connect();
  const onScript = ({ params }) => {
    if (!places.fileOf(params.url)) return;
    unread.push(params);
    followVitest();
  };
  session.on('Debugger.scriptParsed', quietly(onScript));
  ask('Debugger.enable');
  ask('Debugger.setSkipAllPauses', { skip: true });
  ask('Profiler.enable');
  ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  process.on('exit', quietly(count));
  countBefore(process, 'send');
  countBefore(Socket.prototype, 'write');
  if (parentPort) countBefore(parentPort, 'postMessage');
}

module.exports = { start, nowRunning: quietly(nowRunning) };
