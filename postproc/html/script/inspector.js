// The selected function: its cost, its callers and its callees.
import { functionColumn, numberColumn, shareColumn } from 'columns.js';
import { button, fill, h, shortNote, tile } from 'dom.js';
import { formatCount, formatCounted, formatPercent, formatWeight } from 'format.js';
import { withFold } from 'shape.js';
import { isFunction, moduleOf, sampledKeys } from 'slice.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */

/** @param {Context} context */
function actions({ profile, state, update }) {
  const { fn } = state;
  const { name } = moduleOf(profile, fn);
  /** @type {(label: string, title: string, change: Partial<Context['state']>) => HTMLElement} */
  const action = (label, title, change) =>
    button(label, () => update(change), { class: 'plain', title });
  return [
    button('Source', () => update({ view: 'source' }), { class: 'primary' }),
    action('Only under it', 'Leave out what ran elsewhere (u)', { under: fn, zoom: [] }),
    action(
      'Fold',
      'Charge it to its callers (f)',
      withFold(state, { by: 'function', index: fn, text: '' }),
    ),
    action(
      'Fold module',
      `Charge all of ${name} to its callers`,
      withFold(state, { by: 'module', index: profile.functions[fn].module, text: '' }),
    ),
  ];
}

/** @param {Context} context */
function whyNoCallers({ profile, state, slice }) {
  if (!slice.functions.totalCount[state.fn]) return 'No sample that is shown has this function.';
  if (!profile.hasStacks) return 'No call stacks were recorded: use tcollect -g.';
  if (state.under === state.fn) return 'Left out: only what ran under it is shown.';
  const folded = profile.foldedByTprof || state.ownCode || state.folds.length > 0;
  return folded ? 'None is left by the filters and folds.' : 'None: its stacks start here.';
}

export class Inspector {
  /** @param {Context['update']} update */
  constructor(update) {
    this.about = h('div', 'about');
    this.actions = h('div', 'actions');
    this.cut = h('p', 'note');
    this.callers = new Table('Callers', { rowHeight: 26 });
    this.callees = new Table('Callees', { rowHeight: 26 });
    this.element = h(
      'aside',
      { id: 'inspector', 'aria-label': 'Selected function' },
      button('×', () => update({ fn: -1 }), { class: 'icon close', 'aria-label': 'Deselect' }),
      this.about,
      this.actions,
      this.callers.element,
      this.cut,
      this.callees.element,
    );
  }

  /** @param {Context} context */
  render(context) {
    const {
      profile,
      state: { fn },
      slice,
    } = context;
    const { name, full, path, inlined, unnamed } = profile.functions[fn];
    const module = moduleOf(profile, fn);
    /** @type {(label: string, weight: number, count: number) => HTMLElement} */
    const cost = (label, weight, count) =>
      tile(
        label,
        formatPercent(weight, slice.weight),
        `${formatWeight(weight, slice.event)} · ${formatCounted(count, 'sample')}`,
      );
    const sums = slice.functions;
    fill(this.about, [
      h('h2', { title: full }, name),
      h(
        'p',
        'muted',
        h('i', `dot ${module.kind}`),
        module.name,
        inlined && !unnamed && h('span', 'badge', 'inlined'),
      ),
      path >= 0 && h('p', 'muted', shortNote(profile.paths[path])),
      unnamed && h('p', 'muted', `No name (${module.reason}): `, h('code', {}, module.fix)),
      h(
        'div',
        'tiles',
        cost('Self', sums.self[fn], sums.selfCount[fn]),
        cost('Total', sums.total[fn], sums.totalCount[fn]),
      ),
    ]);
    fill(this.actions, actions(context));
    this.showCalls(context);
  }

  /** @param {Context} context */
  showCalls(context) {
    const { profile, state, slice } = context;
    const { fn, parent } = profile.tree;
    const tally = (/** @type {(node: number) => number} */ otherEnd) =>
      slice.tally(profile.functions.length, otherEnd);
    const callers = tally((node) => (fn[node] === state.fn ? fn[parent[node]] : -1));
    const callees = tally((node) => (fn[parent[node]] === state.fn ? fn[node] : -1));
    const noCallers = whyNoCallers(context);
    const known = profile.hasStacks && slice.functions.totalCount[state.fn];
    this.showEdges(context, this.callers, 'Called by', callers, noCallers);
    this.showEdges(context, this.callees, 'Calls', callees, known ? 'None.' : noCallers);
    const cut = sampledKeys(callers).find((each) => !isFunction(profile, each));
    this.cut.textContent =
      cut === undefined
        ? ''
        : `The caller is unknown in ${formatCounted(callers.totalCount[cut], 'sample')}, ` +
          'whose stacks were cut short.';
  }

  /**
   * @param {Context} context
   * @param {Table} table
   * @param {string} title
   * @param {import('types.js').Tally} edges
   * @param {string} empty
   */
  showEdges({ profile, slice, update }, table, title, edges, empty) {
    table.show({
      rows: sampledKeys(edges),
      empty,
      sort: ['-total'],
      onOpen: (fn) => isFunction(profile, fn) && update({ fn }),
      columns: [
        { ...functionColumn(profile), title },
        numberColumn('Samples', (fn) => edges.totalCount[fn], formatCount, { needs: 420 }),
        shareColumn('Total', edges.total, slice.weight, { width: '112px' }),
      ],
    });
  }
}
