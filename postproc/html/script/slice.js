// The samples that pass the filters, spread over the call tree and added up by any key.
import { RUNNING } from 'states.js';

/** @typedef {import('types.js').Profile} Profile */
/** @typedef {import('types.js').Tally} Tally */
/** @typedef {import('types.js').State} State */
/** @typedef {Pick<State, 'event'|'from'|'to'|'thread'|'process'|'rank'>} Filter */

/**
 * @param {number} size
 * @returns {Tally}
 */
function emptyTally(size) {
  const [self, total, selfCount, totalCount] = [0, 0, 0, 0].map(() => new Float64Array(size));
  return { self, total, selfCount, totalCount };
}

/**
 * @param {number} event
 * @returns {Filter}
 */
export function wholeRun(event) {
  return { event, from: 0, to: 0, thread: -1, process: -1, rank: -1 };
}

/**
 * Calls `visit` with each row that passes.
 * @param {Profile} profile
 * @param {import('types.js').Samples} samples
 * @param {Filter} filter
 * @param {(row: number) => void} visit
 */
export function eachSample(profile, samples, { event, from, to, thread, process, rank }, visit) {
  for (let row = 0; row < samples.event.length; row++) {
    if (samples.event[row] !== event || samples.node[row] < 0) continue;
    if (to && (samples.tick[row] < from || samples.tick[row] >= to)) continue;
    if (thread >= 0 && samples.thread[row] !== thread) continue;
    if (process >= 0 && profile.threads[samples.thread[row]].process !== process) continue;
    if (rank >= 0 && profile.threads[samples.thread[row]].rank !== rank) continue;
    visit(row);
  }
}

export class Slice {
  /**
   * @param {Profile} profile
   * @param {import('types.js').Samples} samples
   * @param {Filter} filter
   * @param {number} [runs] weights are averaged over this many
   */
  constructor(profile, samples, filter, runs = 1) {
    const { parent } = profile.tree;
    const nodes = emptyTally(parent.length);
    const waiting = { self: new Float64Array(parent.length), total: new Float64Array(0) };
    eachSample(profile, samples, filter, (row) => {
      const [node, weight] = [samples.node[row], samples.weight[row] / runs];
      nodes.self[node] += weight;
      nodes.selfCount[node] += samples.count[row];
      if (samples.state[row] !== RUNNING) waiting.self[node] += weight;
    });
    nodes.total.set(nodes.self);
    nodes.totalCount.set(nodes.selfCount);
    waiting.total = waiting.self.slice();
    for (let node = parent.length - 1; node > 0; node--) {
      waiting.total[parent[node]] += waiting.total[node];
      nodes.total[parent[node]] += nodes.total[node];
      nodes.totalCount[parent[node]] += nodes.totalCount[node];
    }
    this.profile = profile;
    this.event = profile.events[filter.event];
    this.nodes = nodes;
    /** The part of each node's weight that was spent off a CPU. */
    this.waiting = waiting;
    this.weight = nodes.total[0];
    this.count = nodes.totalCount[0];
    this.functions = this.tally(profile.functions.length, (node) => profile.tree.fn[node]);
  }

  /**
   * Adds the nodes up by key. A stack counts once in a key's total, however often it holds it.
   * @param {number} size the number of keys
   * @param {(node: number) => number} keyOf -1 leaves the node out
   */
  tally(size, keyOf) {
    const { nodes } = this;
    const { end } = this.profile.tree;
    const sums = emptyTally(size);
    const countedUntil = new Int32Array(size);
    for (let node = 1; node < end.length; node = nodes.totalCount[node] ? node + 1 : end[node]) {
      const key = nodes.totalCount[node] ? keyOf(node) : -1;
      if (key < 0) continue;
      sums.self[key] += nodes.self[node];
      sums.selfCount[key] += nodes.selfCount[node];
      if (node < countedUntil[key]) continue;
      countedUntil[key] = end[node];
      sums.total[key] += nodes.total[node];
      sums.totalCount[key] += nodes.totalCount[node];
    }
    return sums;
  }

  /**
   * The same, by something that each function has.
   * @param {number} size
   * @param {(info: import('types.js').FunctionInfo) => number} keyOf
   */
  tallyFunctions(size, keyOf) {
    const keys = Int32Array.from(this.profile.functions, keyOf);
    const { fn } = this.profile.tree;
    return this.tally(size, (node) => keys[fn[node]]);
  }
}

/**
 * The keys that have samples.
 * @param {Tally} tally
 */
export function sampledKeys(tally) {
  return Array.from(tally.totalCount.keys()).filter((key) => tally.totalCount[key] > 0);
}

/**
 * @param {Profile} profile
 * @param {number} fn
 */
export function moduleOf(profile, fn) {
  return profile.modules[profile.functions[fn].module];
}

/**
 * False for the frame that stands for the missing part of a stack.
 * @param {Profile} profile
 * @param {number} fn
 */
export function isFunction(profile, fn) {
  return fn >= 0 && moduleOf(profile, fn).kind !== 'none';
}

/**
 * The function whose machine code has the node's frame.
 * @param {Profile} profile
 * @param {number} node
 */
export function holderOfNode({ tree, frames, holderAt }, node) {
  return holderAt[frames.location[tree.frame[node]]];
}

/**
 * Finds where each node's descendants end.
 * @param {Int32Array} frame
 * @param {Int32Array} fn
 * @param {Int32Array} parent
 * @returns {import('types.js').Tree}
 */
export function closeTree(frame, fn, parent) {
  const end = new Int32Array(parent.length);
  for (let node = end.length - 1; node > 0; node--) {
    end[node] = end[node] || node + 1;
    end[parent[node]] = end[parent[node]] || end[node];
  }
  end[0] = end.length;
  return { frame, fn, parent, end };
}
