// The selected function: its cost, its callers and its callees.
import { functionColumn, numberColumn, shareColumn } from 'columns.js';
import { button, fill, h, tile } from 'dom.js';
import { formatCount, formatCounted, formatPercent, formatWeight } from 'format.js';
import { isFunction, moduleOf, sampledKeys } from 'slice.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */

export class Inspector {
  /** @param {Context['update']} update */
  constructor(update) {
    this.about = h('div', 'about');
    this.callers = new Table('Callers', { rowHeight: 26 });
    this.callees = new Table('Callees', { rowHeight: 26 });
    this.element = h(
      'aside',
      { id: 'inspector', 'aria-label': 'Selected function' },
      button('×', () => update({ fn: -1 }), { class: 'icon close', 'aria-label': 'Deselect' }),
      this.about,
      button('Source and assembly', () => update({ view: 'source' }), { class: 'primary' }),
      this.callers.element,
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
    const { name, path, inlined, unnamed } = profile.functions[fn];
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
      h('h2', { title: name }, name),
      h(
        'p',
        'muted',
        h('i', `dot ${module.kind}`),
        module.name,
        inlined && h('span', 'badge', 'inlined'),
      ),
      path >= 0 && h('p', 'muted', profile.paths[path]),
      unnamed && h('p', 'muted', `No name (${module.reason}): `, h('code', {}, module.fix)),
      h(
        'div',
        'tiles',
        cost('Self', sums.self[fn], sums.selfCount[fn]),
        cost('Total', sums.total[fn], sums.totalCount[fn]),
      ),
    ]);
    const { fn: fnOf, parent } = profile.tree;
    this.showEdges(context, this.callers, 'Called by', (node) =>
      fnOf[node] === fn ? fnOf[parent[node]] : -1,
    );
    this.showEdges(context, this.callees, 'Calls', (node) =>
      fnOf[parent[node]] === fn ? fnOf[node] : -1,
    );
  }

  /**
   * @param {Context} context
   * @param {Table} table
   * @param {string} title
   * @param {(node: number) => number} otherEnd
   */
  showEdges({ profile, slice, update }, table, title, otherEnd) {
    const edges = slice.tally(profile.functions.length, otherEnd);
    table.show({
      rows: sampledKeys(edges).filter((fn) => isFunction(profile, fn)),
      empty: profile.hasStacks ? 'None.' : 'No call stacks were recorded: use tcollect -g.',
      sort: ['-total'],
      onOpen: (fn) => update({ fn }),
      columns: [
        { ...functionColumn(profile), title },
        numberColumn('Samples', (fn) => edges.totalCount[fn], formatCount, { needs: 380 }),
        shareColumn('Total', edges.total, slice.weight, { width: '112px' }),
      ],
    });
  }
}
