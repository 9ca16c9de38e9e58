// The selected function's source beside its assembly. Choosing a row on one side marks its
// counterparts on the other.
import { AssemblyPane } from 'assembly_pane.js';
import { loadCode } from 'decode.js';
import { fill, h } from 'dom.js';
import { formatPercent } from 'format.js';
import { indexOfLargest } from 'heat.js';
import { moduleOf } from 'slice.js';
import { SourcePane, placeOf, sourceRows } from 'source_pane.js';

/** @typedef {import('types.js').Context} Context */

/**
 * @param {Context} context
 * @param {number} fn
 */
function sourceHeading({ profile, slice }, fn) {
  const { name, path } = profile.functions[fn];
  const module = moduleOf(profile, fn);
  const [self, total] = [slice.functions.self, slice.functions.total].map((weights) =>
    formatPercent(weights[fn], slice.weight),
  );
  return [
    h(
      'span',
      'name',
      h('i', `dot ${module.kind}`),
      h('strong', { class: 'text', title: name }, name),
    ),
    h('span', 'status', [module.name, profile.paths[path]].filter(Boolean).join(' · ')),
    h('span', 'legend', `${self} self · ${total} total`),
  ];
}

/**
 * The hottest function, though one with source text is worth ten without.
 * @param {import('slice.js').Slice} slice
 * @param {import('types.js').Code} code
 */
function defaultFunction(slice, { excerpts }) {
  const readable = new Set(excerpts.filter(({ lines }) => lines.length).map(({ fn }) => fn));
  return indexOfLargest(slice.functions.self.map((self, fn) => self * (readable.has(fn) ? 10 : 1)));
}

export class SourceView {
  constructor() {
    /** @type {import('types.js').Code|null} */
    this.code = null;
    /** @type {Promise<void>|null} */
    this.loading = null;
    this.fn = -1;
    this.place = '';
    this.title = h('div', 'toolbar');
    this.source = new SourcePane();
    this.assembly = new AssemblyPane();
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
    this.panes.hidden = state.fn < 0 && !slice.count;
    if (this.panes.hidden) {
      fill(this.title, [h('span', 'muted', 'No samples.')]);
      return;
    }
    const fn = state.fn < 0 ? defaultFunction(slice, code) : state.fn;
    const fresh = fn !== this.fn;
    const rows = sourceRows(profile, code, fn);
    // The fragment keeps only the line's number, which several of the function's files may have.
    if (fresh || !this.place.endsWith(`:${state.line}`)) {
      const row = rows.find(({ line }) => line === state.line);
      this.place = row ? placeOf(row.path, row.line) : '';
    }
    this.fn = fn;
    const choose = (/** @type {string} */ place) => {
      this.place = place;
      update({ fn, line: place ? Number(place.split(':')[1]) : -1 });
    };
    const subject = { slice, code, fn, place: this.place, fresh, choose };
    fill(this.title, sourceHeading(context, fn));
    this.source.show(subject, rows);
    this.assembly.show(subject);
  }
}
