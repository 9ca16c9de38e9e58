// Activity over time, for each thread. Dragging selects a range, and a thread's name selects it.
import { preparePen, roundStep, themeValue } from 'canvas.js';
import { numberColumn } from 'columns.js';
import { button, clamp, fill, h } from 'dom.js';
import { KIND_NAMES, legendEntry } from 'flame_view.js';
import { formatCount, formatCounted, formatPercent } from 'format.js';
import { eachSample, moduleOf, wholeRun } from 'slice.js';
import { rangeOfSeconds, secondsOfTick } from 'state.js';
import { RUNNING, STATE_NAMES, hasStates } from 'states.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('types.js').Profile} Profile */
/** @typedef {{rows: number[], weight: number, count: number, running: number}} Track */

const TRACK_HEIGHT = 26;
const FEW_TRACKS = 4;
const ALL_THREADS = -1;
const STACKED_KINDS = Object.keys(KIND_NAMES);
// tprof cuts a long wait into pieces of which a run holds twice this many.
const MOST_BARS_OF_WAITS = 200;

/** @returns {Track} */
function emptyTrack() {
  return { rows: [], weight: 0, count: 0, running: 0 };
}

/**
 * @param {Profile} profile
 * @param {number} thread
 */
export function threadLabel(profile, thread) {
  const { name, process, tid, rank } = profile.threads[thread];
  const { command } = profile.processes[process];
  const ranked = profile.ranks.length > 1 && rank >= 0;
  return [name || command, ranked ? `rank ${profile.ranks[rank].rank}` : String(tid)];
}

/** One event's samples by thread, cut into bars that suit a chart of the given width. */
class Activity {
  /**
   * @param {Profile} profile
   * @param {number} event
   * @param {number} width
   */
  constructor(profile, event, width) {
    const { samples } = profile;
    this.profile = profile;
    this.event = event;
    this.width = width;
    /** @type {Map<number, Track>} */
    this.tracks = new Map([[ALL_THREADS, emptyTrack()]]);
    eachSample(profile, samples, wholeRun(event), (row) => {
      this.add(ALL_THREADS, row);
      this.add(samples.thread[row], row);
    });
    this.byState = hasStates(profile.events[event]);
    this.threads = [...this.tracks.keys()].sort((a, b) => {
      const [first, second] = [this.track(a), this.track(b)];
      return second.running - first.running || second.weight - first.weight;
    });
    const busiest = this.track(this.threads[this.threads.length > 1 ? 1 : 0]);
    // A bar of only a few samples would show the sampling rhythm instead of the activity.
    const most = Math.min(width / 4, this.byState ? MOST_BARS_OF_WAITS : Infinity);
    this.ticksPerBar = Math.ceil(profile.ticks / clamp(busiest.count / 8, 40, most));
    this.barCount = Math.ceil(profile.ticks / this.ticksPerBar);
    this.kinds = profile.functions.map((_, fn) =>
      STACKED_KINDS.indexOf(moduleOf(profile, fn).kind),
    );
    this.allPeak = this.peak(ALL_THREADS);
    this.threadPeak = this.threads
      .slice(1)
      .reduce((high, each) => Math.max(high, this.peak(each)), 0);
    if (this.threads.length === 2) this.threads.shift();
  }

  /**
   * @param {number} thread
   * @param {number} row
   */
  add(thread, row) {
    if (!this.tracks.has(thread)) this.tracks.set(thread, emptyTrack());
    const track = this.track(thread);
    const { weight, count, state } = this.profile.samples;
    track.rows.push(row);
    track.weight += weight[row];
    track.count += count[row];
    if (state[row] === RUNNING) track.running += weight[row];
  }

  /** @param {number} thread */
  track(thread) {
    return /** @type {Track} */ (this.tracks.get(thread));
  }

  /**
   * @param {number} thread
   * @param {{from: number, to: number}} range
   */
  weight(thread, { from, to }) {
    const { tick, weight } = this.profile.samples;
    const track = this.track(thread);
    if (!to) return track.weight;
    return track.rows.reduce(
      (sum, row) => sum + (tick[row] >= from && tick[row] < to ? weight[row] : 0),
      0,
    );
  }

  /** @param {number} thread */
  peak(thread) {
    const { tick, weight } = this.profile.samples;
    const bars = new Float64Array(this.barCount);
    let peak = 0;
    for (const row of this.track(thread).rows) {
      peak = Math.max(peak, (bars[Math.floor(tick[row] / this.ticksPerBar)] += weight[row]));
    }
    return peak;
  }

