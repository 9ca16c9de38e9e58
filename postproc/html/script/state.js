// The state, to and from the URL fragment. A fragment may be edited or belong to another page, so
// whatever does not fit this profile falls back to its default.
import { clamp } from 'dom.js';

/** @typedef {import('types.js').Profile} Profile */
/** @typedef {import('types.js').State} State */

/**
 * @param {Profile} profile
 * @param {number} tick
 */
export function secondsOfTick(profile, tick) {
  return (tick * profile.tick) / 1e6;
}

/**
 * The range between two moments, in whole ticks.
 * @param {Profile} profile
 * @param {number} start seconds
 * @param {number} end
 */
export function rangeOfSeconds(profile, start, end) {
  const [from, to] = [start, end].map((seconds) =>
    clamp(Math.round((seconds * 1e6) / profile.tick), 0, profile.ticks),
  );
  return from < to && to - from < profile.ticks ? { from, to } : { from: 0, to: 0 };
}

/**
 * @param {string} digits
 * @param {number} count
 */
function index(digits, count) {
  return /^\d+$/.test(digits) && Number(digits) < count ? Number(digits) : -1;
}

/**
 * @param {Profile} profile
 * @param {string} field such as "function:12" or "name:text"
 * @returns {import('types.js').Fold[]} none when it does not fit
 */
function parseFold({ functions, modules }, field) {
  const [, by, text] = field.match(/^(\w+):(.+)$/) || [];
  if (by === 'name' || by === 'full') return [{ by, index: -1, text }];
  if (by !== 'function' && by !== 'module') return [];
  const found = index(text, (by === 'module' ? modules : functions).length);
  return found < 0 ? [] : [{ by, index: found, text: '' }];
}

/**
 * @param {Profile} profile
 * @param {string} fragment
 * @param {string[]} views the first is the default
 * @returns {State}
 */
export function parseState(profile, fragment, views) {
  const fields = new URLSearchParams(fragment.replace(/^#/, ''));
  const text = (/** @type {string} */ name) => fields.get(name) || '';
  const event = profile.events.findIndex(({ name }) => name === text('event'));
  const [start, end] = text('time').split(',').map(Number);
  const zoom = text('zoom')
    .split('.')
    .map((digits) => index(digits, profile.functions.length));
  const rank = profile.ranks.findIndex((each) => String(each.rank) === text('rank'));
  return {
    view: views.includes(text('view')) ? text('view') : views[0],
    event: event < 0 ? profile.event : event,
    ...rangeOfSeconds(profile, start, end),
    thread: index(text('thread'), profile.threads.length),
    rank: profile.threads.length ? rank : -1,
    process: index(text('process'), profile.processes.length),
    module: index(text('module'), profile.modules.length),
    under: index(text('under'), profile.functions.length),
    ownCode: fields.has('own'),
    folds: fields.getAll('fold').flatMap((field) => parseFold(profile, field)),
    fullNames: fields.has('names') ? text('names') === 'full' : profile.fullNames,
    fn: index(text('fn'), profile.functions.length),
    holder: index(text('copy'), profile.functions.length),
    loop: index(text('loop'), profile.loops.length),
    line: index(text('line'), Infinity),
    zoom: zoom.includes(-1) ? [] : zoom,
    inverted: fields.has('inverted'),
    baseWidths: text('widths') === 'base',
    selfSpread: text('spread') === 'self',
    search: text('search'),
    sort: text('sort'),
    theme: ['light', 'dark'].includes(text('theme')) ? text('theme') : '',
  };
}

/**
 * @param {Profile} profile
 * @param {State} state
 */
export function formatState(profile, state) {
  const fields = {
    view: state.view,
    event: state.event !== profile.event && profile.events[state.event].name,
    time: state.to > 0 && [state.from, state.to].map((at) => secondsOfTick(profile, at)).join(','),
    thread: state.thread >= 0 && String(state.thread),
    rank: state.rank >= 0 && String(profile.ranks[state.rank].rank),
    process: state.process >= 0 && String(state.process),
    module: state.module >= 0 && String(state.module),
    under: state.under >= 0 && String(state.under),
    own: state.ownCode && '1',
    names: state.fullNames !== profile.fullNames && (state.fullNames ? 'full' : 'short'),
    fn: state.fn >= 0 && String(state.fn),
    copy: state.holder >= 0 && String(state.holder),
    loop: state.loop >= 0 && String(state.loop),
    line: state.line >= 0 && String(state.line),
    zoom: state.zoom.join('.'),
    inverted: state.inverted && '1',
    widths: state.baseWidths && 'base',
    spread: state.selfSpread && 'self',
    search: state.search,
    sort: state.sort,
    theme: state.theme,
  };
  const kept = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) if (value) kept.set(name, value);
  for (const fold of state.folds) kept.append('fold', `${fold.by}:${fold.text || fold.index}`);
  return `#${kept.toString().replace(/%2C/g, ',').replace(/%3A/g, ':')}`;
}
