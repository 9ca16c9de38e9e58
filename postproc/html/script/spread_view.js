// How evenly ranks or threads share the work: a bar for each, and the spread of each function.
import { functionColumn, numberColumn } from 'columns.js';
import { Choice, button, fill, h, tile } from 'dom.js';
import { formatCounted, formatPercent, formatWeight } from 'format.js';
import { LaneChart } from 'lane_chart.js';
import { functionActions, searchFunctions } from 'list_views.js';
import { isShaped } from 'shape.js';
import { rankLanes, spreadsOver, threadLanes, weighLanes } from 'spreads.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('spreads.js').Lane} Lane */
/** @typedef {import('spreads.js').Spread} Spread */

/**
 * @param {Context} context
 * @param {Lane[]} lanes
 */
function rankNotes({ profile, state }, lanes) {
  const scope = `These figures are of the other ${lanes.length}.`;
  const notes = profile.missingRanks.map(
    (text) => `${text[0].toUpperCase()}${text.slice(1)}. ${scope}`,
  );
  if (!profile.threads.length && isShaped(state)) {
    notes.push('This job is too large for the page to fold its ranks; give the options to tprof.');
  }
  return notes;
}

/**
 * @param {Context} _
 * @param {Lane[]} lanes
 */
function threadNotes(_, lanes) {
  const mixed = lanes.some(({ place }) => place !== lanes[0].place);
  return mixed ? ['These are the threads of several processes. Choose one under Processes.'] : [];
}

const KINDS = {
  rank: { lanesOf: rankLanes, notesOf: rankNotes, none: { rank: -1 } },
  thread: { lanesOf: threadLanes, notesOf: threadNotes, none: { thread: -1 } },
};

export class SpreadView {
  /**
   * @param {keyof KINDS} noun
   * @param {Context['update']} update
   */
  constructor(noun, update) {
    this.noun = noun;
    /** @type {Context|null} */
    this.context = null;
    /** @type {Lane[]} */
    this.lanes = [];
    /** @type {import('spreads.js').Weights[]} */
    this.weights = [];
    this.spreads = { self: spreadsOver([]), total: spreadsOver([]) };
    this.measure = new Choice('Measure', ['Total', 'Self'], (index) =>
      update({ selfSpread: index === 1 }),
    );
    this.scope = h('strong', 'status');
    this.everything = button('Show all functions', () => update({ fn: -1 }), { class: 'plain' });
    const grey = h('span', {}, h('i', 'dot'), 'In MPI or OpenMP, often waiting');
    this.legend = h('div', 'legend', grey);
    this.note = h('p', 'note alarming');
    this.tiles = h('div', 'tiles');
    this.chart = new LaneChart(`A bar for each ${noun}`, (lane) => {
      if (!this.context || !this.context.profile.threads.length) return;
      update(lane.isChosen(this.context.state) ? KINDS[noun].none : lane.choice);
    });
    this.figures = h('div', 'figures', this.tiles, this.chart.element);
    this.table = new Table(`Spread over ${noun}s`, { style: 'below' });
    this.element = h(
      'div',
      'fill spread',
      this.note,
      h('div', 'toolbar', this.measure.element, this.scope, this.everything, this.legend),
      this.figures,
      this.table.element,
    );
  }

  /** @param {Context} context */
  render(context) {
    const { profile, state, slice } = context;
    const { lanesOf, notesOf } = KINDS[this.noun];
    if (!this.context || this.context.slice !== slice) {
      this.lanes = lanesOf(context);
      this.weights = weighLanes(context, this.lanes);
      this.spreads = {
        self: spreadsOver(this.weights.map(({ self }) => self)),
        total: spreadsOver(this.weights.map(({ total }) => total)),
      };
    }
    this.context = context;
    const measure = state.selfSpread ? 'self' : 'total';
    const fn = this.spreads[measure].has(state.fn) ? state.fn : -1;
    const weights = this.weights.map((each) => (fn < 0 ? each.work : each[measure].get(fn) || 0));
    const waits = this.weights.map(({ all, work }) => (fn < 0 ? all - work : 0));
    const anyWait = waits.some(Boolean);
    const all = anyWait ? 'All functions outside MPI and OpenMP' : 'All functions';
    this.measure.show(Number(state.selfSpread));
    this.scope.textContent = fn < 0 ? all : `${profile.functions[fn].name}, ${measure}`;
    this.everything.hidden = fn < 0;
    this.legend.hidden = !anyWait;
    this.note.textContent = notesOf(context, this.lanes).join(' ');
    this.figures.hidden = !weights.length;
    if (weights.length) {
      const [spread] = spreadsOver(weights.map((weight) => new Map([[0, weight]]))).values();
      this.showTiles(context, spread, weights, fn >= 0 && profile.functions[fn].parallel);
      this.chart.show({ context, lanes: this.lanes, weights, waits, spread });
    }
    this.showSpreads(context, this.spreads[measure]);
  }

  /**
   * @param {Context} context
   * @param {Spread} spread
   * @param {number[]} weights
   * @param {boolean} waiting much time here need not be slowness
   */
  showTiles({ slice }, { min, mean, max, slowest }, weights, waiting) {
    const [most, least] = [this.lanes[slowest], this.lanes[weights.indexOf(min)]];
    const weigh = (/** @type {number} */ weight) => formatWeight(weight, slice.event);
    fill(this.tiles, [
      tile('Imbalance', formatPercent(max - mean, mean), 'above the mean', max > 1.2 * mean),
      tile(waiting ? 'Longest' : 'Slowest', weigh(max), `${most.name} ${most.place}`.trim()),
      tile('Mean', weigh(mean), formatCounted(weights.length, this.noun)),
      tile(waiting ? 'Shortest' : 'Fastest', weigh(min), least.name),
    ]);
  }

  /**
   * First come the functions whose evening out would save the most. Library frames that only pass
   * calls on, such as start_thread, would crowd them out, and are listed only for a search.
   * @param {Context} context
   * @param {Map<number, Spread>} spreads
   */
  showSpreads(context, spreads) {
    const { profile, state, slice } = context;
    const of = (/** @type {number} */ fn) => /** @type {Spread} */ (spreads.get(fn));
    const weigh = (/** @type {number} */ weight) => formatWeight(weight, slice.event);
    const lane = (/** @type {number} */ index) => this.lanes[index].number;
    const tells = (/** @type {number} */ fn) => {
      const { own, parallel } = profile.functions[fn];
      return own || parallel || this.spreads.self.has(fn) || state.search;
    };
    this.table.show({
      ...functionActions(context),
      rows: searchFunctions(
        context,
        [...spreads.keys()].filter(tells).sort((a, b) => of(b).max - of(a).max),
      ),
      sort: [state.sort, '-over-the-mean'],
      columns: [
        functionColumn(profile),
        numberColumn('Min', (fn) => of(fn).min, weigh, { needs: 760 }),
        numberColumn('Mean', (fn) => of(fn).mean, weigh, { needs: 680 }),
        numberColumn('Max', (fn) => of(fn).max, weigh),
        numberColumn(`Max in ${this.noun}`, (fn) => of(fn).slowest, lane, {
          id: 'heaviest',
          width: '120px',
          needs: 560,
        }),
        numberColumn('Over the mean', (fn) => of(fn).max - of(fn).mean, weigh, { width: '124px' }),
        numberColumn(
          'Imbalance',
          (fn) => of(fn).max / of(fn).mean,
          (ratio) => formatPercent(ratio - 1, 1),
          { width: '104px', needs: 440 },
        ),
      ],
    });
  }
}
