// One function's source lines, with their heat and what was inlined on each.
import { nameCell } from 'columns.js';
import { fill, h, shortNote } from 'dom.js';
import { codeColumn, heatColumns, indexOfLargest } from 'heat.js';
import { highlightSource } from 'highlight.js';
import { holderOfNode, moduleOf } from 'slice.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Code} Code */
/** @typedef {import('slice.js').Slice} Slice */

/**
 * @typedef {object} SourceRow
 * @property {'line'|'heading'|'lineless'|'inlined'} kind
 * @property {number} path
 * @property {number} line
 * @property {string} text
 * @property {number} [callee] what was inlined on the line
 */

/**
 * What the two panes show, and agree on.
 * @typedef {object} Subject
 * @property {import('types.js').Context} context
 * @property {Code} code
 * @property {number} fn
 * @property {number} holder the function whose machine code is shown
 * @property {string} place the chosen line, from placeOf(); or ''
 * @property {boolean} fresh whether the function, its copy or the loop has just changed
 * @property {string} absence why the page has nothing of the function; or ''
 * @property {(place: string) => void} choose
 */

const TEXT_LEFT_OUT =
  'The page has the text of only the hottest functions. ' +
  'tprof --view source --function NAME shows any.';

/**
 * All code without a line is in one place.
 * @param {number} path
 * @param {number} line
 */
export function placeOf(path, line) {
  return line ? `${path}:${line}` : ':0';
}

/**
 * The sampled nodes that run code inlined in `fn`, by its place and then by the inlined function.
 * @param {Slice} slice
 * @param {number} fn
 */
function findInlined({ profile: { tree, frames }, nodes }, fn) {
  /** @type {Map<string, Map<number, number[]>>} */
  const places = new Map();
  for (let node = 1; node < tree.fn.length; node++) {
    if (tree.fn[tree.parent[node]] !== fn || !nodes.totalCount[node]) continue;
    const [inner, outer] = [tree.frame[node], tree.frame[tree.parent[node]]];
    if (inner <= outer || frames.location[inner] !== frames.location[outer]) continue;
    const place = placeOf(frames.path[outer], frames.line[outer]);
    const callees = places.get(place) || new Map();
    places.set(place, callees);
    if (!callees.has(tree.fn[node])) callees.set(tree.fn[node], []);
    callees.get(tree.fn[node]).push(node);
  }
  return places;
}

/**
 * The function's excerpts, and every other line of it that has samples. Its own file comes first.
 * @param {Slice} slice
 * @param {Code} code
 * @param {number} fn
 */
export function sourceRows({ profile: { frames, functions, paths, tree }, nodes }, code, fn) {
  /** @type {Map<string, SourceRow>} */
  const found = new Map();
  /** @type {(path: number, line: number, text: string) => void} */
  const add = (path, line, text) => {
    found.set(placeOf(path, line), { kind: 'line', path, line, text });
  };
  frames.line.forEach((line, frame) => {
    if (line && frames.fn[frame] === fn) add(frames.path[frame], line, '');
  });
  for (const { path, first, lines } of code.excerpts.filter((each) => each.fn === fn)) {
    lines.forEach((text, i) => add(path, first + i, text));
  }
  const rows = [...found.values()];
  const files = new Set(rows.map(({ path }) => path));
  for (const path of files.size > 1 ? files : []) {
    rows.push({ kind: 'heading', path, line: 0, text: paths[path] || '' });
  }
  const order = (/** @type {SourceRow} */ { path }) => (path === functions[fn].path ? -2 : path);
  rows.sort((a, b) => order(a) - order(b) || a.line - b.line);
  const lineless = tree.fn.some(
    (each, node) => each === fn && nodes.totalCount[node] && !frames.line[tree.frame[node]],
  );
  if (lineless && (rows.length || functions[fn].path >= 0)) {
    rows.unshift({ kind: 'lineless', path: -1, line: 0, text: 'Code that has no line' });
  }
  return rows;
}

/**
 * Adds a row under each line for each function that was inlined there, and weighs all the rows.
 * @param {Slice} slice
 * @param {SourceRow[]} lines
 * @param {number} fn
 */
