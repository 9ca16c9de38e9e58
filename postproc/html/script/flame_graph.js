// Draws a flame tree, root on top, and turns the pointer and the keys into zooming and selecting.
import { hideTooltip, preparePen, showTooltip, themeValue } from 'canvas.js';
import { onSecondClick } from 'clicks.js';
import { byId, clamp, h } from 'dom.js';
import { nameMatcher, splitName } from 'names.js';
import { isFunction, moduleOf } from 'slice.js';

/** @typedef {import('flame_tree.js').Box} Box */
/** @typedef {import('flame_tree.js').FlameTree} FlameTree */

/**
 * @typedef {object} Scene
 * @property {import('types.js').Context} context
 * @property {FlameTree} tree
 * @property {(box: Box) => string} colour
 * @property {(box: Box) => string} [waitingColour] for that part of the box, on its right
 * @property {(box: Box) => string[][]} describe rows for the tooltip
 */

const LEVEL_HEIGHT = 20;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} room
 */
function cutEnd(pen, text, room) {
  let kept = text.slice(0, room / 3);
  if (kept === text && pen.measureText(text).width <= room) return text;
  for (let width; kept && (width = pen.measureText(`${kept}…`).width) > room;) {
    kept = kept.slice(0, Math.min(kept.length - 1, (kept.length * room) / width));
  }
  return kept.length > 1 ? `${kept}…` : '';
}

/**
 * The scope goes before the method does.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number} room
 */
function shorten(pen, name, room) {
  const [scope, method] = splitName(name);
  if (!scope || cutEnd(pen, name, room) === name) return cutEnd(pen, name, room);
  const start = cutEnd(pen, scope, Math.max(0, room - pen.measureText(method).width));
  return start ? start + method : cutEnd(pen, method.slice(2), room);
}

export class FlameGraph {
  /** @param {string} label */
  constructor(label) {
    /** @type {Scene|null} */
    this.scene = null;
    /** @type {ReturnType<FlameTree['layOut']>} */
    this.levels = [];
    /** @type {Box|null} */
    this.widest = null;
    /** @type {Box|null} */
    this.cursor = null;
    this.canvas = h('canvas');
    this.extent = h('div', 'flame-extent', this.canvas);
    this.element = h(
      'div',
      {
        class: 'flame',
        tabindex: '0',
        role: 'application',
        'aria-label': `${label}. Arrow keys move, Enter zooms in, Backspace zooms out.`,
      },
      this.extent,
    );
    for (const type of ['scroll', 'focus', 'blur']) {
      this.element.addEventListener(type, () => this.draw());
    }
    this.element.addEventListener('keydown', (event) => this.onKey(event));
    this.canvas.addEventListener('mousemove', (event) => this.onHover(event));
    this.canvas.addEventListener('mouseleave', hideTooltip);
    this.canvas.addEventListener('click', (event) => {
      onSecondClick(() => {});
      this.choose(this.boxAt(event), true);
    });
  }

  /** @param {Scene} scene */
  show(scene) {
    const widest = scene.tree.find(scene.context.state.zoom);
    const moved = !this.widest || String(widest.path()) !== String(this.widest.path());
    if (widest !== this.widest) this.cursor = widest;
    this.scene = scene;
    this.widest = widest;
    this.levels = scene.tree.layOut(widest, this.extent.clientWidth);
    this.extent.style.height = `${this.levels.length * LEVEL_HEIGHT}px`;
    // What was zoomed into gets the room, and its ancestors what is left.
    if (moved) this.element.scrollTop = (widest.depth - 2) * LEVEL_HEIGHT;
    this.draw();
  }

  /** @param {Box} box */
  moveCursor(box) {
    const { scrollTop, clientHeight } = this.element;
    const top = box.depth * LEVEL_HEIGHT;
    this.cursor = box;
    this.element.scrollTop = clamp(scrollTop, top + 3 * LEVEL_HEIGHT - clientHeight, top);
  }

  /**
   * @param {Scene} scene
   * @param {Box} box
   */
  nameOf({ context }, box) {
    return box.fn < 0 ? 'All samples' : context.profile.functions[box.fn].name;
  }

