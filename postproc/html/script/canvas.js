// What the charts share: sharp canvases, the theme's colours, round numbers and the tooltip.
import { byId, clamp, fill, h } from 'dom.js';

/**
 * Sizes and clears a canvas. The context draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function preparePen(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${themeValue('sans')}`;
  pen.textBaseline = 'middle';
  return pen;
}

/** @param {string} name a custom property of style/theme.css */
export function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * The smallest of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((step) => step * power >= least) || 10);
}

/**
 * @param {MouseEvent} event
 * @param {string} title
 * @param {string} subtitle
 * @param {string[][]} rows a label, then its values
 */
export function showTooltip(event, title, subtitle, rows) {
  const tooltip = byId('tooltip');
  fill(tooltip, [
    h('strong', {}, title),
    subtitle && h('div', 'muted', subtitle),
    h(
      'table',
      {},
      ...rows.map(([label, ...values]) =>
        h('tr', {}, h('th', {}, label), ...values.map((value) => h('td', {}, value))),
      ),
    ),
  ]);
  tooltip.hidden = false;
  const below = event.clientY + 18 + tooltip.offsetHeight < innerHeight;
  const x = clamp(event.clientX + 12, 4, innerWidth - tooltip.offsetWidth - 8);
  const y = below ? event.clientY + 18 : event.clientY - 10 - tooltip.offsetHeight;
  tooltip.style.transform = `translate(${x}px, ${y}px)`;
}

export function hideTooltip() {
  byId('tooltip').hidden = true;
}
