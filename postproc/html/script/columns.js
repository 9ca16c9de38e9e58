// Columns that several tables share.
import { h } from 'dom.js';
import { amountTitle, formatCount, formatPercent, formatWeight } from 'format.js';
import { splitName } from 'names.js';
import { moduleOf } from 'slice.js';

/** @typedef {import('table.js').Column} Column */
/** @typedef {import('types.js').Profile} Profile */
/** @typedef {import('slice.js').Slice} Slice */

/**
 * A name after the colour of its kind of module. Its scope is cut before its method.
 * @param {string} name
 * @param {import('types.js').Kind} kind
 * @param {string} [remark]
 * @param {string} [title]
 */
export function nameCell(name, kind, remark = '', title = name) {
  const [scope, method] = splitName(name);
  const style = scope.length > 3 ? 'scope' : 'scope tiny';
  return h(
    'span',
    { class: 'name', title },
    h('i', `dot ${kind}`),
    h('span', 'text', scope && h('span', style, scope), h('span', {}, method)),
    remark && h('span', 'badge', remark),
  );
}

/**
 * @param {Profile} profile
 * @param {(row: number) => number} [fnOf]
 * @returns {Column}
 */
export function functionColumn(profile, fnOf = (row) => row) {
  return {
    id: 'function',
    title: 'Function',
    width: 'minmax(120px, 3fr)',
    key: (row) => profile.functions[fnOf(row)].name.toLowerCase(),
    cell(row) {
      const { name, full, inlined, unnamed } = profile.functions[fnOf(row)];
      const remark = inlined && !unnamed ? 'inlined' : '';
      return nameCell(name, moduleOf(profile, fnOf(row)).kind, remark, full);
    },
  };
}

/**
 * @param {string} title
 * @param {(row: number) => string} text
 * @param {Partial<Column>} [changes]
 * @returns {Column}
 */
export function textColumn(title, text, changes = {}) {
  return {
    id: title.toLowerCase(),
    title,
    width: 'minmax(124px, 1fr)',
    key: (row) => text(row).toLowerCase(),
    cell: (row) => h('span', { class: 'muted', title: text(row) }, text(row)),
    ...changes,
  };
}

/**
 * @param {string} title
 * @param {(row: number) => number} value
 * @param {(value: number, row: number) => import('dom.js').Child} format
 * @param {Partial<Column>} [changes]
 * @returns {Column}
 */
export function numberColumn(title, value, format, changes = {}) {
  return {
    id: title.toLowerCase().replace(/ /g, '-'),
    title,
    width: '88px',
    numeric: true,
    key: value,
    cell: (row) => format(value(row), row),
    ...changes,
  };
}

/**
 * A percentage, with a bar of that length.
 * @param {string} title
 * @param {ArrayLike<number>} weights
 * @param {number} whole
 * @param {Partial<Column>} [changes]
 */
export function shareColumn(title, weights, whole, changes = {}) {
  return numberColumn(
    title,
    (row) => weights[row],
    (weight) => {
      const bar = h('i', 'bar');
      bar.style.setProperty('--share', String(whole ? weight / whole : 0));
      return h('span', weight ? 'share' : 'share faint', formatPercent(weight, whole), bar);
    },
    { width: '122px', ...changes },
  );
}

/**
 * Self and, where it can differ, total.
 * @param {Slice} slice
 * @param {import('types.js').Tally} tally
 * @param {boolean} withTotal
 */
export function costColumns(slice, tally, withTotal) {
  const amount = amountTitle(slice.event).toLowerCase();
  const weigh = (/** @type {number} */ weight) =>
    weight ? formatWeight(weight, slice.event) : h('span', 'faint', '–');
  const self = [
    shareColumn('Self', tally.self, slice.weight),
    numberColumn(`Self ${amount}`, (row) => tally.self[row], weigh, { needs: 480 }),
    numberColumn('Samples', (row) => tally.selfCount[row], formatCount, { needs: 800 }),
  ];
  const total = [
    shareColumn('Total', tally.total, slice.weight, { needs: 340 }),
    numberColumn(`Total ${amount}`, (row) => tally.total[row], weigh, {
      needs: 1080,
      width: '96px',
    }),
  ];
  return withTotal ? [...self, ...total] : self;
}
