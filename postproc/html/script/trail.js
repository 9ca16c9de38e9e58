// The browser's history, and where things were scrolled to. An element forgets that when it leaves
// the document, and the browser restores only the window's.
import { byId } from 'dom.js';

/** @typedef {import('types.js').State} State */
/** @typedef {{element: Element, top: number, left: number}[]} Scrolls */

// Back passes over these, unless it would then leave the report.
const SMALL_CHANGES = ['fn', 'line', 'loop', 'holder', 'search', 'sort', 'theme', 'fullNames'];

/** @returns {Scrolls} */
export function saveScrolls() {
  const scrollers = byId('view').querySelectorAll('.table, .flame, .summary, .spread');
  return Array.from(scrollers, (element) => ({
    element,
    top: element.scrollTop,
    left: element.scrollLeft,
  }));
}

/** @param {Scrolls} [scrolls] */
export function restoreScrolls(scrolls = []) {
  for (const { element, top, left } of scrolls) {
    element.scrollTo(left, top);
    // Tables and charts draw only what is in sight, and the browser's own event comes a frame late.
    element.dispatchEvent(new Event('scroll'));
  }
}

/**
 * @param {State} before
 * @param {State} after
 */
function isStep(before, after) {
  const fields = /** @type {(keyof State)[]} */ (Object.keys(after));
  const changed = fields.filter(
    (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]),
  );
  const entersCode = after.view === 'source' && before.fn >= 0 && changed.includes('fn');
  return entersCode || changed.some((key) => !SMALL_CHANGES.includes(key));
}

export class Trail {
  /** @param {() => void} show draws the page as its fragment says */
  constructor(show) {
    /** @type {Map<number, Scrolls>} by entry of the history; the report's first is 0 */
    this.scrolls = new Map();
    this.entry = history.state || 0;
    history.replaceState(this.entry, '');
    addEventListener('popstate', () => {
      this.scrolls.set(this.entry, saveScrolls());
      if (history.state === null) {
        // The fragment was typed.
        history.replaceState(this.entry + 1, '');
        this.scrolls.delete(history.state);
      }
      this.entry = history.state;
      show();
      restoreScrolls(this.scrolls.get(this.entry));
    });
  }

  /**
   * Call it before the page is drawn anew.
   * @param {State} before
   * @param {State} after
   * @param {string} fragment
   */
  record(before, after, fragment) {
    const step = this.entry === 0 || isStep(before, after);
    if (step) this.scrolls.set(this.entry++, saveScrolls());
    try {
      history[step ? 'pushState' : 'replaceState'](this.entry, '', fragment);
    } catch (error) {
      // Some browsers refuse when a held key changes the address too often.
    }
  }
}
