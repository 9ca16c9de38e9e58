// The run beside its base: a differential flame graph, and each function's change.
import { themeValue } from 'canvas.js';
import { functionColumn, numberColumn, textColumn } from 'columns.js';
import { Choice, h } from 'dom.js';
import { FlameGraph } from 'flame_graph.js';
import { FlameTree } from 'flame_tree.js';
import { FlameControls } from 'flame_view.js';
import { formatChange, formatGrowth, formatWeight } from 'format.js';
import { functionActions, searchFunctions } from 'list_views.js';
import { Slice, moduleOf, wholeRun } from 'slice.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('flame_tree.js').Box} Box */

const LEGEND = [
  ['grew', 'More'],
  ['shrank', 'Less'],
  ['unknown', 'Within noise'],
];

/**
 * Red for growth and blue for shrinkage, stronger as the ratio grows. A change of less than two
 * standard deviations of the sampling error stays grey.
 * @param {number} sign 1 when a box's own weight is the new one, -1 when it is the base's
 * @returns {(box: Box) => string}
 */
function changeColours(sign) {
  const [grew, shrank, faded] = ['flame-grew', 'flame-shrank', 'flame-faded'].map(themeValue);
  return ({ weight, count, otherWeight, otherCount }) => {
    const change = sign * (weight - otherWeight);
    const variance = weight ** 2 / (count || 1) + otherWeight ** 2 / (otherCount || 1);
    if (change ** 2 < 4 * variance) return faded;
    const strength = 0.3 + (0.7 * Math.abs(change)) / Math.max(weight, otherWeight);
    return `hsl(${change > 0 ? grew : shrank} / ${strength})`;
  };
}

export class CompareView {
  /**
   * @param {Context['update']} update
   * @param {import('types.js').Comparison} comparison
   */
  constructor(update, comparison) {
    this.comparison = comparison;
    /** @type {Slice[]} the new run, then the base */
    this.sides = [];
    /** @type {FlameTree|null} */
    this.tree = null;
    this.controls = new FlameControls(update);
    this.widths = new Choice('Widths', ['New widths', 'Base widths'], (index) =>
      update({ baseWidths: index === 1 }),
    );
    this.controls.reset.before(this.widths.element);
    this.graph = new FlameGraph('Differential flame graph');
    this.table = new Table('Changes', { style: 'below' });
    this.element = h('div', 'fill', this.controls.element, this.graph.element, this.table.element);
  }

  /** @param {Context} context */
  render(context) {
    const {
      profile,
      state,
      slice: { event },
    } = context;
    if (!this.sides.length || this.sides[0].event !== event) {
      this.sides = [
        new Slice(profile, profile.samples, wholeRun(state.event), this.comparison.runs),
        new Slice(profile, profile.base, wholeRun(state.event), this.comparison.baseRuns),
      ];
    }
    const [now, base] = this.sides;
    const [wide, other] = state.baseWidths ? [base, now] : [now, base];
    if (!this.tree || this.tree.slice !== wide || this.tree.inverted !== state.inverted) {
      this.tree = new FlameTree(wide, other, state.inverted);
    }
    this.widths.show(Number(state.baseWidths));
    const totals = [base, now].map(({ weight }) => formatWeight(weight, event)).join(' → ');
    this.controls.show(
      { ...context, slice: wide },
      this.comparison.significant[state.event]
        ? `${totals} (${formatGrowth(now.weight, base.weight)})`
        : `The base did not record ${event.name}.`,
      LEGEND,
    );
    this.showChanges(context);
    this.graph.show({
      context,
      tree: this.tree,
      colour: changeColours(state.baseWidths ? -1 : 1),
      describe({ weight, otherWeight }) {
        const [after, before] = state.baseWidths ? [otherWeight, weight] : [weight, otherWeight];
        return [
          ['Change', formatChange(after - before, event), formatGrowth(after, before)],
          ['Base', formatWeight(before, event)],
          ['New', formatWeight(after, event)],
        ];
      },
    });
  }

  /** @param {Context} context */
  showChanges(context) {
    const {
      profile,
      state,
      slice: { event },
    } = context;
    const [now, base] = this.sides.map((side) => side.functions.self);
    const significant = new Set(this.comparison.significant[state.event]);
    for (const fn of significant) if (profile.functions[fn].unnamed) significant.delete(fn);
    const verdict = (/** @type {number} */ fn) =>
      profile.functions[fn].unnamed ? 'untested' : 'no';
    const weigh = (/** @type {number} */ weight) => formatWeight(weight, event);
    const trend = (/** @type {number} */ fn) => (now[fn] > base[fn] ? 'grew' : 'shrank');
    const rows = Array.from(now.keys()).filter((fn) => now[fn] || base[fn]);
    this.table.show({
      ...functionActions(context),
      rows: searchFunctions(context, rows),
      sort: [state.sort, '-change'],
      columns: [
        functionColumn(profile),
        textColumn('Module', (fn) => moduleOf(profile, fn).name, { needs: 760 }),
        numberColumn('Base', (fn) => base[fn], weigh, { needs: 560 }),
        numberColumn('New', (fn) => now[fn], weigh, { needs: 560 }),
        numberColumn(
          'Change',
          (fn) => Math.abs(now[fn] - base[fn]),
          (_, fn) =>
            h(
              'span',
              significant.has(fn) ? trend(fn) : 'muted',
              formatChange(now[fn] - base[fn], event),
            ),
        ),
        numberColumn(
          'Growth',
          (fn) => now[fn] / base[fn],
          (_, fn) => formatGrowth(now[fn], base[fn]),
          { needs: 440 },
        ),
        numberColumn(
          'Significant',
          (fn) => Number(significant.has(fn)),
          (yes, fn) =>
            yes ? h('span', `badge ${trend(fn)}`, trend(fn)) : h('span', 'faint', verdict(fn)),
          { width: '100px' },
        ),
      ],
    });
  }
}
