// What the terminal's overview says, for the samples that pass the page's filters: the user's own
// code, the hottest path, doubts, and what to look at next.
import { functionColumn, numberColumn, shareColumn, textColumn } from 'columns.js';
import { button, h } from 'dom.js';
import { FlameTree } from 'flame_tree.js';
import { baseName, formatPercent, formatWeight } from 'format.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('flame_tree.js').Box} Box */
/** @typedef {{fn: number, weight: number, path: number, line: number}} OwnFunction */

const FEW_SAMPLES = 100;
const WORTH_A_MENTION = 0.05;
const PATH_STEPS = 12;

/**
 * The user's functions, heaviest first, with libraries charged to them. Each has its hottest line.
 * @param {import('slice.js').Slice} slice
 */
export function findOwnCode({ profile: { tree, frames, functions }, nodes }) {
  const ownFrame = new Int32Array(tree.fn.length).fill(-1);
  const weights = new Float64Array(frames.fn.length);
  for (let node = 1; node < ownFrame.length; node++) {
    ownFrame[node] = functions[tree.fn[node]].own ? tree.frame[node] : ownFrame[tree.parent[node]];
    if (ownFrame[node] >= 0) weights[ownFrame[node]] += nodes.self[node];
  }
  /** @type {Map<string, OwnFunction>} */
  const lines = new Map();
  weights.forEach((weight, frame) => {
    if (!weight) return;
    const [fn, path, line] = [frames.fn[frame], frames.path[frame], frames.line[frame]];
    const sum = lines.get([fn, path, line].join()) || { fn, path, line, weight: 0 };
    sum.weight += weight;
    lines.set([fn, path, line].join(), sum);
  });
  /** @type {Map<number, OwnFunction>} */
  const own = new Map();
  for (const line of [...lines.values()].sort((a, b) => b.weight - a.weight)) {
    const sum = own.get(line.fn);
    if (sum) sum.weight += line.weight;
    else own.set(line.fn, line);
  }
  return [...own.values()].sort((a, b) => b.weight - a.weight);
}

/**
 * @param {import('types.js').Profile} profile
 * @param {OwnFunction} own
 */
function placeOfOwn({ paths, modules, functions }, { fn, path, line }) {
  if (line && path >= 0) return `${baseName(paths[path])}:${line}`;
  return modules[functions[fn].module].name;
}

/**
 * @param {Context} context
 * @param {OwnFunction[]} own
 * @returns {import('table.js').Content}
 */
export function ownList({ profile, slice, update }, own) {
  const weights = own.map(({ weight }) => weight);
  return {
    rows: Array.from(own.keys()),
    empty: slice.count ? 'No sample has a frame of your own code.' : '',
    sort: ['-share'],
    onOpen: (row) => update({ view: 'source', fn: own[row].fn, line: own[row].line || -1 }),
    columns: [
      functionColumn(profile, (row) => own[row].fn),
      shareColumn('Share', weights, slice.weight),
      numberColumn('Amount', (row) => weights[row], (weight) => formatWeight(weight, slice.event), {
        needs: 720,
      }),
      textColumn('Hottest line', (row) => placeOfOwn(profile, own[row]), { id: 'place' }),
    ],
  };
}

/**
 * Each frame's main callee, down to where that has too little.
 * @param {import('slice.js').Slice} slice
 */
function hottestPath(slice) {
  const tree = new FlameTree(slice, null, false);
  const path = [];
  for (let box = tree.root; ; ) {
    const [child] = tree.childrenOf(box);
    const isTrunk = box.weight > slice.weight / 2;
    const least = Math.max(WORTH_A_MENTION * slice.weight, isTrunk ? 0 : box.weight / 3);
    if (!child || child.weight < least) return path;
    if (child.fn === box.fn) path.pop();
    path.push((box = child));
  }
}

/**
 * The user's frames tell the story, with the call that leaves them and the one at the end.
 * @param {Context} context
 * @returns {import('dom.js').Child[]}
 */
export function pathItems({ profile: { functions, hasStacks }, slice, update }) {
  const path = hasStacks ? hottestPath(slice) : [];
  const own = path.map(({ fn }) => functions[fn].own);
  const telling = path.filter(
    (_, i) => own[i] || own[i - 1] || i + 1 === path.length || !own.includes(true),
  );
  const steps = telling.filter((_, i) => i === 0 || i > telling.length - PATH_STEPS);
  if (steps.length < 2) return [];
  const item = (/** @type {Box} */ box, /** @type {number} */ i) => {
    const { name, full } = functions[box.fn];
    const show = () =>
      update({ view: 'flame', fn: box.fn || -1, zoom: box.path(), inverted: false });
    const skips = i > 0 && path.indexOf(box) > path.indexOf(steps[i - 1]) + 1;
    return [
      i > 0 && h('span', 'faint', skips ? '› … ›' : '›'),
      button(name, show, { class: functions[box.fn].own ? 'step own' : 'step', title: full }),
    ];
  };
  const share = formatPercent(steps[steps.length - 1].weight, slice.weight);
  return [h('strong', {}, `Hottest path, ${share}`), ...steps.flatMap(item)];
}

/**
 * @param {Context} context
 * @param {number} cut samples whose stack was cut short
 */
export function doubts({ slice }, cut) {
  return [
    slice.count > 0 &&
      slice.count < FEW_SAMPLES &&
      'So few samples give only rough shares; run longer, or raise -F.',
    cut > 0 &&
      cut >= WORTH_A_MENTION * slice.count &&
      `${formatPercent(cut, slice.count)} of the stacks were cut short, so totals are too low.`,
  ].flatMap((text) => text || []);
}

/**
 * @param {Context} context
 * @param {OwnFunction[]} own
 * @param {number} unnamed the weight without a name
 * @returns {import('dom.js').Child[]}
 */
export function nextItems({ profile, slice, update }, own, unnamed) {
  const foreign = own.reduce((rest, { weight }) => rest - weight, slice.weight);
  const next = h('strong', {}, 'Next');
  if (unnamed > slice.weight / 2) {
    return [next, 'Most samples have no name. The commands that give them one are below.'];
  }
  if (!profile.hasStacks && foreign > 0.3 * slice.weight) {
    return [next, 'To see who calls the libraries, record with', h('code', {}, 'tcollect -g')];
  }
  if (!own.length) return [];
  const [fn, line] = [own[0].fn, own[0].line || -1];
  const label = `Open ${profile.functions[fn].name} in ${placeOfOwn(profile, own[0])}`;
  return [next, button(label, () => update({ view: 'source', fn, line }), { class: 'step link' })];
}

/**
 * @param {Context} context
 * @param {import('types.js').Finding} finding
 */
export function adviceItem({ update }, { percent, headline, place, evidence, remedy, fn, line }) {
  const open = () => update({ view: 'source', fn, line: line || -1 });
  return h(
    'li',
    {},
    h(
      'div',
      {},
      h('span', 'badge', `${percent.toFixed(0)}%`),
      h('strong', {}, headline[0].toUpperCase() + headline.slice(1)),
      place && (fn < 0 ? place : button(place, open, { class: 'step link' })),
    ),
    h('p', 'muted', evidence),
    h('p', {}, remedy),
  );
}
