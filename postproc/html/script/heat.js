// The margin of a listing: each row's share, tinted by how it compares with the hottest row's.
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

/** @param {ArrayLike<number>} weights */
export function indexOfLargest(weights) {
  return Array.from(weights).reduce((best, weight, i) => (weight > weights[best] ? i : best), 0);
}
