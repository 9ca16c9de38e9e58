// How time spreads over lanes, where a lane is a rank, a thread or a run.
import { eachSample } from 'slice.js';
import { threadLabel } from 'timeline.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('types.js').Profile} Profile */
/** @typedef {import('types.js').State} State */
/** @typedef {{min: number, mean: number, max: number, slowest: number}} Spread */

/**
 * @typedef {object} Lane
 * @property {string} number
 * @property {string} name such as "rank 2"
 * @property {string} place its host or its process
 * @property {number[]} rows its samples
 * @property {(state: State) => boolean} isChosen
 * @property {Partial<State>} choice
 */

/**
 * @typedef {object} Weights
 * @property {number} all
 * @property {number} work what is left without MPI and OpenMP
 * @property {Map<number, number>} self by function
 * @property {Map<number, number>} total
 */

/**
 * @param {Context} context
 * @returns {Lane[]}
 */
export function rankLanes({ profile, state }) {
  const { samples, threads } = profile;
  const lanes = profile.ranks.map(({ rank, host }, index) => ({
    number: String(rank),
    name: `rank ${rank}`,
    place: host && `on ${host}`,
    rows: /** @type {number[]} */ ([]),
    isChosen: (/** @type {State} */ now) => now.rank === index,
    choice: { rank: index, thread: -1, process: -1 },
  }));
  if (!threads.length) return lanes;
  eachSample(profile, samples, { ...state, thread: -1, process: -1, rank: -1 }, (row) => {
    const { rank } = threads[samples.thread[row]];
    if (rank >= 0) lanes[rank].rows.push(row);
  });
  return lanes;
}

/**
 * @param {Context} context
 * @returns {Lane[]}
 */
export function runLanes({ profile, state }) {
  const { samples, threads, processes, runs } = profile;
  const oneDay = runs.every(({ date }) => date.slice(0, 10) === runs[0].date.slice(0, 10));
  const lanes = runs.map(({ date, host, file, tags }) => ({
    number: oneDay ? date.slice(11, 19) : date.slice(5, 16).replace('T', ' '),
    name: date.replace('T', ' ').replace('Z', ' UTC') || file,
    place: [host, ...tags, file].filter(Boolean).join(' · '),
    rows: /** @type {number[]} */ ([]),
    isChosen: () => false,
    choice: {},
  }));
  if (!threads.length) return lanes;
  const laneOf = new Map(runs.map(({ index }, lane) => [index, lanes[lane]]));
  eachSample(profile, samples, state, (row) => {
    const lane = laneOf.get(processes[threads[samples.thread[row]].process].run);
    if (lane) lane.rows.push(row);
  });
  return lanes;
}

/**
 * Those with samples of any event.
 * @param {Context} context
 * @returns {Lane[]}
 */
export function threadLanes({ profile, state }) {
  const { samples, threads, processes } = profile;
  /** @type {Map<number, number[]>} */
  const found = new Map();
  profile.events.forEach((_, event) =>
    eachSample(profile, samples, { ...state, event, thread: -1 }, (row) => {
      const rows = found.get(samples.thread[row]) || [];
      if (event === state.event) rows.push(row);
      found.set(samples.thread[row], rows);
    }),
  );
  return [...found]
    .sort(([a], [b]) => threads[a].process - threads[b].process || threads[a].tid - threads[b].tid)
    .map(([thread, rows]) => ({
      number: String(threads[thread].tid),
      name: threadLabel(profile, thread).join(' '),
      place: `of process ${processes[threads[thread].process].pid}`,
      rows,
      isChosen: (now) => now.thread === thread,
      choice: { thread },
    }));
}

/**
 * For each node, whether MPI or OpenMP runs beneath the user's last frame. See parallel.h.
 * @param {Profile} profile
 */
function markParallel({ tree, functions }) {
  const marks = new Uint8Array(tree.fn.length);
  for (let node = 1; node < marks.length; node++) {
    const { parallel, own } = functions[tree.fn[node]];
    marks[node] = parallel ? 1 : Number(!own && marks[tree.parent[node]]);
  }
  return marks;
}

/**
 * For each node, whether no frame above it has its function.
 * @param {Profile} profile
 */
function markOutermost({ tree, functions }) {
  const openUntil = new Int32Array(functions.length);
  return Uint8Array.from(tree.fn, (fn, node) => {
    if (node === 0 || node < openUntil[fn]) return 0;
    openUntil[fn] = tree.end[node];
    return 1;
  });
}

/**
 * @param {Map<number, number>} weights
 * @param {number} fn
 * @param {number} weight
 */
function add(weights, fn, weight) {
  if (weight) weights.set(fn, (weights.get(fn) || 0) + weight);
}

/**
 * Each lane takes a time that follows its own size, and not the tree's.
 * @param {Context} context
 * @param {Lane[]} lanes
 * @returns {Weights[]}
 */
export function weighLanes({ profile, recorded, state }, lanes) {
  const { samples, rankRows, tree } = profile;
  const [parallel, outermost] = [markParallel(recorded), markOutermost(profile)];
  const below = new Float64Array(tree.fn.length);
  const seenIn = new Int32Array(tree.fn.length).fill(-1);
  const weighed = lanes.map(({ rows }, lane) => {
    const weights = { all: 0, work: 0, self: new Map(), total: new Map() };
    const nodes = [];
    for (const row of rows) {
      const [node, weight] = [samples.node[row], samples.weight[row]];
      for (let at = node; at > 0 && seenIn[at] !== lane; at = tree.parent[at]) {
        seenIn[at] = lane;
        below[at] = 0;
        nodes.push(at);
      }
      below[node] += weight;
      add(weights.self, tree.fn[node], weight);
      weights.all += weight;
      if (!parallel[recorded.samples.node[row]]) weights.work += weight;
    }
    for (const node of Int32Array.from(nodes).sort().reverse()) {
      below[tree.parent[node]] += below[node];
      if (outermost[node]) add(weights.total, tree.fn[node], below[node]);
    }
    return weights;
  });
  rankRows.event.forEach((event, row) => {
    if (event !== state.event) return;
    const [weights, fn] = [weighed[rankRows.rank[row]], rankRows.fn[row]];
    if (fn < 0) {
      Object.assign(weights, { all: rankRows.total[row], work: rankRows.self[row] });
    } else {
      add(weights.self, fn, rankRows.self[row]);
      add(weights.total, fn, rankRows.total[row]);
    }
  });
  return weighed;
}

/**
 * The spread of each key. A lane that lacks a key has none of it.
 * @param {Map<number, number>[]} lanes
 * @returns {Map<number, Spread>}
 */
export function spreadsOver(lanes) {
  /** @type {Map<number, Spread & {present: number}>} */
  const spreads = new Map();
  lanes.forEach((weights, lane) =>
    weights.forEach((weight, key) => {
      const spread = spreads.get(key) || { min: weight, mean: 0, max: 0, slowest: 0, present: 0 };
      if (!spread.present++) spreads.set(key, spread);
      spread.mean += weight;
      spread.min = Math.min(spread.min, weight);
      if (weight > spread.max) Object.assign(spread, { max: weight, slowest: lane });
    }),
  );
  for (const spread of spreads.values()) {
    spread.mean /= lanes.length;
    if (spread.present < lanes.length) spread.min = 0;
  }
  return spreads;
}
