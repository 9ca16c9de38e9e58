// Building elements. Strings only ever become text nodes or attribute values, never markup.

/** @typedef {Node|string|false|null} Child */

const NOTE_LENGTH = 180;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string|Record<string, string>} [attributes] a string is the class
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const pairs = typeof attributes === 'string' ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(pairs)) element.setAttribute(name, value);
  fill(element, children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Record<string, string>} [attributes]
 */
export function button(label, action, attributes = {}) {
  const element = h('button', { type: 'button', ...attributes }, label);
  element.addEventListener('click', action);
  return element;
}

/**
 * Text that shows only its start until more is asked for.
 * @param {string} text
 * @returns {Child}
 */
export function shortNote(text) {
  if (text.length <= NOTE_LENGTH + 20) return text;
  const note = h('span', {}, `${text.slice(0, NOTE_LENGTH).replace(/ \S{0,40}$/, '')}… `);
  note.append(button('more', () => fill(note, [text]), { class: 'link' }));
  return note;
}

/** Buttons of which one is pressed. */
export class Choice {
  /**
   * @param {string} label
   * @param {string[]} options
   * @param {(index: number) => void} choose
   */
  constructor(label, options, choose) {
    this.buttons = options.map((option, i) => button(option, () => choose(i)));
    const attributes = { class: 'choice', role: 'group', 'aria-label': label };
    this.element = h('div', attributes, ...this.buttons);
  }

  /** @param {number} index */
  show(index) {
    this.buttons.forEach((item, i) => item.setAttribute('aria-pressed', String(i === index)));
  }
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return h('section', { class: 'card', 'aria-label': title }, h('h2', {}, title), ...children);
}

/**
 * A headline figure.
 * @param {string} label
 * @param {string} value
 * @param {string} detail
 * @param {boolean} [alarming]
 */
export function tile(label, value, detail, alarming = false) {
  return h(
    'div',
    { class: alarming ? 'tile alarming' : 'tile', 'data-tile': label },
    h('div', 'tile-label', label),
    h('div', 'tile-value', value),
    h('div', { class: 'tile-detail', title: detail }, detail),
  );
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
