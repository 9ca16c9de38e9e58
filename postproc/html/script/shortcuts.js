// Keys that work anywhere on the page. page.html lists them for the reader.
import { byId } from 'dom.js';
import { withFold } from 'shape.js';

/** @typedef {import('types.js').State} State */

/**
 * Escape undoes one thing at a time, the most local first.
 * @param {State} state
 * @returns {Partial<State>}
 */
function stepBack(state) {
  if (state.search) return { search: '' };
  if (state.zoom.length && ['flame', 'compare'].includes(state.view)) return { zoom: [] };
  if (state.fn >= 0 && state.view !== 'source') return { fn: -1 };
  if (state.module >= 0) return { module: -1 };
  return { from: 0, to: 0, thread: -1, process: -1, rank: -1, under: -1, folds: [] };
}

/**
 * @param {KeyboardEvent} event
 * @param {import('types.js').Context} context
 * @param {string[]} views
 */
export function handleShortcut(event, { profile, state, update }, views) {
  const typing =
    event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (event.ctrlKey || event.metaKey || event.altKey || byId('help').hasAttribute('open')) return;
  if (typing && event.key !== 'Escape') return;
  /** @type {Record<string, () => void>} */
  const actions = {
    '/': () => byId('search').focus(),
    '?': () => byId('show-help').click(),
    t: () => byId('theme').click(),
    o: () => byId('own-code').click(),
    n: () => byId('full-names').click(),
    u: () => state.fn >= 0 && update({ under: state.fn, zoom: [] }),
    f: () =>
      state.fn >= 0 && update(withFold(state, { by: 'function', index: state.fn, text: '' })),
    e: () => update({ event: (state.event + 1) % profile.events.length }),
    i: () => update({ inverted: !state.inverted, zoom: [] }),
    s: () => update({ view: 'source' }),
    Escape() {
      update(typing ? { search: '' } : stepBack(state));
      if (typing) focusView();
    },
  };
  views.forEach((view, i) => {
    actions[(i + 1) % 10] = () => update({ view });
  });
  if (!(event.key in actions)) return;
  event.preventDefault();
  actions[event.key]();
  if (/^[s\d]$/.test(event.key)) focusView();
}

/** Puts the keyboard in the current view. */
export function focusView() {
  const target = byId('view').querySelector('[tabindex="0"]');
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}
