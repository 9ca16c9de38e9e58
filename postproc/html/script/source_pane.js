// One function's source lines, with their heat.
import { h } from 'dom.js';
import { heatColumns, indexOfLargest } from 'heat.js';
import { highlightSource } from 'highlight.js';
import { moduleOf } from 'slice.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Code} Code */
/** @typedef {{path: number, line: number, text: string}} SourceRow line 0 is a file's heading */

/**
 * What the two panes show, and agree on.
 * @typedef {object} Subject
 * @property {import('slice.js').Slice} slice
 * @property {Code} code
 * @property {number} fn
 * @property {string} place the chosen line, from placeOf(); or ''
 * @property {boolean} fresh whether the function has just changed
 * @property {(place: string) => void} choose
 */

const TEXT_LEFT_OUT =
  'The page has the text of only the hottest functions. ' +
  'tprof --view source --function NAME shows any.';

/**
 * @param {number} path
 * @param {number} line
 */
export function placeOf(path, line) {
  return `${path}:${line}`;
}

/**
 * The function's excerpts, and every other line of it that has samples. Its own file comes first.
 * @param {import('types.js').Profile} profile
 * @param {Code} code
 * @param {number} fn
 */
export function sourceRows({ frames, functions, paths }, code, fn) {
  /** @type {Map<string, SourceRow>} */
  const found = new Map();
  const add = (/** @type {SourceRow} */ row) => found.set(placeOf(row.path, row.line), row);
  frames.line.forEach((line, frame) => {
    if (line && frames.fn[frame] === fn) add({ path: frames.path[frame], line, text: '' });
  });
  for (const { path, first, lines } of code.excerpts.filter((each) => each.fn === fn)) {
    lines.forEach((text, i) => add({ path, line: first + i, text }));
  }
  const files = new Set([...found.values()].map(({ path }) => path));
  if (files.size > 1) for (const path of files) add({ path, line: 0, text: paths[path] || '' });
  const order = (/** @type {SourceRow} */ { path }) => (path === functions[fn].path ? -2 : path);
  return [...found.values()].sort((a, b) => order(a) - order(b) || a.line - b.line);
}

/**
 * @param {SourceRow} row
 * @param {SourceRow|undefined} above
 */
function rowStyle({ line }, above) {
  if (!line) return 'heading';
  return above && above.line && above.line + 1 < line ? 'after-gap' : '';
}

export class SourcePane {
  constructor() {
    this.note = h('p', 'note');
    this.table = new Table('Source', { rowHeight: 20, style: 'listing' });
    this.element = h('div', 'fill', this.note, this.table.element);
  }

  /**
   * @param {Subject} subject
   * @param {SourceRow[]} rows
   */
  show({ slice, code, fn, place, fresh, choose }, rows) {
    const { frames, tree } = slice.profile;
    const places = rows.map(({ path, line }) => placeOf(path, line));
    const rowOfPlace = new Map(places.map((each, row) => [each, row]));
    const rowOfFrame = frames.fn.map((owner, frame) => {
      if (owner !== fn || !frames.line[frame]) return -1;
      return rowOfPlace.get(placeOf(frames.path[frame], frames.line[frame])) || 0;
    });
    const tally = slice.tally(rows.length, (node) => rowOfFrame[tree.frame[node]]);
    const notes = new Set(code.excerpts.filter((each) => each.fn === fn).map(({ note }) => note));
    if (rows.length && !notes.size) notes.add(TEXT_LEFT_OUT);
    this.note.textContent = [...notes].join(' ').trim();
    const { noLines } = moduleOf(slice.profile, fn);
    const number = (/** @type {number} */ row) => String(rows[row].line || '');
    this.table.show({
      rows: Array.from(rows.keys()),
      empty: noLines ? `No source lines: ${noLines}` : 'No source lines are known.',
      selected: rowOfPlace.get(place),
      rowClass: (row) => rowStyle(rows[row], rows[row - 1]),
      onSelect: (row) => choose(places[row]),
      columns: [
        ...heatColumns(slice, tally),
        { id: 'line', title: 'Line', width: '56px', numeric: true, cell: number },
        {
          id: 'text',
          title: 'Source',
          width: 'minmax(0, 1fr)',
          cell: (row) => highlightSource(rows[row].text),
        },
      ],
    });
    if (fresh) this.table.centre(rowOfPlace.get(place) || indexOfLargest(tally.total));
  }
}
