// How evenly a job's ranks share the work: a bar for each rank, and the spread of each function.
import { hideTooltip, preparePen, roundStep, showTooltip, themeValue } from 'canvas.js';
import { functionColumn, numberColumn } from 'columns.js';
import { button, clamp, fill, h, tile } from 'dom.js';
import { formatCount, formatGrowth, formatPercent, formatWeight } from 'format.js';
import { functionActions, searchFunctions } from 'list_views.js';
import { eachSample } from 'slice.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {{min: number, mean: number, max: number, slowest: number}} Spread */

const CHART = { height: 190, left: 64, right: 8, top: 14, bottom: 24 };

/**
 * For each rank, its self weight by function.
 * @param {Context} context
 */
function weighRanks({ profile, state }) {
  const { samples, rankRows, threads, tree } = profile;
  /** @type {Map<number, number>[]} */
  const ranks = profile.ranks.map(() => new Map());
  /** @type {(rank: number, fn: number, weight: number) => void} */
  const add = (rank, fn, weight) => {
    if (rank >= 0) ranks[rank].set(fn, (ranks[rank].get(fn) || 0) + weight);
  };
  rankRows.event.forEach((event, row) => {
    if (event === state.event) add(rankRows.rank[row], rankRows.fn[row], rankRows.weight[row]);
  });
  if (threads.length) {
    eachSample(profile, samples, { ...state, thread: -1, rank: -1 }, (row) =>
      add(threads[samples.thread[row]].rank, tree.fn[samples.node[row]], samples.weight[row]),
    );
  }
  return ranks;
}

/**
 * The spread of each key over the ranks. A rank that lacks a key has none of it.
 * @param {Map<number, number>[]} ranks
 */
function spreadsOver(ranks) {
  /** @type {Map<number, Spread & {present: number}>} */
  const spreads = new Map();
  ranks.forEach((weights, rank) =>
    weights.forEach((weight, key) => {
      const spread = spreads.get(key) || {
        min: weight,
        mean: 0,
        max: 0,
        slowest: rank,
        present: 0,
      };
      if (!spread.present++) spreads.set(key, spread);
      spread.mean += weight / ranks.length;
      spread.min = Math.min(spread.min, weight);
      if (weight > spread.max) Object.assign(spread, { max: weight, slowest: rank });
    }),
  );
  for (const spread of spreads.values()) if (spread.present < ranks.length) spread.min = 0;
  return spreads;
}

export class RanksView {
  /** @param {Context['update']} update */
  constructor(update) {
    /** @type {Context|null} */
    this.context = null;
    /** @type {ReturnType<typeof weighRanks>} */
    this.ranks = [];
    this.spreads = spreadsOver([]);
    /** @type {number[]} what the chart shows, by rank */
    this.bars = [];
    this.mean = 0;
    this.scope = h('strong', 'status');
    this.everything = button('Show all functions', () => update({ fn: -1 }), { class: 'plain' });
    this.tiles = h('div', 'tiles');
    this.canvas = h('canvas', { role: 'img', 'aria-label': 'A bar for each rank' });
    this.chart = h('div', 'rank-chart', this.canvas);
    this.table = new Table('Spread over ranks', { style: 'below' });
    this.element = h(
      'div',
      'fill ranks',
      h('div', 'toolbar', this.scope, this.everything),
      this.tiles,
      this.chart,
      this.table.element,
    );
    this.canvas.addEventListener('mousemove', (event) => this.onHover(event));
    this.canvas.addEventListener('mouseleave', hideTooltip);
    this.canvas.addEventListener('click', (event) => {
      const rank = this.rankAt(event);
      if (this.context && this.context.profile.threads.length) {
        update({ rank: rank === this.context.state.rank ? -1 : rank, thread: -1 });
      }
    });
  }

  /** @param {Context} context */
  render(context) {
    const { profile, state, slice } = context;
    if (!this.context || this.context.slice !== slice) {
      this.ranks = weighRanks(context);
      this.spreads = spreadsOver(this.ranks);
    }
    this.context = context;
    const fn = this.spreads.has(state.fn) ? state.fn : -1;
    this.bars = this.ranks.map((weights) =>
      fn < 0 ? [...weights.values()].reduce((a, b) => a + b, 0) : weights.get(fn) || 0,
    );
    const [spread] = spreadsOver(this.bars.map((weight) => new Map([[0, weight]]))).values();
    const slowest = profile.ranks[spread.slowest];
    this.mean = spread.mean;
    this.scope.textContent = fn < 0 ? 'All functions' : `${profile.functions[fn].name}, self`;
    this.everything.hidden = fn < 0;
    fill(this.tiles, [
      tile(
        'Imbalance',
        formatPercent(spread.max - spread.mean, spread.mean),
        'slowest above the mean',
        spread.max > 1.2 * spread.mean,
      ),
      tile(
        'Slowest',
        formatWeight(spread.max, slice.event),
        `rank ${slowest.rank} on ${slowest.host}`,
      ),
      tile(
        'Mean',
        formatWeight(spread.mean, slice.event),
        `${formatCount(this.bars.length)} ranks`,
      ),
      tile(
        'Fastest',
        formatWeight(spread.min, slice.event),
        `rank ${profile.ranks[this.bars.indexOf(spread.min)].rank}`,
      ),
    ]);
    this.showSpreads(context);
    this.draw(context, spread);
  }

