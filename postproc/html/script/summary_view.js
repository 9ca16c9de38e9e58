// The first thing to read: how much was recorded, what is missing and how to get it, what is hot.
import { numberColumn, shareColumn, textColumn } from 'columns.js';
import { card, fill, h, tile } from 'dom.js';
import {
  formatCount,
  formatCounted,
  formatDuration,
  formatPercent,
  formatWeight,
} from 'format.js';
import { functionList, moduleList } from 'list_views.js';
import { eachSample, sampledKeys } from 'slice.js';
import { Table } from 'table.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('types.js').Tally} Tally */

const HOTTEST_ROWS = 10;

/**
 * @param {Context} context
 * @param {Tally} unnamed by module
 */
function headlineTiles({ profile, state, slice }, unnamed) {
  const { event } = slice;
  const sum = (/** @type {Float64Array} */ values) => values.reduce((a, b) => a + b, 0);
  const elapsed = state.to ? (state.to - state.from) * profile.tick * 1e3 : profile.elapsed * 1e9;
  const busy = event.time && elapsed ? `${(slice.weight / elapsed).toFixed(2)} CPUs busy` : '';
  const cut = slice.tallyFunctions(1, ({ module }) =>
    profile.modules[module].kind === 'none' ? 0 : -1,
  );
  const throttled = event.throttled ? `, throttled ${formatCounted(event.throttled, 'time')}` : '';
  return [
    tile(
      event.time ? 'CPU time' : event.name,
      formatWeight(slice.weight, event),
      formatCounted(slice.count, 'sample'),
    ),
    tile('Elapsed', formatDuration(elapsed), busy),
    tile(
      'Lost',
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
    profile.hasStacks &&
      tile(
        'Complete stacks',
        formatPercent(slice.count - cut.totalCount[0], slice.count),
        `${formatCount(cut.totalCount[0])} cut short`,
      ),
  ];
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
        detail && h('p', 'muted', detail),
        fix && h('code', {}, fix),
      );
    });
}

/**
 * @param {Context} context
 * @returns {import('table.js').Content}
 */
function eventList({ profile: { events }, state, update }) {
  return {
    rows: Array.from(events.keys()),
    selected: events.length > 1 ? state.event : undefined,
    onSelect: (event) => update({ event }),
    columns: [
      textColumn('Event', (row) => events[row].name, {
        width: 'minmax(60px, 1fr)',
        cell: (row) => events[row].name,
      }),
      numberColumn('Samples', (row) => events[row].samples, formatCount),
      numberColumn(
        'Total',
        (row) => events[row].weight,
        (weight, row) => formatWeight(weight, events[row]),
        { needs: 480 },
      ),
      numberColumn('Lost', (row) => events[row].lost, formatCount, { width: '64px' }),
      numberColumn('Throttled', (row) => events[row].throttled, formatCount),
    ],
  };
}

/**
 * @param {Context} context
 * @returns {import('table.js').Content}
 */
function processList({ profile, state, slice }) {
  const { samples, threads } = profile;
  const commands = [...new Set(threads.map(({ command }) => command))];
  const rowOfCommand = new Map(commands.map((command, row) => [command, row]));
  const rowOfThread = threads.map(({ command }) => rowOfCommand.get(command) || 0);
  const weights = new Float64Array(commands.length);
  const members = commands.map(() => new Set());
  eachSample(profile, samples, state, (sample) => {
    const thread = samples.thread[sample];
    weights[rowOfThread[thread]] += samples.weight[sample];
    members[rowOfThread[thread]].add(thread);
  });
  return {
    rows: Array.from(commands.keys()).filter((row) => members[row].size),
    sort: ['-share'],
    columns: [
      textColumn('Process', (row) => commands[row], { cell: (row) => commands[row] }),
      numberColumn('Threads', (row) => members[row].size, formatCount),
      shareColumn('Share', weights, slice.weight),
    ],
  };
}

export class SummaryView {
  /** @param {import('types.js').Profile} profile */
  constructor(profile) {
    const table = (/** @type {string} */ label) => new Table(label, { style: 'inset' });
    this.functions = table('Hottest functions');
    this.modules = table('Hottest modules');
    this.processes = table('Processes');
    this.events = table('Events');
    this.tiles = h('div', 'tiles');
    this.problems = h('ul', 'problems');
    this.unresolved = card('Unresolved code, and how to name it', this.problems);
    const facts = profile.facts.flatMap(([label, value]) => [
      h('dt', {}, label),
      h('dd', {}, value),
    ]);
    this.element = h(
      'div',
      'summary',
      this.tiles,
      profile.warnings.length > 0 &&
        h(
          'ul',
          { class: 'warnings', 'aria-label': 'Warnings' },
          ...profile.warnings.map((warning) => h('li', {}, warning)),
        ),
      h(
        'div',
        'cards',
        h(
          'div',
          {},
          card('Hottest functions', this.functions.element),
          card('Modules', this.modules.element),
          this.unresolved,
        ),
        h(
          'div',
          {},
          card('Events', this.events.element),
          profile.threads.length > 0 && card('Processes', this.processes.element),
          card('Recording', h('dl', {}, ...facts)),
        ),
      ),
    );
  }

  /** @param {Context} context */
  render(context) {
    const { profile, slice, update } = context;
    const unnamed = slice.tallyFunctions(profile.modules.length, (info) =>
      info.unnamed ? info.module : -1,
    );
    fill(this.tiles, headlineTiles(context, unnamed));
    fill(this.problems, problemItems(context, unnamed));
    this.unresolved.hidden = !this.problems.firstChild;

    const { columns, rows, empty } = functionList(context);
    const { self } = slice.functions;
    this.functions.show({
      columns,
      empty,
      rows: rows
        .filter((fn) => self[fn])
        .sort((a, b) => self[b] - self[a])
        .slice(0, HOTTEST_ROWS),
      sort: ['-self'],
      onOpen: (fn) => update({ fn, view: 'functions' }),
    });
    this.modules.show({ ...moduleList(context), sort: ['-self'], onSort: undefined });
    this.events.show(eventList(context));
    if (profile.threads.length) this.processes.show(processList(context));
  }
}
