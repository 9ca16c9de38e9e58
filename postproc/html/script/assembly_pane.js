// One function's instructions, with their heat and their loops.
import { h } from 'dom.js';
import { baseName } from 'format.js';
import { heatColumns, indexOfLargest } from 'heat.js';
import { highlightInstruction } from 'highlight.js';
import { moduleOf } from 'slice.js';
import { placeOf } from 'source_pane.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Code} Code */
/** @typedef {import('types.js').Instruction} Instruction */

const CODE_LEFT_OUT =
  'The page has the code of only the hottest functions. ' +
  'tprof --view asm --function NAME shows any.';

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
 * The function whose machine code stands for `fn`: itself, or the hottest that it was inlined into.
 * @param {Code} code
 * @param {number} fn
 */
function holderOf({ listings }, fn) {
  if (listings.some((listing) => listing.fn === fn)) return fn;
  const found = listings.find(({ instructions }) => instructions.some((each) => placeIn(each, fn)));
  return found ? found.fn : fn;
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
 * @param {string[]} paths
 * @returns {import('table.js').Column[]}
 */
function instructionColumns(instructions, paths) {
  const digits = instructions.reduce((most, { address }) => Math.max(most, address.length), 7);
  const deepest = instructions.reduce((most, { loops }) => Math.max(most, loops), 0);
  const address = (/** @type {number} */ row) => instructions[row].address;
  const text = (/** @type {number} */ row) => highlightInstruction(instructions[row].text);
  const bars = (/** @type {number} */ row) =>
    h('span', {}, ...Array.from({ length: instructions[row].loops }, () => h('i')));
  const origin = (/** @type {number} */ row) => {
    const [, path, line] = instructions[row].frames.slice(-3);
    return line ? `${baseName(paths[path] || '')}:${line}` : '';
  };
  return [
    { id: 'address', title: 'Address', width: `${16 + 7.4 * digits}px`, cell: address },
    { id: 'loops', title: '', width: `${Math.min(4 * deepest, 48)}px`, cell: bars },
    { id: 'text', title: 'Instruction', width: 'minmax(0, 1fr)', cell: text },
    { id: 'origin', title: '', width: '160px', numeric: true, needs: 700, cell: origin },
  ];
}

export class AssemblyPane {
  constructor() {
    /** The row that was chosen here, as against those marked for a line chosen in the source. */
    this.chosen = -1;
    this.place = '';
    this.note = h('p', 'note');
    this.table = new Table('Assembly', { rowHeight: 20, style: 'listing' });
    this.element = h('div', 'fill', this.note, this.table.element);
  }

  /** @param {import('source_pane.js').Subject} subject */
  show({ slice, code, fn, place, fresh, choose }) {
    const { profile } = slice;
    const { frames, tree } = profile;
    const holder = holderOf(code, fn);
    const instructions = code.listings.flatMap((each) =>
      each.fn === holder ? each.instructions : [],
    );
    const places = instructions.map((each) => placeIn(each, fn));
    const rowAt = new Int32Array(profile.loopAt.length).fill(-1);
    instructions.forEach(({ locations }, row) => locations.forEach((at) => (rowAt[at] = row)));
    const tally = slice.tally(
      instructions.length,
      (node) => rowAt[frames.location[tree.frame[node]]],
    );
    const own = (/** @type {number} */ row) => holder === fn || places[row] !== '';
    const marked = (/** @type {number} */ row) => place !== '' && places[row] === place;
    const moved = fresh || place !== this.place;
    if (moved) this.chosen = -1;
    this.place = place;
    this.note.textContent = holder === fn ? '' : `As inlined in ${profile.functions[holder].name}.`;
    this.table.show({
      rows: Array.from(instructions.keys()),
      empty: whyNoCode(moduleOf(profile, fn), code),
      selected: this.chosen,
      rowClass: (row) => (marked(row) && 'marked') || (own(row) ? '' : 'foreign'),
      onSelect: (row) => {
        this.chosen = row;
        this.place = places[row];
        choose(places[row]);
      },
      columns: [...heatColumns(slice, tally), ...instructionColumns(instructions, profile.paths)],
    });
    const wanted = place ? marked : own;
    const weights = tally.total.map((weight, row) => (wanted(row) ? 1 + weight : 0));
    if (moved && weights.some(Boolean)) this.table.centre(indexOfLargest(weights));
  }
}
