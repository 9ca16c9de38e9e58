// A bar for each rank, thread or run, with the mean as a dashed line.
import { hideTooltip, preparePen, roundStep, showTooltip, themeValue } from 'canvas.js';
import { clamp, h } from 'dom.js';
import { amountTitle, formatGrowth, formatWeight } from 'format.js';

/**
 * @typedef {object} Bars
 * @property {import('types.js').Context} context
 * @property {import('spreads.js').Lane[]} lanes
 * @property {number[]} weights
 * @property {number[]} waits drawn in grey above them
 * @property {import('spreads.js').Spread} spread of the weights
 * @property {(weight: number) => string} [format] where they are not the event's
 */

const CHART = { height: 176, left: 64, right: 8, top: 10, bottom: 24 };
const FLOOR = CHART.height - CHART.bottom;

export class LaneChart {
  /**
   * @param {string} label
   * @param {(lane: import('spreads.js').Lane) => void} choose
   */
  constructor(label, choose) {
    /** @type {Bars|null} */
    this.bars = null;
    this.canvas = h('canvas', { role: 'img', 'aria-label': label });
    this.element = h('div', 'lane-chart', this.canvas);
    this.canvas.addEventListener('mousemove', (event) => this.onHover(event));
    this.canvas.addEventListener('mouseleave', hideTooltip);
    this.canvas.addEventListener('click', (event) => {
      if (this.bars) choose(this.bars.lanes[this.laneAt(this.bars, event)]);
    });
  }

  /**
   * Lanes share a bar when there are more of them than pixels.
   * @param {Bars} bars
   */
  geometry({ lanes }) {
    const width = this.canvas.clientWidth - CHART.left - CHART.right;
    const lanesPerBar = Math.ceil((2 * lanes.length) / Math.max(width, 2));
    return { width, lanesPerBar, step: width / Math.ceil(lanes.length / lanesPerBar) };
  }

  /** @param {Bars} bars */
  show(bars) {
    this.bars = bars;
    const { context, lanes, weights, waits, spread } = bars;
    const { format = (weight) => formatWeight(weight, context.slice.event) } = bars;
    const pen = preparePen(this.canvas, this.element.clientWidth, CHART.height);
    const { width, lanesPerBar, step } = this.geometry(bars);
    const wholes = weights.map((weight, lane) => weight + waits[lane]);
    const max = wholes.reduce((a, b) => Math.max(a, b), 0);
    const y = (/** @type {number} */ weight) => FLOOR - (weight / (max || 1)) * (FLOOR - CHART.top);
    const [line, muted, accent, bar, hot, grey] = 'line muted accent bar user unknown'
      .split(' ')
      .map(themeValue);
    pen.textAlign = 'right';
    for (let weight = 0; weight <= max; weight += roundStep(Math.max(1, max / 5))) {
      pen.fillStyle = line;
      pen.fillRect(CHART.left, Math.round(y(weight)), width, 1);
      pen.fillStyle = muted;
      pen.fillText(format(weight), CHART.left - 8, y(weight));
    }
    const drawn = step > 4 ? Math.min(step * 0.8, 72) : step;
    const chosen = lanes.findIndex((lane) => lane.isChosen(context.state));
    for (let first = 0; first < lanes.length; first += lanesPerBar) {
      const holds = (/** @type {number} */ lane) => lane >= first && lane < first + lanesPerBar;
      const left = CHART.left + (first / lanesPerBar + 0.5) * step - drawn / 2;
      const [start, end] = [left, left + drawn].map(Math.round);
      const colour = (holds(chosen) && accent) || (holds(spread.slowest) ? hot : bar);
      [wholes, weights].forEach((layer, front) => {
        const top = y(Math.max(...layer.slice(first, first + lanesPerBar)));
        pen.fillStyle = front ? colour : grey;
        pen.fillRect(start, top, end - start, FLOOR - top);
      });
    }
    pen.fillStyle = muted;
    pen.textAlign = 'center';
    const labelWidth = 16 + 7 * lanes[lanes.length - 1].number.length;
    const labelStep = roundStep(Math.max(1, (lanes.length * labelWidth) / Math.max(width, 1)));
    for (let lane = 0; lane < lanes.length; lane += labelStep) {
      pen.fillText(lanes[lane].number, CHART.left + (lane / lanesPerBar + 0.5) * step, FLOOR + 13);
    }
    pen.fillStyle = themeValue('text');
    for (let x = 0; x < width - 4; x += 8) {
      pen.fillRect(CHART.left + x, Math.round(y(spread.mean)), 4, 1);
    }
  }

  /**
   * The slowest lane of the bar under the pointer.
   * @param {Bars} bars
   * @param {MouseEvent} event
   */
  laneAt(bars, event) {
    const { width, lanesPerBar, step } = this.geometry(bars);
    const first = Math.floor(clamp(event.offsetX - CHART.left, 0, width - 1) / step) * lanesPerBar;
    const shared = bars.weights.slice(first, first + lanesPerBar);
    return first + shared.indexOf(Math.max(...shared));
  }

  /** @param {MouseEvent} pointer */
  onHover(pointer) {
    if (!this.bars) return;
    const { context, lanes, weights, waits, spread, format } = this.bars;
    const { event } = context.slice;
    const lane = this.laneAt(this.bars, pointer);
    showTooltip(pointer, lanes[lane].name, lanes[lane].place, [
      [amountTitle(event), format ? format(weights[lane]) : formatWeight(weights[lane], event)],
      ['Against the mean', formatGrowth(weights[lane], spread.mean)],
      ...(waits[lane] ? [['In MPI or OpenMP', formatWeight(waits[lane], event)]] : []),
    ]);
  }
}
