// One function's instructions, with their heat and their loops.
import { fill, h } from 'dom.js';
import { baseName, formatPercent } from 'format.js';
import { codeColumn, heatColumns, indexOfLargest } from 'heat.js';
import { highlightInstruction } from 'highlight.js';
import { moduleOf } from 'slice.js';
import { placeOf } from 'source_pane.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Code} Code */
/** @typedef {import('types.js').Instruction} Instruction */
/** @typedef {import('source_pane.js').Subject} Subject */

const CODE_LEFT_OUT =
  'The page has the code of only the hottest functions. ' +
  'tprof --view asm --function NAME shows any.';
const TARGET_NAME = /(?<= <).+?(?=(\+0x[\da-f]+)?>$)/;

/**
 * Where the instruction is in the source of `fn`: for inlined code, the call. Or ''.
 * @param {Instruction} instruction
 * @param {number} fn
 */
function placeIn({ frames }, fn) {
  for (let at = frames.length - 3; at >= 0; at -= 3) {
    if (frames[at] === fn) return placeOf(frames[at + 1], frames[at + 2]);
  }
  return '';
}

/**
 * @param {import('types.js').LoopInfo[]} loops
 * @param {number} inner
 * @param {number} outer
 */
function isWithin(loops, inner, outer) {
  while (inner > outer) inner = loops[inner].parent;
  return inner === outer;
}

/**
 * @param {import('types.js').ModuleInfo} module
 * @param {Code} code
 */
function whyNoCode({ name, kind }, { reasons }) {
  if (kind === 'unknown' || kind === 'none') return 'There is no machine code to show.';
  return reasons.find((reason) => reason.startsWith(`${name}: `)) || CODE_LEFT_OUT;
}

/**
 * @param {Instruction[]} instructions
 * @param {import('types.js').Profile} profile
 * @returns {import('table.js').Column[]}
 */
function instructionColumns(instructions, { paths, loops, functions }) {
  const names = new Map(functions.map(({ full, name }) => [full, name]));
  const target = (/** @type {string} */ full) => names.get(full) || full;
  const digits = instructions.reduce((most, { address }) => Math.max(most, address.length), 7);
  const depths = instructions.map(({ loop }) => (loop < 0 ? 0 : loops[loop].depth));
  const deepest = depths.reduce((a, b) => Math.max(a, b), 0);
  const texts = instructions.map((each) => each.text.replace(TARGET_NAME, target));
  const address = (/** @type {number} */ row) => instructions[row].address;
  const text = (/** @type {number} */ row) => highlightInstruction(texts[row]);
  const bars = (/** @type {number} */ row) =>
    h('span', {}, ...Array.from({ length: depths[row] }, () => h('i')));
  const origin = (/** @type {number} */ row) => {
    const [, path, line] = instructions[row].frames.slice(-3);
    return line ? `${baseName(paths[path] || '')}:${line}` : '';
  };
  return [
    { id: 'address', title: 'Address', width: `${16 + 7.4 * digits}px`, cell: address },
    { id: 'origin', title: '', width: '160px', needs: 860, cell: origin },
    { id: 'loops', title: '', width: `${Math.min(4 * deepest, 48)}px`, cell: bars },
    codeColumn('Instruction', texts, text),
  ];
}

export class AssemblyPane {
  /** @param {import('types.js').Context['update']} update */
  constructor(update) {
    /** The row that was chosen here, as against those marked for a line chosen in the source. */
    this.chosen = -1;
    this.place = '';
    this.fn = -1;
    /** @type {import('types.js').LoopInfo|undefined} */
    this.loop = undefined;
    this.copies = h('select', { 'aria-label': 'Copy' });
    this.copies.addEventListener('change', () =>
      update({ fn: this.fn, holder: Number(this.copies.value), loop: -1 }),
    );
    this.about = h('span');
    this.note = h('p', 'note copies', this.about, this.copies);
    this.table = new Table('Assembly', { rowHeight: 20, style: 'listing' });
    this.element = h('div', 'fill', this.note, this.table.element);
  }

  /**
   * @param {Subject} subject
   * @param {{holder: number, weight: number}[]} copies
   */
  showCopies({ context: { profile, slice }, fn, holder }, copies) {
    const many = copies.length > 1;
    const option = (/** @type {(typeof copies)[0]} */ copy) => {
      const where = copy.holder === fn ? 'on its own' : `in ${profile.functions[copy.holder].name}`;
      const share = formatPercent(copy.weight, slice.weight);
      return h('option', { value: String(copy.holder) }, `${share} ${where}`);
    };
    this.note.hidden = !many && holder === fn;
    this.about.textContent = many
      ? `${copies.length} copies`
      : `As inlined in ${profile.functions[holder].name}.`;
    this.copies.hidden = !many;
    fill(this.copies, many ? copies.map(option) : []);
    this.copies.value = String(holder);
  }

  /**
   * @param {Subject} subject
   * @param {{holder: number, weight: number}[]} copies
   */
  show(subject, copies) {
    const { context, code, fn, holder, place, fresh, absence, choose } = subject;
    const { profile, state, slice } = context;
    const { frames, tree, loops } = profile;
    const instructions = code.listings.flatMap((each) =>
      each.fn === holder ? each.instructions : [],
    );
    const lineless = holder === fn ? placeOf(-1, 0) : '';
    const places = instructions.map((each) => placeIn(each, fn) || lineless);
    const rowAt = new Int32Array(profile.loopAt.length).fill(-1);
    instructions.forEach(({ locations }, row) => locations.forEach((at) => (rowAt[at] = row)));
    const tally = slice.tally(
      instructions.length,
      (node) => rowAt[frames.location[tree.frame[node]]],
    );
    const own = (/** @type {number} */ row) => places[row] !== '';
    const marked = (/** @type {number} */ row) =>
      state.loop >= 0
        ? isWithin(loops, instructions[row].loop, state.loop)
        : place !== '' && places[row] === place;
    const moved = fresh || place !== this.place;
    if (moved) this.chosen = -1;
    Object.assign(this, { place, fn, loop: loops[state.loop] });
    this.showCopies(subject, copies);
    this.table.show({
      rows: Array.from(instructions.keys()),
      empty: absence || whyNoCode(moduleOf(profile, fn), code),
      selected: this.chosen,
      rowClass: (row) => (marked(row) && 'marked') || (own(row) ? '' : 'foreign'),
      onSelect: (row) => {
        this.chosen = row;
        this.place = places[row];
        choose(places[row]);
      },
      columns: [...heatColumns(slice, tally), ...instructionColumns(instructions, profile)],
    });
    const wanted = instructions.some((_, row) => marked(row)) ? marked : own;
    const weights = tally.total.map((weight, row) => (wanted(row) ? 1 + weight : 0));
    if (moved && weights.some(Boolean)) this.table.centre(indexOfLargest(weights));
  }
}
