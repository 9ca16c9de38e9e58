// The selected function's source beside the assembly of one of its copies. Choosing a row on one
// side marks its counterparts on the other.
import { AssemblyPane } from 'assembly_pane.js';
import { nameCell } from 'columns.js';
import { loadCode } from 'decode.js';
import { fill, h } from 'dom.js';
import { formatPercent } from 'format.js';
import { indexOfLargest } from 'heat.js';
import { findOwnCode } from 'overview.js';
import { holderOfNode, moduleOf, sampledKeys } from 'slice.js';
import { SourcePane, placeOf, sourceRows } from 'source_pane.js';

/** @typedef {import('types.js').Context} Context */

const ONLY_IN_BASE =
  'Only the base has samples in this function, and the page holds the code of the new run.';

/**
 * @param {Context} context
 * @param {number} fn
 */
function sourceHeading({ profile, slice }, fn) {
  const { name, full, path } = profile.functions[fn];
  const module = moduleOf(profile, fn);
  const [self, total] = [slice.functions.self, slice.functions.total].map((weights) =>
    formatPercent(weights[fn], slice.weight),
  );
  const place = [module.name, profile.paths[path]].filter(Boolean).join(' · ');
  return [
    h('strong', {}, nameCell(name, module.kind, '', full)),
    h('span', { class: 'status', title: place }, place),
    h('span', 'legend', `${self} self · ${total} total`),
  ];
}

/**
 * The user's hottest function with its library calls; without any, the hottest of all. One with
 * source text is worth ten without.
 * @param {import('slice.js').Slice} slice
 * @param {import('types.js').Code} code
 */
function defaultFunction(slice, { excerpts }) {
  const readable = new Set(excerpts.filter(({ lines }) => lines.length).map(({ fn }) => fn));
  const own = new Map(findOwnCode(slice).map(({ fn, weight }) => [fn, weight]));
  const weights = slice.functions.self.map((self, fn) => (own.size ? own.get(fn) || 0 : self));
  return indexOfLargest(weights.map((weight, fn) => weight * (readable.has(fn) ? 10 : 1)));
}

/**
 * The functions whose machine code holds a sampled copy of `fn`, hottest first. It may be one.
 * @param {Context} context
 * @param {number} fn
 */
function copiesOf({ profile, recorded, slice }, fn) {
  const tally = slice.tally(profile.functions.length, (node) =>
    profile.tree.fn[node] === fn ? holderOfNode(profile, node) : -1,
  );
  const holders = new Set(sampledKeys(tally));
  // The filters may leave a copy without samples.
  const { tree, samples } = recorded;
  const end = samples.node.reduce((a, b) => Math.max(a, b), 0);
  for (let node = 1; node <= end; node++) {
    if (tree.fn[node] === fn) holders.add(holderOfNode(recorded, node));
  }
  return Array.from(holders, (holder) => ({ holder, weight: tally.total[holder] })).sort(
    (a, b) => b.weight - a.weight,
  );
}

export class SourceView {
  /** @param {Context['update']} update */
  constructor(update) {
    /** @type {import('types.js').Code|null} */
    this.code = null;
    /** @type {Promise<void>|null} */
    this.loading = null;
    this.shown = '';
    this.place = '';
    this.title = h('div', 'toolbar single');
    this.source = new SourcePane();
    this.assembly = new AssemblyPane(update);
    this.panes = h('div', 'panes', this.source.element, this.assembly.element);
    this.element = h('div', { class: 'fill', 'aria-busy': 'true' }, this.title, this.panes);
  }

  /**
   * The code is unpacked only when it is first looked at.
   * @param {Context['update']} update
   */
  async load(update) {
    try {
      this.code = await loadCode();
      update({});
    } catch (error) {
      this.panes.hidden = true;
      fill(this.title, [`The code cannot be shown. The file may be cut short. (${error})`]);
    }
    this.element.removeAttribute('aria-busy');
  }

  /** @param {Context} context */
  render(context) {
    const { profile, state, slice, update } = context;
    const { code } = this;
    if (!code) {
      this.loading = this.loading || this.load(update);
      return;
    }
    const chosen = state.fn >= 0 && !profile.functions[state.fn].lumped;
    this.panes.hidden = !chosen && !slice.count;
    if (this.panes.hidden) {
      fill(this.title, [h('span', 'muted', 'No samples.')]);
      return;
    }
    const fn = chosen ? state.fn : defaultFunction(slice, code);
    const copies = copiesOf(context, fn);
    // A loop may be in a copy whose samples were all charged to other functions.
    const loop = profile.loops[state.loop];
    if (loop && !copies.some((each) => each.holder === loop.holder)) {
      copies.push({ holder: loop.holder, weight: 0 });
    }
    const wanted = loop ? loop.holder : state.holder;
    const { holder } = copies.find((each) => each.holder === wanted) || copies[0] || { holder: fn };
    const fresh = this.shown !== [fn, holder].join() || (loop && loop !== this.assembly.loop);
    const rows = sourceRows(slice, code, fn);
    // The fragment keeps only the line's number, which several of the function's files may have.
    if (fresh || !this.place.endsWith(`:${state.line}`)) {
      const candidates = rows.filter(({ kind, line }) => kind !== 'heading' && line === state.line);
      const row = candidates.find(({ path }) => loop && path === loop.path) || candidates[0];
      this.place = row ? placeOf(row.path, row.line) : '';
    }
    this.shown = [fn, holder].join();
    const choose = (/** @type {string} */ place) => {
      this.place = place;
      update({ fn, holder, loop: -1, line: place ? Number(place.split(':')[1]) : -1 });
    };
    const absence = profile.comparison && !copies.length ? ONLY_IN_BASE : '';
    const subject = { context, code, fn, holder, place: this.place, fresh, absence, choose };
    fill(this.title, sourceHeading(context, fn));
    this.source.show(subject, rows);
    this.assembly.show(subject, copies);
  }
}