  /** @param {number} thread */
  chart(thread) {
    const { samples, tree, ticks } = this.profile;
    const colours = this.byState ? Object.keys(STATE_NAMES) : STACKED_KINDS;
    const layers = colours.map(() => new Float64Array(this.barCount));
    const sums = new Float64Array(this.barCount);
    for (const row of this.track(thread).rows) {
      const bar = Math.floor(samples.tick[row] / this.ticksPerBar);
      const layer = this.byState ? samples.state[row] : this.kinds[tree.fn[samples.node[row]]];
      layers[layer][bar] += samples.weight[row];
      sums[bar] += samples.weight[row];
    }
    const canvas = h('canvas');
    const height = TRACK_HEIGHT - 5;
    const pen = preparePen(canvas, this.width, height);
    const peak = thread === ALL_THREADS ? this.allPeak : this.threadPeak;
    // A thread is always in some state, so its bars show their shares.
    const fillsBars = this.profile.events[this.event].kind === 'wall';
    const edge = (/** @type {number} */ bar) =>
      Math.round((bar * this.ticksPerBar * this.width) / ticks);
    const tops = new Float64Array(this.barCount).fill(height);
    layers.forEach((layer, kind) => {
      pen.fillStyle = themeValue(colours[kind]);
      layer.forEach((weight, bar) => {
        if (!weight) return;
        const size = (weight * height) / (fillsBars ? sums[bar] : peak);
        pen.fillRect(edge(bar), (tops[bar] -= size), edge(bar + 1) - edge(bar), size);
      });
    });
    return canvas;
  }
}

export class Timeline {
  /**
   * @param {Profile} profile
   * @param {Context['update']} update
   */
  constructor(profile, update) {
    this.profile = profile;
    this.update = update;
    this.seconds = secondsOfTick(profile, profile.ticks);
    /** @type {Activity|null} */
    this.activity = null;
    this.laidOutFor = 0;
    this.axis = h('div', 'axis');
    this.inputs = ['From', 'To'].map((label) =>
      h('input', { type: 'number', min: '0', step: 'any', 'aria-label': `${label}, in seconds` }),
    );
    this.range = h('div', 'range', this.inputs[0], 'to', this.inputs[1], 's');
    /** @type {{from: number, to: number}} */
    this.chosen = { from: 0, to: 0 };
    this.range.addEventListener('change', () => this.takeTyped());
    this.range.addEventListener('focusout', ({ relatedTarget }) => {
      if (!this.inputs.some((input) => input === relatedTarget)) this.showRange(this.chosen, true);
    });
    this.more = button('', () => this.expand(), { class: 'link more', 'aria-expanded': 'false' });
    this.legend = h(
      'div',
      'legend',
      ...Object.entries(STATE_NAMES).map(([state, name]) => legendEntry(state, name)),
    );
    this.window = h('div', 'window');
    this.veil = h('div', 'veil', this.window);
    this.table = new Table('Threads', { rowHeight: TRACK_HEIGHT });
    this.element = h(
      'section',
      { id: 'timeline', 'aria-label': 'Timeline' },
      this.range,
      this.table.element,
      this.more,
      this.legend,
      this.veil,
    );
    this.veil.addEventListener('pointerdown', (event) => this.drag(event));
    this.veil.addEventListener('wheel', ({ deltaY }) => this.table.element.scrollBy(0, deltaY), {
      passive: true,
    });
  }

  /** Half of a new range may not fit the other half of the old one, so that changes nothing. */
  takeTyped() {
    const [start, end] = [Number(this.inputs[0].value), Number(this.inputs[1].value || Infinity)];
    const fits = start < Math.min(end, this.seconds);
    this.range.classList.toggle('invalid', !fits);
    if (!fits) return;
    this.chosen = rangeOfSeconds(this.profile, start, end);
    this.update(this.chosen);
  }

  expand() {
    this.more.setAttribute('aria-expanded', String(this.element.classList.toggle('tall')));
    this.update({});
  }

  /** @param {number} tracks with the one for all threads */
  showMore(tracks) {
    const tall = this.element.classList.contains('tall');
    this.more.hidden = tracks <= FEW_TRACKS;
    this.more.textContent = tall
      ? `Show fewer of the ${formatCount(tracks - 1)} threads`
      : `${formatCounted(tracks - FEW_TRACKS, 'more thread')}`;
  }

