// Starts the page, holds its state, and draws everything again whenever that changes.
import { hideTooltip } from 'canvas.js';
import { CompareView } from 'compare_view.js';
import { loadProfile } from 'decode.js';
import { byId, fill } from 'dom.js';
import { FlameView } from 'flame_view.js';
import { formatCount } from 'format.js';
import { Frame, prefersDark } from 'frame.js';
import { Inspector } from 'inspector.js';
import { ListView, functionList, loopList, moduleList } from 'list_views.js';
import { RanksView } from 'ranks_view.js';
import { focusView, handleShortcut } from 'shortcuts.js';
import { Slice, wholeRun } from 'slice.js';
import { SourceView } from 'source_view.js';
import { formatState, parseState } from 'state.js';
import { SummaryView } from 'summary_view.js';
import { Timeline } from 'timeline.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('types.js').Profile} Profile */
/** @typedef {import('types.js').View} View */
/** @typedef {{id: string, label: string, view: View, inspects?: boolean}} Tab */

// Changes that the browser's Back button undoes.
const HISTORY_STEPS = ['view', 'zoom', 'to'];

/**
 * @param {Profile} profile
 * @param {Context['update']} update
 */
function makeTabs(profile, update) {
  const searched = formatCount(profile.loopFunctions);
  const loopsNote = profile.loopFunctions
    ? `In the ${searched} hottest functions. tprof --view loops covers all.`
    : '';
  /** @type {Tab[]} */
  const tabs = [
    { id: 'summary', label: 'Summary', view: new SummaryView(profile) },
    { id: 'flame', label: 'Flame graph', view: new FlameView(update), inspects: true },
    {
      id: 'functions',
      label: 'Functions',
      view: new ListView('Functions', functionList),
      inspects: true,
    },
    { id: 'modules', label: 'Modules', view: new ListView('Modules', moduleList) },
    { id: 'loops', label: 'Loops', view: new ListView('Loops', loopList, loopsNote) },
    { id: 'source', label: 'Source', view: new SourceView() },
  ];
  if (profile.ranks.length > 1)
    tabs.push({ id: 'ranks', label: 'Ranks', view: new RanksView(update) });
  if (profile.comparison) {
    tabs.push({
      id: 'compare',
      label: 'Compare',
      view: new CompareView(update, profile.comparison),
    });
  }
  return tabs;
}

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.update = this.update.bind(this);
    this.tabs = makeTabs(profile, this.update);
    this.views = this.tabs.map(({ id }) => id);
    this.state = parseState(profile, location.hash, this.views);
    /** @type {{key: string, slice: Slice}|null} */
    this.cached = null;
    this.frame = new Frame(profile, this.tabs, this.update);
    this.inspector = new Inspector(this.update);
    byId('view').after(this.inspector.element);
    this.timeline = profile.tick ? new Timeline(profile, this.update) : null;
    if (this.timeline) byId('navigation').before(this.timeline.element);

    addEventListener('hashchange', () => {
      this.state = parseState(profile, location.hash, this.views);
      this.render();
    });
    addEventListener('resize', () => this.render());
    addEventListener('keydown', (event) => handleShortcut(event, this.context(), this.views));
    prefersDark.addEventListener('change', () => this.render());
  }

  /** A comparison is always of whole runs. */
  get filtered() {
    return this.state.view !== 'compare';
  }

  /** @returns {Context} */
  context() {
    const { profile, state, update } = this;
    const filter = this.filtered ? state : wholeRun(state.event);
    const key = [filter.event, filter.from, filter.to, filter.thread, filter.rank].join();
    if (!this.cached || this.cached.key !== key) {
      this.cached = { key, slice: new Slice(profile, profile.samples, filter) };
    }
    return { profile, state, update, slice: this.cached.slice };
  }

  /** @param {Partial<Context['state']>} change */
  update(change) {
    const line = change.fn === undefined || change.fn === this.state.fn ? this.state.line : -1;
    const before = formatState(this.profile, this.state);
    this.state = { ...this.state, line, ...change };
    this.render();
    const fragment = formatState(this.profile, this.state);
    if (fragment === before) return;
    const step = HISTORY_STEPS.some((field) => field in change);
    history[step ? 'pushState' : 'replaceState'](null, '', fragment);
  }

  render() {
    const context = this.context();
    const { view, inspects } = this.tabs[this.views.indexOf(this.state.view)];
    const hadFocus = byId('workspace').contains(document.activeElement);
    hideTooltip();
    this.frame.render(context, this.filtered);
    this.inspector.element.hidden = !inspects || this.state.fn < 0;
    if (byId('view').firstChild !== view.element) fill(byId('view'), [view.element]);
    if (this.timeline) this.timeline.element.hidden = !this.filtered;
    if (this.timeline && this.filtered) this.timeline.render(context);
    if (!this.inspector.element.hidden) this.inspector.render(context);
    view.render(context);
    if (hadFocus && document.activeElement === document.body) focusView();
  }
}

loadProfile()
  .then((profile) => {
    document.body.dataset.state = 'ready';
    new Page(profile).render();
  })
  .catch((error) => {
    document.body.dataset.state = 'failed';
    byId('notice').textContent =
      'This report cannot be shown. The file may be cut short, or the ' +
      `browser may be too old. (${error.message})`;
  });