  /** @param {Context} context */
  showSpreads(context) {
    const { profile, state, slice } = context;
    const of = (/** @type {number} */ fn) => /** @type {Spread} */ (this.spreads.get(fn));
    const weigh = (/** @type {number} */ weight) => formatWeight(weight, slice.event);
    this.table.show({
      ...functionActions(context),
      rows: searchFunctions(
        context,
        [...this.spreads.keys()].filter((fn) => fn >= 0),
      ),
      sort: [state.sort, '-max'],
      columns: [
        functionColumn(profile),
        numberColumn('Min', (fn) => of(fn).min, weigh, { needs: 640 }),
        numberColumn('Mean', (fn) => of(fn).mean, weigh, { needs: 520 }),
        numberColumn('Max', (fn) => of(fn).max, weigh),
        numberColumn('Slowest rank', (fn) => profile.ranks[of(fn).slowest].rank, String, {
          width: '112px',
          needs: 440,
        }),
        numberColumn(
          'Imbalance',
          (fn) => of(fn).max / of(fn).mean,
          (ratio) => formatPercent(ratio - 1, 1),
          { width: '104px' },
        ),
      ],
    });
  }

  /** Ranks share a bar when there are more of them than pixels. */
  geometry() {
    const width = this.canvas.clientWidth - CHART.left - CHART.right;
    const ranksPerBar = Math.ceil((2 * this.bars.length) / width);
    return { width, ranksPerBar, step: width / Math.ceil(this.bars.length / ranksPerBar) };
  }

  /**
   * @param {Context} context
   * @param {Spread} spread
   */
  draw({ profile, state, slice }, { mean, max, slowest }) {
    const pen = preparePen(this.canvas, this.chart.clientWidth, CHART.height);
    const { width, ranksPerBar, step } = this.geometry();
    const floor = CHART.height - CHART.bottom;
    const y = (/** @type {number} */ weight) => floor - (weight / (max || 1)) * (floor - CHART.top);
    const [line, muted, accent, bar, hot] = ['line', 'muted', 'accent', 'bar', 'user'].map(
      themeValue,
    );
    pen.textAlign = 'right';
    for (let weight = 0; weight <= max; weight += roundStep(Math.max(1, max / 5))) {
      pen.fillStyle = line;
      pen.fillRect(CHART.left, Math.round(y(weight)), width, 1);
      pen.fillStyle = muted;
      pen.fillText(formatWeight(weight, slice.event), CHART.left - 8, y(weight));
    }
    const drawn = step > 4 ? Math.min(step * 0.8, 72) : step;
    for (let first = 0; first < this.bars.length; first += ranksPerBar) {
      const holds = (/** @type {number} */ rank) => rank >= first && rank < first + ranksPerBar;
      const top = y(Math.max(...this.bars.slice(first, first + ranksPerBar)));
      pen.fillStyle = holds(slowest) ? hot : bar;
      if (holds(state.rank)) pen.fillStyle = accent;
      const left = CHART.left + (first / ranksPerBar + 0.5) * step - drawn / 2;
      pen.fillRect(Math.round(left), top, Math.round(left + drawn) - Math.round(left), floor - top);
    }
    pen.fillStyle = muted;
    pen.textAlign = 'center';
    const labelStep = roundStep(Math.max(1, (this.bars.length * 44) / width));
    for (let rank = 0; rank < this.bars.length; rank += labelStep) {
      pen.fillText(
        String(profile.ranks[rank].rank),
        CHART.left + (rank / ranksPerBar + 0.5) * step,
        floor + 13,
      );
    }
    pen.fillStyle = themeValue('text');
    for (let x = 0; x < width - 4; x += 8) pen.fillRect(CHART.left + x, Math.round(y(mean)), 4, 1);
  }

  /**
   * The slowest rank of the bar under the pointer.
   * @param {MouseEvent} event
   */
  rankAt(event) {
    const { width, ranksPerBar, step } = this.geometry();
    const first = Math.floor(clamp(event.offsetX - CHART.left, 0, width - 1) / step) * ranksPerBar;
    const shared = this.bars.slice(first, first + ranksPerBar);
    return first + shared.indexOf(Math.max(...shared));
  }

  /** @param {MouseEvent} event */
  onHover(event) {
    if (!this.context) return;
    const { profile, slice } = this.context;
    const index = this.rankAt(event);
    showTooltip(event, `Rank ${profile.ranks[index].rank}`, profile.ranks[index].host, [
      [slice.event.time ? 'Time' : 'Count', formatWeight(this.bars[index], slice.event)],
      ['Against the mean', formatGrowth(this.bars[index], this.mean)],
    ]);
  }
}
