// The first thing to read: how much was recorded, what is missing and how to get it, what is hot.
import { numberColumn, textColumn } from 'columns.js';
import { verdictOf } from 'compare_view.js';
import { button, card, fill, h, shortNote, tile } from 'dom.js';
import {
  formatCount,
  formatCounted,
  formatDuration,
  formatGrowth,
  formatPercent,
  formatWeight,
} from 'format.js';
import { functionList, moduleList } from 'list_views.js';
import { memoryChart } from 'memory_chart.js';
import { adviceItem, doubts, findOwnCode, nextItems, ownList, pathItems } from 'overview.js';
import { programList } from 'processes.js';
import { eachSample, sampledKeys } from 'slice.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('types.js').Tally} Tally */

const HOTTEST_ROWS = 8;
const FINDINGS_SHOWN = 3;
const FEW_WARNINGS = 3;

/** @param {Float64Array} values */
function sum(values) {
  return values.reduce((a, b) => a + b, 0);
}

/** @type {Record<string, string>} */
const KIND_TITLES = { cpu: 'CPU time', wall: 'Time of all threads', wait: 'Time waiting' };

/**
 * Whether neither the page nor tprof has filtered out any CPU time.
 * @param {Context} context
 */
function holdsWholeRun({ profile: { cpu }, slice: { event, weight } }) {
  return !!cpu && event.kind === 'cpu' && Math.abs(weight / 1e9 - cpu.sampled) < 1e-4;
}

/**
 * The kernel's own count, which no filter can narrow.
 * @param {Context} context
 */
function usedTile(context) {
  const { cpu } = context.profile;
  if (!cpu) return null;
  const { used, sampled, usualGap } = cpu;
  return tile(
    holdsWholeRun(context) ? 'CPU used' : 'CPU used, whole run',
    formatDuration(used * 1e9),
    sampled < 0 ? '' : `${formatPercent(Math.min(sampled, used), used)} of it sampled`,
    sampled >= 0 && used - sampled > Math.max(usualGap, used / 20),
  );
}

/** @param {Context} context */
function costTiles(context) {
  const { profile, state, slice } = context;
  const { event } = slice;
  const { comparison } = profile;
  const runs = comparison ? comparison.runs : 1;
  const changes = comparison && comparison.events[state.event];
  const elapsed = state.to ? (state.to - state.from) * profile.tick * 1e3 : profile.elapsed * 1e9;
  const isCpu = event.kind === 'cpu';
  const used = profile.cpu && holdsWholeRun(context) ? profile.cpu.used * 1e9 : slice.weight;
  const busy = isCpu && elapsed ? `${(used / runs / elapsed).toFixed(2)} CPUs busy` : '';
  const remarks = [
    formatCounted(slice.count, 'sample') + (runs > 1 ? ` of ${runs} runs` : ''),
    event.userOnly && 'kernel not sampled',
  ];
  return [
    tile(
      KIND_TITLES[event.kind] || event.name,
      formatWeight(slice.weight, event),
      remarks.filter(Boolean).join(', '),
    ),
    usedTile(context),
    tile('Elapsed', formatDuration(elapsed), busy),
    !!changes &&
      tile(
        'Against the base',
        formatGrowth(changes.total.now, changes.total.base),
        `${verdictOf(changes.total)}, whole runs`,
        changes.total.significant && changes.total.now > changes.total.base,
      ),
  ];
}

/**
 * @param {Context} context
 * @param {Tally} unnamed by module
 * @param {number} cut samples whose stack was cut short
 */
function qualityTiles({ profile, slice }, unnamed, cut) {
  const { event } = slice;
  const throttled = event.throttled ? `, throttled ${formatCounted(event.throttled, 'time')}` : '';
  return [
    tile(
      slice.count === event.samples ? 'Lost' : 'Lost in the whole run',
      formatPercent(event.lost, event.lost + event.samples),
      formatCounted(event.lost, 'sample') + throttled,
      event.lost + event.throttled > 0,
    ),
    tile(
      'Unresolved',
      formatPercent(sum(unnamed.self), slice.weight),
      formatCounted(sum(unnamed.selfCount), 'sample'),
      sum(unnamed.self) > slice.weight / 100,
    ),
    profile.hasStacks
      ? tile(
          'Complete stacks',
          formatPercent(slice.count - cut, slice.count),
          `${formatCount(cut)} cut short`,
        )
      : null,
  ];
}

/**
 * Stacks that a filter makes start at a function are complete from there on.
 * @param {import('slice.js').Slice} slice
 */
function countCut(slice) {
  const { modules } = slice.profile;
  const isCut = (/** @type {{module: number}} */ { module }) => modules[module].kind === 'none';
  return slice.tallyFunctions(1, (info) => (isCut(info) ? 0 : -1)).totalCount[0];
}

/**
 * @param {Context} context
 * @param {Tally} unnamed
 */
function problemItems({ profile, slice }, unnamed) {
  return sampledKeys(unnamed)
    .sort((a, b) => unnamed.self[b] - unnamed.self[a])
    .map((row) => {
      const { name, reason, detail, fix } = profile.modules[row];
      const share = unnamed.selfCount[row]
        ? `${formatPercent(unnamed.self[row], slice.weight)} of the samples`
        : 'callers only';
      return h(
        'li',
        {},
        h('div', {}, h('strong', {}, name), h('span', 'badge', reason), h('span', 'muted', share)),
        detail && h('p', 'muted', shortNote(detail)),
        fix && h('code', {}, fix),
      );
    });
}

