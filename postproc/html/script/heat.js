// The columns of a listing: each row's share, tinted by how it compares with the hottest row's, and
// its text.
import { themeValue } from 'canvas.js';
import { h } from 'dom.js';
import { formatCounted, formatPercent } from 'format.js';

/** @typedef {import('table.js').Column} Column */

/**
 * Self, after total where any row makes calls.
 * @param {import('slice.js').Slice} slice
 * @param {import('types.js').Tally} tally
 * @returns {Column[]}
 */
export function heatColumns(slice, tally) {
  const hottest = tally.total.reduce((a, b) => Math.max(a, b), 0);
  /** @type {(title: string, weights: Float64Array, counts: Float64Array) => Column} */
  const column = (title, weights, counts) => ({
    id: title.toLowerCase(),
    title,
    width: '58px',
    numeric: true,
    cell(row) {
      if (!counts[row]) return null;
      const cell = h(
        'span',
        { class: 'heat', title: formatCounted(counts[row], 'sample') },
        formatPercent(weights[row], slice.weight),
      );
      cell.style.setProperty('--heat', String(Math.sqrt(weights[row] / hottest)));
      return cell;
    },
  });
  const self = column('Self', tally.self, tally.selfCount);
  const calls = tally.totalCount.some((count, row) => count > tally.selfCount[row]);
  return calls ? [column('Total', tally.total, tally.totalCount), self] : [self];
}

/**
 * As wide as its longest row, so that the listing scrolls sideways.
 * @param {string} title
 * @param {string[]} texts
 * @param {Column['cell']} cell
 * @returns {Column}
 */
export function codeColumn(title, texts, cell) {
  const pen = /** @type {CanvasRenderingContext2D} */ (h('canvas').getContext('2d'));
  pen.font = `12px ${themeValue('mono')}`;
  const longest = texts.reduce((most, { length }) => Math.max(most, length), 0);
  const width = texts
    .filter((text) => text.length === longest || /[^ -~]/.test(text))
    .reduce((most, text) => Math.max(most, pen.measureText(text).width), 0);
  return { id: 'text', title, width: `minmax(${Math.ceil(width) + 20}px, 1fr)`, cell };
}

/** @param {ArrayLike<number>} weights */
export function indexOfLargest(weights) {
  return Array.from(weights).reduce((best, weight, i) => (weight > weights[best] ? i : best), 0);
}
