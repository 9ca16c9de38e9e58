// The run beside its base: a differential flame graph, and each function's change. The pairs, the
// means and the verdicts are tprof's own.
import { themeValue } from 'canvas.js';
import { functionColumn, numberColumn, textColumn } from 'columns.js';
import { Choice, fill, h } from 'dom.js';
import { FlameGraph } from 'flame_graph.js';
import { FlameTree } from 'flame_tree.js';
import { FlameControls } from 'flame_view.js';
import { formatChange, formatCounted, formatGrowth, formatWeight } from 'format.js';
import { functionActions, searchFunctions } from 'list_views.js';
import { Slice, moduleOf, wholeRun } from 'slice.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('types.js').Change} Change */
/** @typedef {import('types.js').Changes} Changes */
/** @typedef {import('types.js').Comparison} Comparison */
/** @typedef {import('flame_tree.js').Box} Box */

const LEGEND = [
  ['grew', 'More'],
  ['shrank', 'Less'],
  ['unknown', 'Within noise'],
];
const WITHOUT_STACKS = { base: 'The base has', new: 'The new run has', both: 'The runs have' };

/** @param {Change} change */
export function verdictOf({ significant }) {
  return significant ? 'significant' : 'within noise';
}

/** @param {Change} change */
function trendOf({ now, base }) {
  return now > base ? 'grew' : 'shrank';
}

/**
 * Which way tprof found a box's call to have changed, or when inverted its sampled function.
 * @param {Changes|null} changes
 * @param {boolean} inverted
 * @returns {(box: Box) => number} 1, -1, or 0 for no more than noise
 */
function verdictsOf(changes, inverted) {
  if (!changes) return () => 0;
  if (!inverted) {
    const calls = new Map(changes.calls.map(([from, to, sign]) => [`${from}>${to}`, sign]));
    return ({ parent, fn }) => (parent && calls.get(`${parent.fn}>${fn}`)) || 0;
  }
  const significant = changes.functions.filter((change) => change.significant);
  const signs = new Map(significant.map(({ fn, now, base }) => [fn, Math.sign(now - base)]));
  return (box) => signs.get(box.path()[0]) || 0;
}

/**
 * Red for growth and blue for shrinkage, stronger as the ratio grows. A call may have several
 * boxes, and one that did not follow it by two standard deviations of the sampling error is grey.
 * @param {(box: Box) => number} verdict
 * @param {number} sign 1 when a box's own weight is the new one, -1 when it is the base's
 * @returns {(box: Box) => string}
 */
function changeColours(verdict, sign) {
  const [grew, shrank, faded] = ['flame-grew', 'flame-shrank', 'flame-faded'].map(themeValue);
  return (box) => {
    const { weight, count, otherWeight, otherCount } = box;
    const change = sign * (weight - otherWeight);
    const variance = weight ** 2 / (count || 1) + otherWeight ** 2 / (otherCount || 1);
    if (change ** 2 < 4 * variance || verdict(box) !== Math.sign(change)) return faded;
    const strength = 0.3 + (0.7 * Math.abs(change)) / Math.max(weight, otherWeight);
    return `hsl(${change > 0 ? grew : shrank} / ${strength})`;
  };
}

/** @param {Comparison} comparison */
function describeMethod({ runs, baseRuns, withoutStacks }) {
  const method =
    runs + baseRuns > 2
      ? `Figures are means of ${formatCounted(runs, 'new run')} and ` +
        `${formatCounted(baseRuns, 'base run')}.` +
        (runs > 1 ? ' The other views add the new runs up.' : '')
      : 'One run on each side allows only for sampling noise; several allow for the machine too.';
  return withoutStacks
    ? `${WITHOUT_STACKS[withoutStacks]} no call stacks, so only self costs are compared. ${method}`
    : method;
}

/**
 * @param {Changes|null} changes
 * @param {import('types.js').EventInfo} event
 */
function verdictItems(changes, event) {
  if (!changes) return [`Only one side has samples of ${event.name}.`];
  const { total } = changes;
  return [
    `Total ${formatWeight(total.base, event)} → ${formatWeight(total.now, event)}, `,
    h(
      'strong',
      total.significant ? trendOf(total) : '',
      `${formatGrowth(total.now, total.base)}, ${verdictOf(total)}`,
    ),
  ];
}