/**
 * Samples and totals follow the filters. Losses cannot, and then say so.
 * @param {Context} context
 * @returns {import('table.js').Content}
 */
function eventList({ profile, state, update }) {
  const { events, samples } = profile;
  const [counts, weights] = [0, 0].map(() => new Float64Array(events.length));
  events.forEach((_, event) =>
    eachSample(profile, samples, { ...state, event }, (row) => {
      counts[event] += samples.count[row];
      weights[event] += samples.weight[row];
    }),
  );
  const partial = events.some((event, row) => event.samples !== counts[row]);
  /** @type {(title: string, field: 'lost'|'throttled') => import('table.js').Column} */
  const loss = (title, field) =>
    numberColumn(title, (row) => events[row][field], formatCount, {
      title: partial ? `${title}, whole run` : title,
      width: partial ? '132px' : '88px',
      needs: field === 'lost' ? 0 : 560,
    });
  return {
    rows: Array.from(events.keys()),
    selected: events.length > 1 ? state.event : undefined,
    onSelect: (event) => update({ event }),
    columns: [
      textColumn('Event', (row) => events[row].name, {
        width: 'minmax(60px, 1fr)',
        cell: (row) => events[row].name,
      }),
      numberColumn('Samples', (row) => counts[row], formatCount),
      numberColumn(
        'Total',
        (row) => weights[row],
        (weight, row) => formatWeight(weight, events[row]),
        { needs: 480 },
      ),
      loss('Lost', 'lost'),
      loss('Throttled', 'throttled'),
    ],
  };
}

export class SummaryView {
  /** @param {import('types.js').Profile} profile */
  constructor(profile) {
    const table = (/** @type {string} */ label) => new Table(label, { style: 'inset' });
    this.functions = table('Hottest functions');
    this.own = table('Your code');
    this.modules = table('Hottest modules');
    this.programs = table('Programs');
    this.events = table('Events');
    this.tiles = h('div', 'tiles');
    this.warnings = h('ul', { class: 'warnings', 'aria-label': 'Warnings' });
    this.allWarnings = false;
    this.path = h('p', 'lead path');
    this.next = h('p', 'lead next');
    this.problems = h('ul', 'problems');
    this.unresolved = card('Unresolved code, and how to name it', this.problems);
    this.findings = h('ul', 'problems');
    const facts = profile.facts.flatMap(([label, value]) => [
      h('dt', {}, label),
      h('dd', {}, shortNote(value)),
    ]);
    const left = h(
      'div',
      {},
      card('Hottest functions', this.functions.element),
      card('Modules', this.modules.element),
      this.unresolved,
    );
    const right = h(
      'div',
      {},
      card(profile.hasStacks ? 'Your code, with its library calls' : 'Your code', this.own.element),
      profile.threads.length > 0 && card('Programs', this.programs.element),
      card('Events', this.events.element),
      card('Recording', h('dl', {}, ...facts)),
    );
    this.element = h(
      'div',
      'summary',
      this.tiles,
      this.warnings,
      h('div', 'card leads', this.path, this.next),
      !!profile.memory && card('Memory, over the whole run', memoryChart(profile.memory, profile)),
      profile.advice.length > 0 && card('Advice, from the whole run', this.findings),
      h('div', 'cards', left, right),
    );
  }

  /**
   * @param {Context} context
   * @param {string[]} texts
   */
  showWarnings({ update }, texts) {
    const shown = this.allWarnings || texts.length <= FEW_WARNINGS + 1 ? Infinity : FEW_WARNINGS;
    const showAll = () => {
      this.allWarnings = true;
      update({});
    };
    fill(this.warnings, [
      ...texts.slice(0, shown).map((text) => h('li', {}, shortNote(text))),
      shown < texts.length &&
        h('li', {}, button(`${texts.length - shown} more warnings`, showAll, { class: 'link' })),
    ]);
  }

  /** @param {Context} context */
  render(context) {
    const { profile, slice, update } = context;
    const unnamed = slice.tallyFunctions(profile.modules.length, (info) =>
      info.unnamed ? info.module : -1,
    );
    const [own, cut] = [findOwnCode(slice), countCut(slice)];
    fill(this.tiles, [...costTiles(context), ...qualityTiles(context, unnamed, cut)]);
    this.showWarnings(context, [...profile.warnings, ...doubts(context, cut)]);
    fill(this.path, pathItems(context));
    fill(this.next, nextItems(context, own, sum(unnamed.self)));
    const findings = profile.advice.slice(0, FINDINGS_SHOWN);
    fill(this.findings, findings.map((finding) => adviceItem(context, finding)));
    fill(this.problems, problemItems(context, unnamed));
    this.unresolved.hidden = !this.problems.firstChild;
    const urgent = sum(unnamed.self) > slice.weight / 2;
    this.unresolved.classList.toggle('urgent', urgent);

    const { columns, rows, empty, onOpen } = functionList(context);
    const { self } = slice.functions;
    this.functions.show({
      columns: columns.filter(({ id }) => ['function', 'self', 'total', 'module'].includes(id)),
      empty,
      rows: rows
        .filter((fn) => self[fn])
        .sort((a, b) => self[b] - self[a])
        .slice(0, HOTTEST_ROWS),
      sort: ['-self'],
      onOpen: (fn) => update({ fn, view: 'functions' }),
      onDoubleClick: onOpen,
    });
    this.own.show(ownList(context, own.slice(0, HOTTEST_ROWS)));
    this.modules.show({ ...moduleList(context), sort: ['-self'], onSort: undefined });
    this.events.show(eventList(context));
    if (profile.threads.length) this.programs.show(programList(context));
  }
}
