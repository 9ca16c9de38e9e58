// The tables of functions, modules and loops.
import { costColumns, functionColumn, nameCell, textColumn } from 'columns.js';
import { h } from 'dom.js';
import { baseName } from 'format.js';
import { functionMatcher, matcher, nameMatcher } from 'names.js';
import { isFunction, moduleOf, sampledKeys } from 'slice.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('table.js').Content} Content */

/**
 * Those whose name, module or source file the search finds.
 * @param {Context} context
 * @param {number[]} functions
 */
export function searchFunctions({ profile, state }, functions) {
  const matches = functionMatcher(profile, state.search, state.fullNames);
  return functions.filter((fn) => isFunction(profile, fn) && matches(fn));
}

/**
 * What a table does whose rows are functions.
 * @param {Context} context
 * @returns {Partial<Content>}
 */
export function functionActions({ state, update }) {
  return {
    selected: state.fn,
    empty: state.search ? 'Nothing matches the search.' : '',
    onSort: (sort) => update({ sort }),
    onSelect: (fn) => update({ fn }),
    onOpen: (fn) => update({ fn, view: 'source' }),
  };
}

/**
 * @param {Context} context
 * @returns {Content}
 */
export function functionList(context) {
  const { profile, state, slice } = context;
  const file = (/** @type {number} */ fn) =>
    baseName(profile.paths[profile.functions[fn].path] || '');
  const { total } = slice.functions;
  return {
    ...functionActions(context),
    rows: searchFunctions(
      context,
      sampledKeys(slice.functions)
        .filter((fn) => state.module < 0 || profile.functions[fn].module === state.module)
        .sort((a, b) => total[b] - total[a]),
    ),
    sort: [state.sort, '-self'],
    columns: [
      functionColumn(profile),
      ...costColumns(slice, slice.functions, true),
      textColumn('Module', (fn) => moduleOf(profile, fn).name, {
        width: 'minmax(160px, 1fr)',
        needs: 760,
      }),
      textColumn('File', file, { needs: 1200 }),
    ],
  };
}

/**
 * @param {Context} context
 * @returns {Content}
 */
export function moduleList({ profile, state, slice, update }) {
  const { modules } = profile;
  const tally = slice.tallyFunctions(modules.length, (info) => info.module);
  const matches = matcher(state.search);
  return {
    rows: sampledKeys(tally).filter(
      (row) => modules[row].kind !== 'none' && [modules[row].name, modules[row].file].some(matches),
    ),
    empty: state.search ? 'Nothing matches the search.' : '',
    sort: [state.sort, '-self'],
    onSort: (sort) => update({ sort }),
    onOpen: (row) => update({ view: 'functions', module: row, search: '' }),
    columns: [
      textColumn('Module', (row) => modules[row].name, {
        width: 'minmax(120px, 2fr)',
        cell: (row) => nameCell(modules[row].name, modules[row].kind),
      }),
      ...costColumns(slice, tally, profile.hasStacks),
      textColumn('Kind', (row) => modules[row].kind, { width: '96px', needs: 640 }),
      textColumn('File', (row) => modules[row].file, { width: 'minmax(80px, 2fr)', needs: 1000 }),
      textColumn('Names from', (row) => modules[row].names, {
        width: 'minmax(80px, 2fr)',
        needs: 1200,
      }),
    ],
  };
}

/**
 * A loop's self cost leaves out its inner loops and its calls; its total holds both.
 * @param {import('slice.js').Slice} slice
 */
function tallyLoops(slice) {
  const { loops, loopAt, frames, tree } = slice.profile;
  const innermost = (/** @type {number} */ node) => loopAt[frames.location[tree.frame[node]]];
  const tally = slice.tally(loops.length, innermost);
  const deepest = loops.reduce((most, { depth }) => Math.max(most, depth), 0);
  for (let depth = 1; depth < deepest; depth++) {
    const level = slice.tally(loops.length, (node) => {
      let loop = innermost(node);
      while (loop >= 0 && loops[loop].depth > depth) loop = loops[loop].parent;
      return loop;
    });
    for (const loop of sampledKeys(level).filter((each) => loops[each].depth === depth)) {
      tally.total[loop] = level.total[loop];
      tally.totalCount[loop] = level.totalCount[loop];
    }
  }
  return tally;
}

/**
 * @param {import('types.js').Profile} profile
 * @param {number} row
 */
function loopCell(profile, row) {
  const { fn, note, depth } = profile.loops[row];
  const { name, full } = profile.functions[fn];
  const remark = note && (note === 'irreducible' ? note : 'incomplete');
  const cell = nameCell(name, moduleOf(profile, fn).kind, remark, note ? `${full}: ${note}` : full);
  cell.classList.toggle('nested', depth > 1);
  cell.style.setProperty('--depth', String(depth));
  return cell;
}

/**
 * Each loop is followed by its inner ones, and a search keeps those around what it finds.
 * @param {Context} context
 * @returns {Content}
 */
export function loopList({ profile, state, slice, update }) {
  const { loops, functions } = profile;
  const tally = tallyLoops(slice);
  const matches = matcher(state.search);
  const matchesName = nameMatcher(state.search, state.fullNames);
  const holderName = (/** @type {number} */ row) =>
    loops[row].fn === loops[row].holder ? '' : functions[loops[row].holder].name;
  const shown = new Set();
  for (const row of sampledKeys(tally)) {
    const { fn, holder, where } = loops[row];
    if (!matches(where) && ![functions[fn], functions[holder]].some(matchesName)) continue;
    for (let loop = row; loop >= 0; loop = loops[loop].parent) shown.add(loop);
  }
  return {
    rows: [...shown],
    parent: (row) => loops[row].parent,
    empty: state.search ? 'Nothing matches the search.' : profile.loopsNote,
    sort: [state.sort, '-total'],
    onSort: (sort) => update({ sort }),
    onOpen: (loop) =>
      update({ view: 'source', fn: loops[loop].fn, line: loops[loop].line || -1, loop }),
    columns: [
      { ...functionColumn(profile, (row) => loops[row].fn), cell: (row) => loopCell(profile, row) },
      textColumn('Inlined in', holderName, {
        id: 'holder',
        width: 'minmax(100px, 2fr)',
        needs: [...shown].some(holderName) ? 760 : Infinity,
        cell: (row) => h('span', 'muted', holderName(row) && nameCell(holderName(row), 'none')),
      }),
      textColumn('Where', (row) => loops[row].where, { width: 'minmax(200px, 1fr)' }),
      textColumn('Vector', (row) => loops[row].vector, { width: '92px', needs: 640 }),
      ...costColumns(slice, tally, true),
      textColumn('Module', (row) => moduleOf(profile, loops[row].fn).name, { needs: 1500 }),
    ],
  };
}

export class ListView {
  /**
   * @param {string} label
   * @param {(context: Context) => Content} list
   * @param {string} [note]
   */
  constructor(label, list, note = '') {
    this.list = list;
    this.table = new Table(label);
    this.element = h('div', 'fill', h('p', 'note', note), this.table.element);
  }

  /** @param {Context} context */
  render(context) {
    this.table.show(this.list(context));
  }
}
