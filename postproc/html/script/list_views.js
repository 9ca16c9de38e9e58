// The tables of functions, modules and loops.
import { costColumns, functionColumn, nameCell, numberColumn, textColumn } from 'columns.js';
import { h } from 'dom.js';
import { baseName, matcher } from 'format.js';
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
  const matches = matcher(state.search);
  return functions.filter((fn) => {
    const { name, path } = profile.functions[fn];
    const texts = [name, moduleOf(profile, fn).name, baseName(profile.paths[path] || '')];
    return isFunction(profile, fn) && texts.some(matches);
  });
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
      sampledKeys(slice.functions).sort((a, b) => total[b] - total[a]),
    ),
    sort: [state.sort, '-self'],
    columns: [
      functionColumn(profile),
      ...costColumns(slice, slice.functions, true),
      textColumn('Module', (fn) => moduleOf(profile, fn).name, { needs: 640 }),
      textColumn('File', file, { needs: 1040 }),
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
    onOpen: (row) => update({ view: 'functions', search: modules[row].name }),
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
 * @param {Context} context
 * @returns {Content}
 */
export function loopList({ profile, state, slice, update }) {
  const { loops, functions } = profile;
  const tally = tallyLoops(slice);
  const matches = matcher(state.search);
  return {
    rows: sampledKeys(tally).filter((row) =>
      [functions[loops[row].fn].name, functions[loops[row].holder].name, loops[row].where].some(
        matches,
      ),
    ),
    empty: state.search ? 'Nothing matches the search.' : profile.loopsNote,
    sort: [state.sort, '-total'],
    onSort: (sort) => update({ sort }),
    onOpen: (row) => update({ view: 'source', fn: loops[row].fn, line: loops[row].line }),
    columns: [
      {
        ...functionColumn(profile, (row) => loops[row].fn),
        cell(row) {
          const { fn, holder, note } = loops[row];
          const name = functions[fn].name + (fn === holder ? '' : ` in ${functions[holder].name}`);
          const cell = nameCell(
            name,
            moduleOf(profile, fn).kind,
            note && (note === 'irreducible' ? note : 'incomplete'),
          );
          if (note) cell.title = `${name}: ${note}`;
          return cell;
        },
      },
      textColumn('Where', (row) => loops[row].where, { width: 'minmax(100px, 2fr)' }),
      numberColumn('Depth', (row) => loops[row].depth, String, { width: '72px', needs: 640 }),
      ...costColumns(slice, tally, true),
      textColumn('Module', (row) => moduleOf(profile, loops[row].fn).name, { needs: 1040 }),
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
