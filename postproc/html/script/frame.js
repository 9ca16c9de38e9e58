// What surrounds the views: the title, the switches, the tabs, the filters and the search.
import { Choice, button, byId, fill, h } from 'dom.js';
import { searchProblem } from 'names.js';
import { hasManyProcesses } from 'processes.js';
import { withFold } from 'shape.js';
import { secondsOfTick } from 'state.js';
import { threadLabel } from 'timeline.js';

/** @typedef {import('types.js').Context} Context */

const MOST_EVENT_BUTTONS = 4;
/** @type {Record<string, string>} the facts that go under the title, and what introduces each */
const SUBTITLE = { Started: '', Host: '', Architecture: '', Base: 'against ', Filters: '' };

export const prefersDark = matchMedia('(prefers-color-scheme: dark)');

/** @param {Context} context */
function filterChips({ profile, state, update }) {
  /** @type {(label: string, change: Partial<Context['state']>) => HTMLElement} */
  const chip = (label, change) =>
    button(h('span', {}, label), () => update(change), { class: 'chip', title: `Remove ${label}` });
  const { functions, modules, processes } = profile;
  const [from, to] = [state.from, state.to].map((tick) => secondsOfTick(profile, tick));
  const process = processes[state.process];
  return [
    state.to > 0 && chip(`${from} – ${to} s`, { from: 0, to: 0 }),
    state.rank >= 0 && chip(`rank ${profile.ranks[state.rank].rank}`, { rank: -1 }),
    process && chip(`process ${process.command} ${process.pid}`, { process: -1 }),
    state.thread >= 0 && chip(threadLabel(profile, state.thread).join(' '), { thread: -1 }),
    state.under >= 0 && chip(`under ${functions[state.under].name}`, { under: -1, zoom: [] }),
    ...state.folds.map((fold) => {
      const name = fold.text || (fold.by === 'module' ? modules : functions)[fold.index].name;
      return chip(`fold ${name}`, { folds: state.folds.filter((each) => each !== fold), zoom: [] });
    }),
    state.module >= 0 && chip(`only ${modules[state.module].name}`, { module: -1 }),
  ];
}

/**
 * @param {string[]} names
 * @param {(event: number) => void} choose
 * @returns {{element: HTMLElement, show: (event: number) => void}}
 */
function eventSwitch(names, choose) {
  if (names.length <= MOST_EVENT_BUTTONS) return new Choice('Event', names, choose);
  const element = h(
    'select',
    { 'aria-label': 'Event' },
    ...names.map((name) => h('option', {}, name)),
  );
  element.addEventListener('change', () => choose(element.selectedIndex));
  return {
    element,
    show: (event) => {
      element.selectedIndex = event;
    },
  };
}

/**
 * @param {string} id
 * @param {boolean} pressed
 * @param {(() => void)|null} toggle null disables it
 */
function showSwitch(id, pressed, toggle) {
  byId(id).setAttribute('aria-pressed', String(pressed));
  byId(id).toggleAttribute('disabled', !toggle);
  byId(id).onclick = toggle;
}

export class Frame {
  /**
   * @param {import('types.js').Profile} profile
   * @param {{id: string, label: string}[]} views
   * @param {Context['update']} update
   */
  constructor(profile, views, update) {
    document.title = `${profile.title} – tprof`;
    byId('title').textContent = byId('title').title = profile.title;
    byId('subtitle').textContent = profile.facts
      .filter(([label]) => label in SUBTITLE)
      .map(([label, value]) => SUBTITLE[label] + value)
      .join(' · ');
    byId('subtitle').title = byId('subtitle').textContent || '';
    this.events = eventSwitch(
      profile.events.map(({ name }) => name),
      (event) => update({ event }),
    );
    fill(byId('events'), [this.events.element]);

    this.tabs = views.map(({ id, label }) =>
      button(label, () => update({ view: id }), {
        role: 'tab',
        id: `tab-${id}`,
        'aria-controls': 'view',
      }),
    );
    fill(byId('tabs'), this.tabs);
    byId('tabs').addEventListener('keydown', (event) => this.onTabKey(event));

    this.search = /** @type {HTMLInputElement} */ (byId('search'));
    this.search.addEventListener('input', () => update({ search: this.search.value }));
    byId('full-names').hidden =
      !profile.functions.some(({ short }) => short) && !hasManyProcesses(profile);
    this.help = /** @type {HTMLDialogElement} */ (byId('help'));
    byId('show-help').addEventListener('click', () => this.help.showModal());
    this.help.addEventListener('click', () => this.help.close());
    byId('theme').addEventListener('click', () =>
      update({ theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark' }),
    );
  }

  /** @param {KeyboardEvent} event */
  onTabKey(event) {
    const step = ['ArrowLeft', '', 'ArrowRight'].indexOf(event.key) - 1;
    if (step < -1 || event.altKey) return;
    const at = this.tabs.findIndex((tab) => tab === event.target);
    const next = this.tabs[(at + step + this.tabs.length) % this.tabs.length];
    next.click();
    next.focus();
  }

  /**
   * @param {Context} context
   * @param {boolean} filtered whether the view heeds the filters
   */
  render(context, filtered) {
    const { profile, state, update } = context;
    document.documentElement.dataset.theme =
      state.theme || (prefersDark.matches ? 'dark' : 'light');
    this.events.show(state.event);
    for (const tab of this.tabs) {
      const current = tab.id === `tab-${state.view}`;
      tab.setAttribute('aria-selected', String(current));
      tab.tabIndex = current ? 0 : -1;
    }
    byId('view').setAttribute('aria-labelledby', `tab-${state.view}`);
    fill(byId('filters'), filtered ? filterChips(context) : []);
    if (this.search.value !== state.search) this.search.value = state.search;
    const problem = searchProblem(state.search);
    this.search.setAttribute('aria-invalid', String(problem !== ''));
    byId('search-problem').textContent = problem;

    const fold = byId('fold-matches');
    const by = state.fullNames ? 'full' : 'name';
    fold.hidden = !state.search.trim() || !['flame', 'functions'].includes(state.view);
    fold.onclick = () =>
      update({ ...withFold(state, { by, index: -1, text: state.search }), search: '' });
    showSwitch('full-names', state.fullNames, () => update({ fullNames: !state.fullNames }));
    // tprof --own-code has left the page nothing to switch back to.
    const fixed = profile.onlyOwnCode || !filtered;
    const toggle = () => update({ ownCode: !state.ownCode, zoom: [] });
    const pressed = profile.onlyOwnCode || (filtered && state.ownCode);
    showSwitch('own-code', pressed, fixed ? null : toggle);
  }
}
