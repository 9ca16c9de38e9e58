// The boxes of a flame graph. A box gathers the nodes of the call tree that one chain of functions
// reaches, and finds its children only when it is wide enough to be drawn.

/** @typedef {import('slice.js').Slice} Slice */

export class Box {
  /**
   * @param {Box|null} parent
   * @param {number} fn
   */
  constructor(parent, fn) {
    this.parent = parent;
    this.fn = fn;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {number[]} */
    this.nodes = [];
    /** @type {number[]} when inverted, the sampled node that each of `nodes` was reached from */
    this.leaves = [];
    this.weight = 0;
    this.count = 0;
    this.waiting = 0;
    this.otherWeight = 0;
    this.otherCount = 0;
    /** @type {Box[]|null} */
    this.children = null;
  }

  /** The functions from the root to here. */
  path() {
    const path = [];
    for (let box = /** @type {Box} */ (this); box.parent; box = box.parent) path.push(box.fn);
    return path.reverse();
  }
}

export class FlameTree {
  /**
   * @param {Slice} slice gives the widths
   * @param {Slice|null} other the one it is compared with
   * @param {boolean} inverted
   * @param {number} [levels] how deep it goes
   */
  constructor(slice, other, inverted, levels = Infinity) {
    this.levels = levels;
    this.slice = slice;
    this.other = other;
    this.inverted = inverted;
    this.root = new Box(null, -1);
    this.root.nodes.push(0);
    Object.assign(this.root, { weight: slice.weight, count: slice.count });
    this.root.waiting = slice.waiting.total[0];
    if (other) Object.assign(this.root, { otherWeight: other.weight, otherCount: other.count });
  }

  /**
   * Widest first.
   * @param {Box} box
   */
  childrenOf(box) {
    if (box.children || box.depth >= this.levels) return box.children || [];
    const { fn, parent, end } = this.slice.profile.tree;
    const [weights, counts] = this.costs(this.slice);
    const [otherWeights, otherCounts] = this.costs(this.other || this.slice);
    const waiting = this.slice.waiting[this.inverted ? 'self' : 'total'];
    /** @type {Map<number, Box>} */
    const children = new Map();
    const add = (/** @type {number} */ node, /** @type {number} */ owner) => {
      if (node === 0 || !(counts[owner] || otherCounts[owner])) return;
      let child = children.get(fn[node]);
      if (!child) children.set(fn[node], (child = new Box(box, fn[node])));
      child.nodes.push(node);
      if (this.inverted) child.leaves.push(owner);
      child.weight += weights[owner];
      child.count += counts[owner];
      child.waiting += waiting[owner];
      child.otherWeight += otherWeights[owner];
      child.otherCount += otherCounts[owner];
    };
    if (!this.inverted) {
      for (const node of box.nodes)
        for (let at = node + 1; at < end[node]; at = end[at]) add(at, at);
    } else if (box.parent) {
      box.nodes.forEach((node, i) => add(parent[node], box.leaves[i]));
    } else {
      for (let node = 1; node < fn.length; node++) add(node, node);
    }
    box.nodes = box.leaves = [];
    box.children = [...children.values()]
      .filter((child) => child.count > 0)
      .sort((a, b) => b.weight - a.weight || a.fn - b.fn);
    return box.children;
  }

  /** @param {Slice} slice */
  costs({ nodes }) {
    return this.inverted ? [nodes.self, nodes.selfCount] : [nodes.total, nodes.totalCount];
  }

  /**
   * The box at the end of the path, or as far along it as there are samples.
   * @param {number[]} path
   */
  find(path) {
    let box = this.root;
    for (const fn of path) {
      const child = this.childrenOf(box).find((each) => each.fn === fn);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /**
   * The boxes of each level that are wide enough to see, when `widest` fills the width.
   * @param {Box} widest
   * @param {number} width
   */
  layOut(widest, width) {
    /** @type {{box: Box, x: number, width: number}[][]} */
    const levels = [];
    for (let box = /** @type {Box|null} */ (widest); box; box = box.parent) {
      levels[box.depth] = [{ box, x: 0, width }];
    }
    const scale = width / widest.weight;
    for (;;) {
      const next = [];
      for (let { box, x } of levels[levels.length - 1]) {
        for (const child of this.childrenOf(box)) {
          if (!(child.weight * scale >= 1)) break;
          next.push({ box: child, x, width: child.weight * scale });
          x += child.weight * scale;
        }
      }
      if (!next.length) return levels;
      levels.push(next);
    }
  }
}
