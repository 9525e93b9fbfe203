// The request and the records of one process.
'use strict';
// Tests replace these functions with mocks, so they are taken now.
const { openSync, writeSync, closeSync, readFileSync } = require('fs');
const { join, relative, parse } = require('path');
const { quietly } = require('./quietly.cjs');
const { stringify } = JSON;

const folder = process.env.HANDOFF_TESTS;
const request = JSON.parse(readFileSync(join(folder, 'request.json'), 'utf8'));
const only = (request.only || []).map((entry) => ({ ...entry, path: entry.path && join(request.root, entry.path) }));
const call = `${process.pid}.${Math.random().toString(36).slice(2, 8)}`;
const covering = request.points?.length > 0;
const ids = new WeakMap();
let announced = 0;

// remember caches a function of a file.
function remember(compute) {
  const known = new Map();
  return (file) => known.get(file) ?? known.set(file, compute(file)).get(file);
}

// entriesFor also takes a source file for the file that it is compiled to.
const entriesFor = remember((file) => {
  const { name, ext } = parse(file);
  const isSource = (source) => source.name === name && source.ext !== ext;
  return only.filter((entry) => !entry.path || entry.path === file || isSource(parse(entry.path)));
});

const write = quietly((record) => {
  const file = openSync(`${folder}/cases.jsonl`, 'a');
  try {
    writeSync(file, `${stringify(record)}\n`);
  } finally {
    closeSync(file);
  }
});

// hide takes the recorders out of an environment, so that a runner which a test starts is left alone.
// It returns the function that puts them back.
function hide(env = process.env) {
  const preload = `--require "${folder}/node_modules/preload.cjs"`;
  const before = { HANDOFF_TESTS: env.HANDOFF_TESTS, NODE_OPTIONS: env.NODE_OPTIONS, PATH: env.PATH };
  const set = (values) => {
    for (const [name, value] of Object.entries(values)) {
      if (value) env[name] = value;
      else delete env[name];
    }
  };
  set({
    HANDOFF_TESTS: '',
    NODE_OPTIONS: covering ? env.NODE_OPTIONS : env.NODE_OPTIONS?.replace(preload, '').trim(),
    PATH: env.PATH?.replace(`${folder}/bin:`, ''),
  });
  return () => set(before);
}

module.exports = {
  keepGoing: request.keepGoing,
  selecting: only.length > 0,
  isProbe: request.isProbe,
  covering,
  nowRunning: covering ? require('./cover.cjs').nowRunning : () => {},
  entriesFor,
  quietly,
  hide,
  shortPath: remember((file) => relative(request.dir, file)),
  wantsFile: (file) => only.length === 0 || entriesFor(file).length > 0,
  wants: (file, title) => only.length === 0 || entriesFor(file).some((entry) => !entry.title || entry.title === title),
  // A test is known by the runner's own object for it.
  announce(test, { name, path, title, id = `${call}.${announced++}` }) {
    if (ids.has(test)) return;
    ids.set(test, id);
    write({ id, name, path, title: String(title), status: 'not_run' });
  },
  finish(test, status) {
    if (ids.has(test)) write({ id: ids.get(test), status });
  },
};