function weighRows(slice, lines, fn) {
  const { frames, tree } = slice.profile;
  const inlined = findInlined(slice, fn);
  const weigh = (/** @type {number[]} */ nodes) =>
    nodes.reduce((sum, node) => sum + slice.nodes.total[node], 0);
  /** @type {SourceRow[]} */
  const rows = [];
  const [rowOfPlace, rowOfNode] = [new Map(), new Map()];
  for (const line of lines) {
    const place = placeOf(line.path, line.line);
    rows.push(line);
    if (line.kind === 'heading') continue;
    rowOfPlace.set(place, rows.length - 1);
    const callees = [...(inlined.get(place) || [])].sort((a, b) => weigh(b[1]) - weigh(a[1]));
    for (const [callee, nodes] of callees) {
      for (const node of nodes) rowOfNode.set(node, rows.length);
      rows.push({ ...line, kind: 'inlined', text: '', callee });
    }
  }
  const rowOfFrame = frames.fn.map((owner, frame) => {
    const place = owner === fn && placeOf(frames.path[frame], frames.line[frame]);
    return rowOfPlace.has(place) ? rowOfPlace.get(place) : -1;
  });
  const tally = slice.tally(rows.length, (node) => rowOfFrame[tree.frame[node]]);
  const inner = slice.tally(rows.length, (node) =>
    rowOfNode.has(node) ? rowOfNode.get(node) : -1,
  );
  for (const row of new Set(rowOfNode.values())) {
    tally.total[row] = inner.total[row];
    tally.totalCount[row] = inner.totalCount[row];
  }
  return { rows, tally, rowOfPlace, rowOfNode };
}

/**
 * @param {SourceRow[]} rows
 * @param {number} row
 */
function rowStyle(rows, row) {
  const [above, { kind, line }] = [rows[row - 1], rows[row]];
  if (kind !== 'line') return kind;
  return above && above.kind !== 'heading' && above.line + 1 < line ? 'after-gap' : '';
}

/**
 * @param {import('types.js').Profile} profile
 * @param {SourceRow} row
 */
function textCell(profile, { kind, text, callee = -1 }) {
  if (kind !== 'inlined') return kind === 'line' ? highlightSource(text) : text;
  const { name, full } = profile.functions[callee];
  return nameCell(name, moduleOf(profile, callee).kind, 'inlined here', full);
}

export class SourcePane {
  constructor() {
    this.note = h('p', 'note');
    this.table = new Table('Source', { rowHeight: 20, style: 'listing' });
    this.element = h('div', 'fill', this.note, this.table.element);
  }

  /**
   * @param {Subject} subject
   * @param {SourceRow[]} lines
   */
  show({ context, code, fn, holder, place, fresh, absence, choose }, lines) {
    const { profile, slice, update } = context;
    const { rows, tally, rowOfPlace, rowOfNode } = weighRows(slice, lines, fn);
    const notes = new Set(code.excerpts.filter((each) => each.fn === fn).map(({ note }) => note));
    if (rows.some(({ line }) => line) && !notes.size) notes.add(TEXT_LEFT_OUT);
    fill(this.note, [shortNote([...notes].join(' ').trim())]);
    const { noLines } = moduleOf(profile, fn);
    const number = (/** @type {number} */ row) =>
      rows[row].kind === 'line' ? String(rows[row].line) : '';
    const enter = (/** @type {number} */ row) => {
      const holders = [...rowOfNode]
        .filter(([, at]) => at === row)
        .sort(([a], [b]) => slice.nodes.total[b] - slice.nodes.total[a])
        .map(([node]) => holderOfNode(profile, node));
      update({ fn: rows[row].callee, holder: holders.includes(holder) ? holder : holders[0] });
    };
    const isLink = (/** @type {number} */ row) => rows[row].kind === 'inlined';
    const texts = rows.map(({ text }) => text);
    this.table.show({
      rows: Array.from(rows.keys()),
      empty: absence || (noLines ? `No source lines: ${noLines}` : 'No source lines are known.'),
      selected: rowOfPlace.get(place),
      rowClass: (row) => rowStyle(rows, row),
      isLink,
      onSelect: (row) =>
        choose(rows[row].kind === 'heading' ? '' : placeOf(rows[row].path, rows[row].line)),
      onOpen: (row) => isLink(row) && enter(row),
      columns: [
        ...heatColumns(slice, tally),
        { id: 'line', title: 'Line', width: '56px', numeric: true, cell: number },
        codeColumn('Source', texts, (row) => textCell(profile, rows[row])),
      ],
    });
    if (!fresh) return;
    this.table.centre(rowOfPlace.has(place) ? rowOfPlace.get(place) : indexOfLargest(tally.total));
  }
}
