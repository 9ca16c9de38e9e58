// The profile under one function, and with code charged to its callers: the page's --under,
// --own-code and --fold, by the rules of postproc/select/fold.c.
import { functionMatcher } from 'names.js';
import { closeTree, isFunction } from 'slice.js';

/** @typedef {import('types.js').Profile} Profile */
/** @typedef {import('types.js').Fold} Fold */
/** @typedef {import('types.js').State} State */

/** Makes a tree of some of another's nodes. They must be added in preorder. */
class TreeBuilder {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.frames = [-1];
    this.parents = [-1];
    /** For each old node, the new one that gets its samples; -1 drops them. */
    this.moved = new Int32Array(profile.tree.fn.length).fill(-1);
  }

  /**
   * @param {number} node
   * @param {number} parent a new node
   */
  add(node, parent) {
    this.frames.push(this.profile.tree.frame[node]);
    return this.parents.push(parent) - 1;
  }

  /** @returns {Profile} */
  finish() {
    const { profile, moved } = this;
    const frame = Int32Array.from(this.frames);
    const fn = frame.map((each) => (each < 0 ? -1 : profile.frames.fn[each]));
    const [samples, base] = [profile.samples, profile.base].map((rows) => ({
      ...rows,
      node: rows.node.map((node) => (node < 0 ? -1 : moved[node])),
    }));
    return { ...profile, samples, base, tree: closeTree(frame, fn, Int32Array.from(this.parents)) };
  }
}

/**
 * @param {Profile} profile
 * @param {number} top
 */
function keepUnder(profile, top) {
  const { fn, parent } = profile.tree;
  const builder = new TreeBuilder(profile);
  const { moved } = builder;
  for (let node = 1; node < fn.length; node++) {
    const above = moved[parent[node]];
    if (above >= 0 || fn[node] === top) moved[node] = builder.add(node, Math.max(above, 0));
  }
  return builder.finish();
}

/**
 * A stack that would lose every frame keeps those of its sampled address.
 * @param {Profile} profile
 * @param {boolean[]} folded by function
 */
function foldFunctions(profile, folded) {
  const { frame, fn, parent } = profile.tree;
  const { location } = profile.frames;
  const builder = new TreeBuilder(profile);
  const kept = new Int32Array(fn.length);
  const anchored = new Uint8Array(fn.length);
  const sampled = new Uint8Array(fn.length);
  for (const node of profile.samples.node) if (node >= 0) sampled[node] = 1;
  /** @type {(node: number) => number} */
  const addInlined = (node) => {
    const [inner, outer] = [frame[node], frame[parent[node]]];
    const inlined = outer === inner - 1 && location[outer] === location[inner];
    return builder.add(node, inlined ? addInlined(parent[node]) : kept[node]);
  };
  for (let node = 1; node < fn.length; node++) {
    const stays = !folded[fn[node]];
    kept[node] = stays ? builder.add(node, kept[parent[node]]) : kept[parent[node]];
    anchored[node] = anchored[parent[node]] || Number(stays && isFunction(profile, fn[node]));
    if (sampled[node]) builder.moved[node] = anchored[node] ? kept[node] : addInlined(node);
  }
  return builder.finish();
}

/**
 * @param {Profile} profile
 * @param {Fold} fold
 * @returns {(fn: number) => boolean}
 */
function foldTest(profile, { by, index, text }) {
  if (by === 'function') return (fn) => fn === index;
  if (by === 'module') return (fn) => profile.functions[fn].module === index;
  return functionMatcher(profile, text, by === 'full');
}

/** @param {Pick<State, 'under'|'ownCode'|'folds'>} state */
export function isShaped({ under, ownCode, folds }) {
  return under >= 0 || ownCode || folds.length > 0;
}

/**
 * The rows of its samples keep their numbers.
 * @param {Profile} profile
 * @param {Pick<State, 'under'|'ownCode'|'folds'>} state
 */
export function reshape(profile, { under, ownCode, folds }) {
  const shaped = under < 0 ? profile : keepUnder(profile, under);
  if (!ownCode && !folds.length) return shaped;
  const tests = folds.map((fold) => foldTest(profile, fold));
  const folded = profile.functions.map(
    ({ own }, fn) =>
      isFunction(profile, fn) && ((ownCode && !own) || tests.some((test) => test(fn))),
  );
  return foldFunctions(shaped, folded);
}

/**
 * The change that adds a fold. What was selected or zoomed into may be gone with it.
 * @param {State} state
 * @param {Fold} fold
 * @returns {Partial<State>}
 */
export function withFold({ folds }, fold) {
  const others = folds.filter((each) => JSON.stringify(each) !== JSON.stringify(fold));
  return { folds: [...others, fold], fn: -1, zoom: [] };
}