  draw() {
    const { scene, widest } = this;
    if (!scene || !widest) return;
    const { profile, state } = scene.context;
    const height = Math.min(this.element.clientHeight, this.levels.length * LEVEL_HEIGHT);
    const pen = preparePen(this.canvas, this.extent.clientWidth, height);
    const top = this.canvas.getBoundingClientRect().top - this.extent.getBoundingClientRect().top;
    const [ink, faded, outline] = ['flame-ink', 'flame-faded', 'text'].map(themeValue);
    const matches = nameMatcher(state.search, state.fullNames);
    const focused = this.element.matches(':focus-visible');
    const first = Math.floor(top / LEVEL_HEIGHT);
    for (const level of this.levels.slice(first, Math.ceil((top + height) / LEVEL_HEIGHT))) {
      for (const { box, x, width } of level) {
        const name = this.nameOf(scene, box);
        const y = box.depth * LEVEL_HEIGHT - top;
        const plain = box.fn < 0 || (state.search && !matches(profile.functions[box.fn]));
        const drawn = Math.max(width - 1, 0.7);
        pen.globalAlpha = box.depth < widest.depth ? 0.55 : 1;
        pen.fillStyle = plain ? faded : scene.colour(box);
        const running = plain || !scene.waitingColour ? 1 : 1 - box.waiting / box.weight;
        pen.fillRect(x, y, drawn * running, LEVEL_HEIGHT - 1);
        if (running < 1 && scene.waitingColour) {
          pen.fillStyle = scene.waitingColour(box);
          pen.fillRect(x + drawn * running, y, drawn * (1 - running), LEVEL_HEIGHT - 1);
        }
        pen.globalAlpha = plain && state.search ? 0.5 : 1;
        pen.fillStyle = ink;
        if (width > 28) pen.fillText(shorten(pen, name, width - 10), x + 5, y + LEVEL_HEIGHT / 2);
        pen.globalAlpha = 1;
        const atCursor = focused && box === this.cursor;
        if (atCursor || (box.fn >= 0 && box.fn === state.fn && width > 4)) {
          const line = (pen.lineWidth = atCursor ? 2 : 1);
          pen.strokeStyle = outline;
          pen.strokeRect(x + line / 2, y + line / 2, drawn - line, LEVEL_HEIGHT - 1 - line);
        }
      }
    }
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    const { left, top } = this.extent.getBoundingClientRect();
    const level = this.levels[Math.floor((event.clientY - top) / LEVEL_HEIGHT)] || [];
    const at = event.clientX - left;
    const found = level.find(({ x, width }) => x <= at && at < x + width);
    return found ? found.box : null;
  }

  /** @param {MouseEvent} event */
  onHover(event) {
    const box = this.boxAt(event);
    this.canvas.style.cursor = box ? 'pointer' : '';
    if (!box || !this.scene) {
      hideTooltip();
      return;
    }
    const module = box.fn < 0 ? '' : moduleOf(this.scene.context.profile, box.fn).name;
    showTooltip(event, this.nameOf(this.scene, box), module, this.scene.describe(box));
  }

  /**
   * @param {Box|null|undefined} box
   * @param {boolean} zoom
   */
  choose(box, zoom) {
    if (!box || !this.scene) return;
    const { profile, state, update } = this.scene.context;
    if (!zoom) this.moveCursor(box);
    byId('spoken').textContent =
      `${this.nameOf(this.scene, box)}: ${this.scene.describe(box)[0].join(' ')}`;
    update({ fn: isFunction(profile, box.fn) ? box.fn : -1, zoom: zoom ? box.path() : state.zoom });
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { cursor, widest } = this;
    if (!cursor || !widest || event.altKey) return;
    const boxesOf = (/** @type {number} */ depth) =>
      (this.levels[depth] || []).map(({ box }) => box);
    const level = boxesOf(cursor.depth);
    /** @type {Record<string, Box|null|undefined>} */
    const moves = {
      ArrowUp: cursor.parent,
      ArrowDown: boxesOf(cursor.depth + 1).find((box) => box.parent === cursor),
      ArrowLeft: level[level.indexOf(cursor) - 1],
      ArrowRight: level[level.indexOf(cursor) + 1],
    };
    /** @type {Record<string, Box|null>} */
    const zooms = { Enter: cursor, Backspace: widest.parent };
    if (!(event.key in moves || event.key in zooms)) return;
    event.preventDefault();
    this.choose(moves[event.key] || zooms[event.key], event.key in zooms);
  }
}
