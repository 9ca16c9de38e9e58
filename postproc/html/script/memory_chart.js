// The heap and the resident size over the run.

import { h } from 'dom.js';
import { formatDuration, formatWeight } from 'format.js';

const HEIGHT = 100;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function shape(tag, attributes) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * @param {import('types.js').Memory} memory
 * @param {import('types.js').Profile} profile
 */
export function memoryChart({ step, heap, resident }, { events }) {
  const [inBytes] = events.filter(({ unit }) => unit === 'bytes');
  const size = (/** @type {number} */ bytes) => formatWeight(bytes, inBytes);
  const top = Math.max(...heap, ...resident);
  const path = (/** @type {number[]} */ values) =>
    values.map((bytes) => `V${HEIGHT - (HEIGHT * bytes) / top}h1`).join('');
  const plot = shape('svg', {
    viewBox: `0 -1 ${heap.length} ${HEIGHT + 1}`,
    preserveAspectRatio: 'none',
    role: 'img',
    'aria-label': 'Heap and resident size over time',
  });
  plot.append(
    shape('path', { class: 'heap', d: `M0 ${HEIGHT}${path(heap)}V${HEIGHT}z` }),
    shape('path', { class: 'resident', d: `M0 ${HEIGHT}${path(resident)}` }),
  );
  const legend = h('p', 'muted');
  const tell = (/** @type {number} */ at) => {
    const of = (/** @type {number[]} */ values) => size(at < 0 ? Math.max(...values) : values[at]);
    legend.replaceChildren(
      h('span', {}, at < 0 ? 'At most' : `At ${formatDuration(at * step * 1e9)}`),
      h('span', 'heap', `heap ${of(heap)}`),
      h('span', 'resident', `resident ${of(resident)}`),
    );
  };
  plot.addEventListener('pointermove', (event) => {
    const { left, width } = plot.getBoundingClientRect();
    const at = Math.floor((heap.length * (event.clientX - left)) / width);
    tell(Math.max(0, Math.min(heap.length - 1, at)));
  });
  plot.addEventListener('pointerleave', () => tell(-1));
  tell(-1);
  const end = formatDuration(heap.length * step * 1e9);
  const chart = h('div', 'memory', legend, h('p', 'faint', h('span', {}, '0'), h('span', {}, end)));
  legend.after(plot);
  return chart;
}
