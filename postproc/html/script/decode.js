// Unpacks the page's data blocks, which html.c and columns.c write.
import { closeTree } from 'slice.js';

/** @typedef {import('types.js').Samples} Samples */

/** @param {string} id a block of base64 that holds a zlib stream */
async function inflateBlock(id) {
  const block = /** @type {HTMLElement} */ (document.getElementById(id));
  const text = atob(block.textContent || '');
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const body = /** @type {ReadableStream} */ (new Response(packed).body);
  const stream = body.pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  number() {
    let value = 0;
    for (let scale = 1; this.at < this.bytes.length; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Error('the data ends early');
  }

  json() {
    const size = this.number();
    this.at += size;
    return JSON.parse(new TextDecoder().decode(this.bytes.subarray(this.at - size, this.at)));
  }

  /** @param {number} [bias] added to each value */
  integers(bias = 0) {
    const column = new Int32Array(this.number());
    for (let i = 0; i < column.length; i++) column[i] = this.number() + bias;
    return column;
  }

  amounts() {
    const column = new Float64Array(this.number());
    for (let i = 0; i < column.length; i++) column[i] = this.number();
    return column;
  }
}

/** @param {number} coded */
function unzigzag(coded) {
  return coded % 2 ? -(coded + 1) / 2 : coded / 2;
}

/**
 * @param {Reader} reader
 * @param {Int32Array} firstFrame of each location, and one past the last
 * @returns {import('types.js').Frames}
 */
function readFrames(reader, firstFrame) {
  const fn = reader.integers();
  const location = new Int32Array(fn.length);
  for (let i = 0; i + 1 < firstFrame.length; i++) {
    location.fill(i, firstFrame[i], firstFrame[i + 1]);
  }
  return { fn, location, path: reader.integers(-1), line: reader.integers() };
}

/**
 * Stacks come in preorder, each as the levels to climb from the one before, and a location. That
 * is given by its place among those seen under the caller's location, which repeats far more.
 * @param {Reader} reader
 */
function readStacks(reader) {
  const parent = reader.integers();
  const location = reader.integers();
  const fresh = reader.integers();
  /** @type {number[][]} by the caller's location plus one */
  const callees = Array.from({ length: fresh.reduce((a, b) => Math.max(a, b), 0) + 2 }, () => []);
  for (let i = 0, nextFresh = 0; i < parent.length; i++) {
    let above = i - 1;
    for (let climb = parent[i]; climb > 0; climb--) above = parent[above];
    parent[i] = above;
    const seen = callees[above < 0 ? 0 : location[above] + 1];
    location[i] = location[i] ? seen[location[i] - 1] : seen[seen.push(fresh[nextFresh++]) - 1];
  }
  return { parent, location };
}

/**
 * Gives each level of inlining a node of its own.
 * @param {{parent: Int32Array, location: Int32Array}} stacks
 * @param {Int32Array} firstFrame
 * @param {Int32Array} functionOfFrame
 */
function expandStacks(stacks, firstFrame, functionOfFrame) {
  const size = stacks.location.reduce((sum, at) => sum + firstFrame[at + 1] - firstFrame[at], 1);
  const [frame, fn, parent] = [0, 0, 0].map(() => new Int32Array(size));
  const nodeOfStack = new Int32Array(stacks.parent.length);
  frame[0] = fn[0] = parent[0] = -1;
  for (let i = 0, node = 1; i < nodeOfStack.length; i++) {
    const at = stacks.location[i];
    let above = stacks.parent[i] < 0 ? 0 : nodeOfStack[stacks.parent[i]];
    for (let level = firstFrame[at]; level < firstFrame[at + 1]; level++) {
      frame[node] = level;
      fn[node] = functionOfFrame[level];
      parent[node] = above;
      above = node++;
    }
    nodeOfStack[i] = above;
  }
  return { tree: closeTree(frame, fn, parent), nodeOfStack };
}

/**
 * @param {Reader} reader
 * @param {Int32Array} nodeOfStack
 * @returns {Samples}
 */
function readSamples(reader, nodeOfStack) {
  const [event, thread, tick, node] = [0, 0, 0, 0].map(() => reader.integers());
  const [count, weight] = [reader.amounts(), reader.amounts()];
  for (let i = 0, now = 0, stack = 0, period = 0; i < event.length; i++) {
    tick[i] = now += unzigzag(tick[i]);
    stack += unzigzag(node[i]);
    node[i] = nodeOfStack[stack];
    weight[i] = count[i] * period + unzigzag(weight[i]);
    period = Math.floor(weight[i] / count[i]);
  }
  return { event, thread, tick, node, count, weight, state: reader.integers() };
}

/** @returns {Promise<import('types.js').Profile>} */
export async function loadProfile() {
  const reader = new Reader(await inflateBlock('profile-data'));
  const header = reader.json();
  const stacks = readStacks(reader);
  const firstFrame = new Int32Array([0, ...reader.integers()]);
  for (let i = 1; i < firstFrame.length; i++) firstFrame[i] += firstFrame[i - 1];
  const loopAt = reader.integers(-1);
  const frames = readFrames(reader, firstFrame);
  const { tree, nodeOfStack } = expandStacks(stacks, firstFrame, frames.fn);
  const samples = readSamples(reader, nodeOfStack);
  const base = readSamples(reader, nodeOfStack);
  const [event, rank, fn] = [reader.integers(), reader.integers(), reader.integers(-1)];
  const rankRows = { event, rank, fn, self: reader.amounts(), total: reader.amounts() };
  const holderAt = loopAt.map((_, location) => frames.fn[firstFrame[location]]);
  return { ...header, frames, loopAt, holderAt, tree, samples, base, rankRows };
}

/** @returns {Promise<import('types.js').Code>} */
export async function loadCode() {
  return new Reader(await inflateBlock('code-data')).json();
}
