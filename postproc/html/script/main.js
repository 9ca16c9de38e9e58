// Starts the page, holds its state, and draws everything again whenever that changes.
import { hideTooltip } from 'canvas.js';
import { watchClicks } from 'clicks.js';
import { CompareView } from 'compare_view.js';
import { loadProfile } from 'decode.js';
import { byId, fill } from 'dom.js';
import { FlameView } from 'flame_view.js';
import { formatCount } from 'format.js';
import { Frame, prefersDark } from 'frame.js';
import { Inspector } from 'inspector.js';
import { ListView, functionList, loopList, moduleList } from 'list_views.js';
import { chooseNames } from 'names.js';
import { hasManyProcesses, processList } from 'processes.js';
import { RunsView } from 'runs_view.js';
import { reshape } from 'shape.js';
import { focusView, handleShortcut } from 'shortcuts.js';
import { Slice, wholeRun } from 'slice.js';
import { SourceView } from 'source_view.js';
import { SpreadView } from 'spread_view.js';
import { formatState, parseState } from 'state.js';
import { SummaryView } from 'summary_view.js';
import { Timeline } from 'timeline.js';
import { Trail, restoreScrolls, saveScrolls } from 'trail.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('types.js').Profile} Profile */
/** @typedef {import('types.js').View} View */

const VIEWS_WITH_PANEL = ['flame', 'functions'];

/**
 * Whether some process has several threads with samples.
 * @param {Profile} profile
 */
function hasTeams({ samples, threads }) {
  const sampled = threads.length ? [...new Set(samples.thread)] : [];
  return new Set(sampled.map((thread) => threads[thread].process)).size < sampled.length;
}

/**
 * @param {Profile} profile
 * @param {Context['update']} update
 */
function makeTabs(profile, update) {
  const searched = formatCount(profile.loopFunctions);
  const loopsNote = profile.loopFunctions
    ? `In the ${searched} hottest functions. tprof --view loops covers all.`
    : '';
  const { comparison } = profile;
  const sumsNote =
    comparison && comparison.runs > 1
      ? `The ${comparison.runs} new runs are added up here. Compare shows their means.`
      : '';
  /** @type {[string, string, View|false|undefined][]} */
  const tabs = [
    ['summary', 'Summary', new SummaryView(profile)],
    ['flame', 'Flame graph', new FlameView(update)],
    ['functions', 'Functions', new ListView('Functions', functionList, sumsNote)],
    ['modules', 'Modules', new ListView('Modules', moduleList, sumsNote)],
    ['loops', 'Loops', new ListView('Loops', loopList, `${loopsNote} ${sumsNote}`.trim())],
    ['source', 'Source', new SourceView(update)],
    ['ranks', 'Ranks', profile.ranks.length > 1 && new SpreadView('rank', update)],
    ['processes', 'Processes', hasManyProcesses(profile) && new ListView('Processes', processList)],
    ['threads', 'Threads', hasTeams(profile) && new SpreadView('thread', update)],
    ['runs', 'Runs', profile.runs.length > 1 && !comparison && new RunsView(update)],
    ['compare', 'Compare', comparison && new CompareView(profile, comparison, update)],
  ];
  return tabs.flatMap(([id, label, view]) => (view ? [{ id, label, view }] : []));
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
    this.shaped = { key: '', profile };
    /** @type {Map<Node|null, import('trail.js').Scrolls>} by the element of a view that was left */
    this.scrolls = new Map();
    this.frame = new Frame(profile, this.tabs, this.update);
    this.inspector = new Inspector(this.update);
    byId('view').after(this.inspector.element);
    this.timeline = profile.tick ? new Timeline(profile, this.update) : null;
    if (this.timeline) byId('navigation').before(this.timeline.element);

    watchClicks();
    this.trail = new Trail(() => {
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
    const { profile: recorded, state, update } = this;
    const shape = JSON.stringify([state.under, state.ownCode, state.folds]);
    if (this.filtered && this.shaped.key !== shape) {
      this.shaped = { key: shape, profile: reshape(recorded, state) };
    }
    const profile = this.filtered ? this.shaped.profile : recorded;
    const filter = this.filtered ? state : wholeRun(state.event);
    const { event, from, to, thread, process, rank } = filter;
    const key = [event, from, to, thread, process, rank].join();
    if (!this.cached || this.cached.key !== key || this.cached.slice.profile !== profile) {
      this.cached = { key, slice: new Slice(profile, profile.samples, filter) };
    }
    return { profile, recorded, state, update, slice: this.cached.slice };
  }

  /** @param {Partial<Context['state']>} change */
  update(change) {
    const before = this.state;
    const { fn = before.fn, view = before.view } = change;
    // Each of these belongs to one function or to one view.
    const place = fn === before.fn ? {} : { line: -1, holder: -1, loop: -1 };
    const module = view === before.view ? before.module : -1;
    this.state = { ...before, ...place, module, ...change };
    const [was, fragment] = [before, this.state].map((state) => formatState(this.profile, state));
    if (fragment !== was) this.trail.record(before, this.state, fragment);
    this.render();
  }

  /** @param {View} view */
  attach({ element }) {
    if (byId('view').firstChild === element) return;
    fill(byId('view'), [element]);
    restoreScrolls(this.scrolls.get(element));
  }

  render() {
    const { fn, view: id, fullNames } = this.state;
    chooseNames(this.profile, fullNames);
    const context = this.context();
    const { view } = this.tabs[this.views.indexOf(id)];
    const hadFocus = byId('workspace').contains(document.activeElement);
    this.scrolls.set(byId('view').firstChild, saveScrolls());
    hideTooltip();
    this.frame.render(context, this.filtered);
    this.inspector.element.hidden =
      !VIEWS_WITH_PANEL.includes(id) || fn < 0 || this.profile.functions[fn].lumped;
    if (this.timeline) this.timeline.element.hidden = !this.filtered;
    if (this.timeline && this.filtered) this.timeline.render(context);
    this.attach(view);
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
