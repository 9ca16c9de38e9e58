// The flame graph of the selected samples, coloured by kind of module or by running and waiting.
import { themeValue } from 'canvas.js';
import { Choice, button, fill, h } from 'dom.js';
import { FlameGraph } from 'flame_graph.js';
import { FlameTree } from 'flame_tree.js';
import { amountTitle, formatCount, formatCounted, formatPercent, formatWeight } from 'format.js';
import { nameMatcher } from 'names.js';
import { moduleOf, sampledKeys } from 'slice.js';
import { hasStates } from 'states.js';

/** @typedef {import('types.js').Context} Context */

export const KIND_NAMES = {
  user: 'Program',
  shared: 'Libraries',
  generated: 'Generated code',
  interpreted: 'Python',
  kernel: 'Kernel',
  kmod: 'Kernel modules',
  unknown: 'Unknown',
};

/**
 * The kind's colour, varied a little by function so that neighbours stand apart.
 * @param {import('types.js').Profile} profile
 * @param {string} [only] one colour for all kinds
 * @returns {(box: {fn: number}) => string}
 */
function kindColours(profile, only) {
  const shades = new Map(
    [...Object.keys(KIND_NAMES), 'none'].map((kind) => [
      kind,
      themeValue(`flame-${only || kind}`).split(' ').map(parseFloat),
    ]),
  );
  return ({ fn }) => {
    const [hue, saturation, lightness] = shades.get(moduleOf(profile, fn).kind) || [];
    const noise = Math.imul(fn + 1, 0x9e3779b1) >>> 0;
    const [turn, lift] = [(noise >>> 24) / 255 - 0.5, ((noise >>> 16) & 255) / 255 - 0.5];
    return `hsl(${hue + 10 * turn} ${saturation}% ${lightness + 7 * lift}%)`;
  };
}

/** @param {Context} context */
function describeSearch({ state, slice }) {
  const matches = nameMatcher(state.search, state.fullNames);
  const found = sampledKeys(slice.functions).filter((fn) => matches(slice.profile.functions[fn]));
  const { total } = slice.tallyFunctions(1, (info) => (matches(info) ? 0 : -1));
  return (
    `${formatCounted(found.length, 'function')} found, in ` +
    `${formatPercent(total[0], slice.weight)} of the samples`
  );
}

/**
 * @param {string} style
 * @param {string} label
 */
export function legendEntry(style, label) {
  return h('span', {}, h('i', `dot ${style}`), label);
}

/** The controls that both flame graphs have. */
export class FlameControls {
  /** @param {Context['update']} update */
  constructor(update) {
    this.direction = new Choice('Direction', ['Top-down', 'Inverted'], (index) =>
      update({ inverted: index === 1, zoom: [] }),
    );
    this.reset = button('Reset zoom', () => update({ zoom: [] }), { class: 'plain' });
    this.status = h('span', { class: 'status', role: 'status' });
    this.legend = h('div', 'legend');
    this.element = h(
      'div',
      'toolbar',
      this.direction.element,
      this.reset,
      this.status,
      this.legend,
    );
  }

  /**
   * @param {Context} context
   * @param {string} status what to say when nothing is searched for
   * @param {string[][]} legend a class and a label for each colour
   */
  show(context, status, legend) {
    const { state } = context;
    this.direction.show(Number(state.inverted));
    this.reset.disabled = state.zoom.length === 0;
    this.status.textContent = state.search ? describeSearch(context) : status;
    fill(
      this.legend,
      legend.map(([style, label]) => legendEntry(style, label)),
    );
  }
}

export class FlameView {
  /** @param {Context['update']} update */
  constructor(update) {
    /** @type {FlameTree|null} */
    this.tree = null;
    this.controls = new FlameControls(update);
    this.graph = new FlameGraph('Flame graph');
    this.element = h('div', 'fill', this.controls.element, this.graph.element);
  }

  /** @param {Context} context */
  render(context) {
    const { profile, state, slice } = context;
    if (!this.tree || this.tree.slice !== slice || this.tree.inverted !== state.inverted) {
      this.tree = new FlameTree(slice, null, state.inverted);
    }
    const kinds = new Set(
      sampledKeys(slice.functions).map((fn) => String(moduleOf(profile, fn).kind)),
    );
    const hint = profile.hasStacks ? '' : 'No call stacks were recorded: use tcollect -g.';
    const waits = hasStates(slice.event);
    this.controls.show(
      context,
      slice.count ? hint : 'No samples.',
      waits
        ? Object.entries({ running: 'Running', waiting: 'Waiting' })
        : Object.entries(KIND_NAMES).filter(([kind]) => kinds.has(kind)),
    );
    this.graph.show({
      context,
      tree: this.tree,
      colour: kindColours(profile, waits ? 'running' : ''),
      waitingColour: waits ? kindColours(profile, 'waiting') : undefined,
      describe: ({ weight, count, waiting }) => [
        ['Share', formatPercent(weight, slice.weight)],
        [amountTitle(slice.event), formatWeight(weight, slice.event)],
        waits ? ['Waiting', formatPercent(waiting, weight)] : ['Samples', formatCount(count)],
      ],
    });
  }
}
