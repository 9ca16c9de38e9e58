// Runs over time: a bar for each, and the functions whose share of a run has changed the most.

import { functionColumn, numberColumn } from 'columns.js';
import { Choice, button, h } from 'dom.js';
import { formatPercent, formatWeight } from 'format.js';
import { LaneChart } from 'lane_chart.js';
import { functionActions, searchFunctions } from 'list_views.js';
import { runLanes, spreadsOver, weighLanes } from 'spreads.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */

/** Shares are drawn in these parts of a whole, since the chart's steps are at least 1. */
const WHOLE = 10000;

/** @param {number} share */
function formatShare(share) {
  return formatPercent(share, WHOLE);
}

export class RunsView {
  /** @param {Context['update']} update */
  constructor(update) {
    /** @type {import('slice.js').Slice|null} */
    this.slice = null;
    /** @type {import('spreads.js').Lane[]} */
    this.lanes = [];
    /** @type {import('spreads.js').Weights[]} */
    this.weights = [];
    this.measure = new Choice('Measure', ['Total', 'Self'], (index) =>
      update({ selfSpread: index === 1 }),
    );
    this.scope = h('strong', 'status');
    this.everything = button('Show all functions', () => update({ fn: -1 }), { class: 'plain' });
    this.chart = new LaneChart('A bar for each run', () => {});
    this.table = new Table('Shares over runs', { style: 'below' });
    this.element = h(
      'div',
      'fill spread',
      h('div', 'toolbar', this.measure.element, this.scope, this.everything),
      h('div', 'figures', this.chart.element),
      this.table.element,
    );
  }

  /** @param {Context} context */
  render(context) {
    const { profile, state, slice } = context;
    if (this.slice !== slice) {
      this.slice = slice;
      this.lanes = runLanes(context);
      this.weights = weighLanes(context, this.lanes);
    }
    const measure = state.selfSpread ? 'self' : 'total';
    const shares = this.weights.map(
      (run) => new Map([...run[measure]].map(([fn, weight]) => [fn, (WHOLE * weight) / run.all])),
    );
    const sampled = shares.filter((run) => run.size);
    const spreads = spreadsOver(sampled);
    const fn = spreads.has(state.fn) ? state.fn : -1;
    const weights = this.weights.map(({ all }, run) => (fn < 0 ? all : shares[run].get(fn) || 0));
    this.measure.show(Number(state.selfSpread));
    this.scope.textContent =
      fn < 0
        ? 'Each run, oldest first. Choose a function for its share.'
        : `${profile.functions[fn].name}, ${measure}, as a share of each run`;
    this.everything.hidden = fn < 0;
    const [spread] = spreadsOver(weights.map((weight) => new Map([[0, weight]]))).values();
    const format = fn < 0 ? (/** @type {number} */ w) => formatWeight(w, slice.event) : formatShare;
    const waits = weights.map(() => 0);
    this.chart.show({ context, lanes: this.lanes, weights, waits, spread, format });
    this.showShares(context, sampled, spreads);
  }

  /**
   * @param {Context} context
   * @param {Map<number, number>[]} runs
   * @param {Map<number, import('spreads.js').Spread>} spreads
   */
  showShares(context, runs, spreads) {
    const first = (/** @type {number} */ fn) => runs[0].get(fn) || 0;
    const last = (/** @type {number} */ fn) => runs[runs.length - 1].get(fn) || 0;
    const of = (/** @type {number} */ fn) => spreads.get(fn) || { min: 0, mean: 0, max: 0 };
    const points = (/** @type {number} */ change) =>
      `${change < 0 ? '−' : '+'}${((100 * Math.abs(change)) / WHOLE).toFixed(1)}`;
    this.table.show({
      ...functionActions(context),
      rows: searchFunctions(context, [...spreads.keys()]),
      sort: [context.state.sort, '-change'],
      columns: [
        functionColumn(context.profile),
        numberColumn('First run', first, formatShare),
        numberColumn('Last run', last, formatShare),
        numberColumn('Change', (fn) => last(fn) - first(fn), points),
        numberColumn('Mean', (fn) => of(fn).mean, formatShare, { needs: 680 }),
        numberColumn('Max', (fn) => of(fn).max, formatShare, { needs: 600 }),
      ],
    });
  }
}