  /** @param {Context} context */
  render({ profile, state, update }) {
    if (!this.activity) this.table.show(this.content(state, []));
    else if (this.laidOutFor !== innerWidth) this.table.show(this.table.content);
    this.laidOutFor = innerWidth;
    const { left, width } = this.axis.getBoundingClientRect();
    const last = this.activity;
    const activity =
      last && last.profile === profile && last.event === state.event && last.width === width
        ? last
        : new Activity(profile, state.event, width);
    this.activity = activity;
    this.legend.hidden = !activity.byState;
    const rows = activity.threads.filter((thread) => {
      const { rank, process } = profile.threads[thread] || state;
      return [-1, rank].includes(state.rank) && [-1, process].includes(state.process);
    });
    this.showMore(rows.length);
    this.table.show({
      ...this.content(state, rows),
      onOpen: (thread) => update({ thread: thread === state.thread ? ALL_THREADS : thread }),
    });
    this.veil.style.left = `${left - this.element.getBoundingClientRect().left}px`;
    this.veil.style.width = `${width}px`;
    this.drawAxis(width);
    const { from, to } = state;
    // What is being typed stays, unless the range was changed in some other way.
    const changed = !last || from !== this.chosen.from || to !== this.chosen.to;
    this.chosen = { from, to };
    this.showRange(state, changed);
  }

  /**
   * @param {import('types.js').State} state
   * @param {number[]} rows
   * @returns {import('table.js').Content}
   */
  content(state, rows) {
    const activity = /** @type {Activity} */ (this.activity);
    const whole = rows.length ? activity.weight(ALL_THREADS, state) : 0;
    const label = (/** @type {number} */ thread) => {
      const [name, id] = thread < 0 ? ['All threads', ''] : threadLabel(this.profile, thread);
      const { threads, processes } = this.profile;
      const words = thread < 0 ? '' : processes[threads[thread].process].telling;
      return h(
        'span',
        { class: 'name', title: [name, id, words].join(' ').trim() },
        h('span', 'text', name),
        h('span', 'faint', id),
      );
    };
    return {
      rows,
      selected: state.thread < 0 ? undefined : state.thread,
      columns: [
        { id: 'thread', title: '', width: 'var(--track-label)', cell: label },
        {
          id: 'activity',
          title: this.axis,
          width: 'minmax(0, 1fr)',
          cell: (row) => activity.chart(row),
        },
        numberColumn(
          state.to ? 'of range' : 'of run',
          (row) => activity.weight(row, state),
          (weight) => h('span', 'muted', formatPercent(weight, whole)),
          { id: 'share', key: undefined, width: '72px', needs: 600 },
        ),
      ],
    };
  }

  /** @param {number} width */
  drawAxis(width) {
    const step = roundStep((this.seconds * 80) / width);
    const marks = [];
    for (let i = 0; (i * step * width) / this.seconds < width - 36; i++) {
      const mark = h('span', {}, `${Number((i * step).toPrecision(12))} s`);
      mark.style.left = `${(100 * i * step) / this.seconds}%`;
      marks.push(mark);
    }
    fill(this.axis, marks);
  }

  /**
   * @param {{from: number, to: number}} range
   * @param {boolean} asNumbers false while they are being typed
   */
  showRange({ from, to }, asNumbers) {
    const { ticks } = this.profile;
    this.window.hidden = !to;
    this.window.style.left = `${(100 * from) / ticks}%`;
    this.window.style.width = `${(100 * (to - from)) / ticks}%`;
    if (!asNumbers) return;
    this.range.classList.remove('invalid');
    this.inputs[0].value = String(secondsOfTick(this.profile, from));
    this.inputs[1].value = String(secondsOfTick(this.profile, to || ticks));
  }

  /** @param {PointerEvent} start */
  drag(start) {
    if (start.button) return;
    const { left, width } = this.veil.getBoundingClientRect();
    const rangeTo = (/** @type {PointerEvent} */ { clientX }) => {
      const end = Math.abs(clientX - start.clientX) < 3 ? start.clientX : clientX;
      const [a, b] = [start.clientX, end].map((x) => ((x - left) / width) * this.seconds);
      return rangeOfSeconds(this.profile, Math.min(a, b), Math.max(a, b));
    };
    const finish = (/** @type {Partial<import('types.js').State>} */ change) => {
      this.veil.onpointermove = this.veil.onpointerup = this.veil.onpointercancel = null;
      this.update(change);
    };
    for (const input of this.inputs) input.blur();
    this.veil.setPointerCapture(start.pointerId);
    this.veil.onpointermove = (event) => this.showRange(rangeTo(event), true);
    this.veil.onpointerup = (event) => finish(rangeTo(event));
    this.veil.onpointercancel = () => finish({});
  }
}