export class CompareView {
  /**
   * @param {import('types.js').Profile} profile
   * @param {Comparison} comparison
   * @param {Context['update']} update
   */
  constructor(profile, comparison, update) {
    this.comparison = comparison;
    const fn = profile.tree.fn.map((each) => (each < 0 ? each : comparison.subjects[each]));
    this.paired = { ...profile, tree: { ...profile.tree, fn } };
    /** @type {Slice[]} the new run, then the base */
    this.sides = [];
    /** @type {FlameTree|null} */
    this.tree = null;
    this.controls = new FlameControls(update);
    this.controls.direction.element.hidden = comparison.withoutStacks !== '';
    this.widths = new Choice('Widths', ['New widths', 'Base widths'], (index) =>
      update({ baseWidths: index === 1 }),
    );
    this.controls.reset.before(this.widths.element);
    this.verdict = h('span', 'verdict');
    this.graph = new FlameGraph('Differential flame graph');
    this.table = new Table('Changes', { style: 'below' });
    this.element = h(
      'div',
      comparison.withoutStacks ? 'fill flat' : 'fill',
      h('p', 'note', this.verdict, describeMethod(comparison)),
      this.controls.element,
      this.graph.element,
      this.table.element,
    );
  }

  /** @param {Context} context */
  render(context) {
    const { profile, state } = context;
    const { event } = context.slice;
    const { runs, baseRuns, withoutStacks, events } = this.comparison;
    if (!this.sides.length || this.sides[0].event !== event) {
      this.sides = [
        new Slice(this.paired, profile.samples, wholeRun(state.event), runs),
        new Slice(this.paired, profile.base, wholeRun(state.event), baseRuns),
      ];
    }
    const [now, base] = this.sides;
    const [wide, other] = state.baseWidths ? [base, now] : [now, base];
    const inverted = state.inverted || withoutStacks !== '';
    if (!this.tree || this.tree.slice !== wide || this.tree.inverted !== inverted) {
      this.tree = new FlameTree(wide, other, inverted, withoutStacks ? 1 : Infinity);
    }
    const changes = events[state.event];
    this.widths.show(Number(state.baseWidths));
    fill(this.verdict, verdictItems(changes, event));
    this.controls.show({ ...context, slice: wide }, '', LEGEND);
    this.showChanges(context, changes ? changes.functions : []);
    this.graph.show({
      context,
      tree: this.tree,
      colour: changeColours(verdictsOf(changes, inverted), state.baseWidths ? -1 : 1),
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

  /**
   * @param {Context} context
   * @param {Changes['functions']} changes
   */
  showChanges(context, changes) {
    const { profile, state, update } = context;
    const { event } = context.slice;
    const byFunction = new Map(changes.map((change) => [change.fn, change]));
    const of = (/** @type {number} */ fn) => /** @type {Change} */ (byFunction.get(fn));
    const weigh = (/** @type {number} */ weight) => formatWeight(weight, event);
    /** @type {(id: 'base'|'now', title: string, runs: number) => import('table.js').Column} */
    const side = (id, title, runs) =>
      numberColumn(title, (fn) => of(fn)[id], weigh, {
        title: runs > 1 ? `${title} mean` : title,
        width: '100px',
        needs: 600,
      });
    const delta = (/** @type {number} */ fn) => of(fn).now - of(fn).base;
    const style = (/** @type {number} */ fn) => (of(fn).significant ? trendOf(of(fn)) : 'muted');
    this.table.show({
      ...functionActions(context),
      onOpen(fn) {
        const { lumped, module } = profile.functions[fn];
        update(lumped ? { view: 'functions', module, fn: -1 } : { view: 'source', fn });
      },
      rows: searchFunctions(context, [...byFunction.keys()]),
      sort: [state.sort, '-change'],
      columns: [
        functionColumn(profile),
        textColumn('Module', (fn) => moduleOf(profile, fn).name, { needs: 800 }),
        side('base', 'Base', this.comparison.baseRuns),
        side('now', 'New', this.comparison.runs),
        numberColumn(
          'Change',
          (fn) => Math.abs(delta(fn)),
          (_, fn) => h('span', style(fn), formatChange(delta(fn), event)),
        ),
        numberColumn(
          'Growth',
          (fn) => of(fn).now / of(fn).base,
          (_, fn) => formatGrowth(of(fn).now, of(fn).base),
          { needs: 440 },
        ),
        numberColumn(
          'Significant',
          (fn) => Number(of(fn).significant),
          (yes, fn) => h('span', yes ? `badge ${style(fn)}` : 'faint', yes ? style(fn) : 'no'),
          { width: '100px' },
        ),
      ],
    });
  }
}
