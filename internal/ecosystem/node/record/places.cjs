// Finds the requested statements in a script that V8 has compiled, through its source map if it has one.
'use strict';
// Tests replace these functions with mocks, so they are taken now.
const { readFileSync, realpathSync } = require('fs');
const { basename, dirname, join, resolve } = require('path');
const { fileURLToPath } = require('url');
const { parse } = JSON;

const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
// Jest and Vitest put a module in a function, of which its source map knows nothing.
const WRAPPER = /^(\(\{"Object\.<anonymous>":function\(.*?\)\{|'use strict';async \(.*?\)=>\{\{)/;

const pathOf = (url) => (url.startsWith('file:') ? fileURLToPath(url) : url.replace(/\?.*/, ''));
const readText = (file) => readFileSync(file, 'utf8').replace(/^\ufeff/, '');

function lineStarts(text) {
  const starts = [0];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}

function decodeNumbers(segment) {
  const numbers = [];
  let value = 0;
  let shift = 0;
  for (const character of segment) {
    const digit = DIGITS.indexOf(character);
    value += (digit & 31) << shift;
    shift += 5;
    if (digit < 32) {
      numbers.push(value & 1 ? -(value >> 1) : value >> 1);
      value = 0;
      shift = 0;
    }
  }
  return numbers;
}

// segmentsOf lists where each piece of a script came from. Lines and columns count from 1, as a point's do.
function segmentsOf(mappings, script) {
  const starts = lineStarts(script);
  starts[0] = WRAPPER.exec(script)?.[0].length ?? 0;
  const segments = [];
  const last = { source: 0, line: 1, column: 1 };
  mappings.split(';').forEach((group, row) => {
    let offset = starts[row];
    for (const numbers of group.split(',').map(decodeNumbers)) {
      offset += numbers[0] ?? 0;
      if (numbers.length < 4) continue;
      last.source += numbers[1];
      last.line += numbers[2];
      last.column += numbers[3];
      segments.push({ ...last, offset });
    }
  });
  return segments;
}

function readMap(file, url) {
  if (url.startsWith('data:')) {
    return { dir: dirname(file), ...parse(Buffer.from(url.slice(url.indexOf(',') + 1), 'base64').toString()) };
  }
  const mapFile = resolve(dirname(file), pathOf(url));
  try {
    return { dir: dirname(mapFile), ...parse(readText(mapFile)) };
  } catch {
    return undefined;
  }
}

// offsetsOf gives the places in the script where a statement starts.
function offsetsOf(point, segments) {
  const isInside = ({ line, column }) => line <= point.endLine && (line - point.line || column - point.column) >= 0;
  const inside = segments.filter(isInside).sort((a, b) => a.line - b.line || a.column - b.column);
  const first = inside[0] ?? segments.findLast(({ line }) => line === point.line);
  return segments.filter(({ line, column }) => line === first?.line && column === first.column).map((s) => s.offset);
}

class Places {
  constructor(request) {
    this.root = realpathSync(request.root);
    // The points of each file, by its absolute path.
    this.points = new Map();
    request.points.forEach((point, index) => {
      const file = join(this.root, point.path);
      this.points.set(file, [...(this.points.get(file) ?? []), { ...point, index }]);
    });
  }

  // fileOf is empty for a script that is not the project's own.
  fileOf(url) {
    const file = pathOf(url);
    return file.startsWith(`${this.root}/`) && !file.includes('/node_modules/') ? file : '';
  }

  // find lists the points in a script, each with its offsets. It gives undefined if the script's source is not known.
  find(file, mapURL, readScript) {
    const map = mapURL && readMap(file, mapURL);
    if (map?.mappings) return this.findMapped(file, map, readScript);
    return this.points.has(file) ? this.findVerbatim(file, readScript()) : undefined;
  }

  findMapped(file, map, readScript) {
    const sourceOf = (name) => {
      const isItself = map.sources.length === 1 && basename(name ?? '') === basename(file) && this.points.has(file);
      return isItself ? file : resolve(map.dir, pathOf(map.sourceRoot ?? ''), pathOf(name ?? ''));
    };
    const sources = map.sources.map(sourceOf);
    if (!sources.some((source) => this.points.has(source))) return [];
    const segments = segmentsOf(map.mappings, readScript());
    return sources.flatMap((source, number) => {
      const own = segments.filter((segment) => segment.source === number);
      const place = (point) => ({ index: point.index, offsets: offsetsOf(point, own), isCopy: source !== file });
      return (this.points.get(source) ?? []).map(place);
    });
  }

  // findVerbatim allows for a wrapper, and for types that Node has replaced with spaces.
  findVerbatim(file, script) {
    const source = readText(file);
    const start = Math.max(script.indexOf(source), 0);
    const starts = lineStarts(source);
    if (!starts.every((at) => at === 0 || script[start + at - 1] === '\n')) return undefined;
    const offsetOf = ({ line, column }) => start + starts[line - 1] + column - 1;
    return this.points.get(file).map((point) => ({ index: point.index, offsets: [offsetOf(point)] }));
  }
}

module.exports = { Places };
