// Who ran: each program's processes together, and each process with its arguments and parent.
import { numberColumn, shareColumn, textColumn } from 'columns.js';
import { h } from 'dom.js';
import { formatCount, formatWeight } from 'format.js';
import { matcher } from 'names.js';
import { eachSample } from 'slice.js';

/** @typedef {import('types.js').Context} Context */
/** @typedef {import('table.js').Content} Content */

/**
 * @param {import('types.js').Profile} profile
 * @param {import('slice.js').Filter} filter
 * @param {number[]} rowOfProcess
 */
function weighProcesses(profile, filter, rowOfProcess) {
  const { samples, threads } = profile;
  const [weights, threadCounts, processCounts] = [0, 0, 0].map(
    () => new Float64Array(rowOfProcess.length),
  );
  const [seenThreads, seenProcesses] = [new Set(), new Set()];
  eachSample(profile, samples, filter, (sample) => {
    weights[rowOfProcess[threads[samples.thread[sample]].process]] += samples.weight[sample];
    seenThreads.add(samples.thread[sample]);
  });
  for (const thread of seenThreads) {
    threadCounts[rowOfProcess[threads[thread].process]]++;
    seenProcesses.add(threads[thread].process);
  }
  for (const process of seenProcesses) processCounts[rowOfProcess[process]]++;
  const rows = Array.from(weights.keys()).filter((row) => threadCounts[row]);
  return { rows, weights, threadCounts, processCounts };
}

/**
 * @param {Context} context
 * @returns {Content}
 */
export function programList({ profile, state, slice, update }) {
  const { processes } = profile;
  const rowOfCommand = new Map(processes.map(({ command }, row) => [command, row]));
  const rowOfProcess = processes.map(({ command }) => rowOfCommand.get(command) || 0);
  const sums = weighProcesses(profile, state, rowOfProcess);
  const command = (/** @type {number} */ row) => processes[row].command;
  return {
    rows: sums.rows,
    sort: ['-share'],
    onOpen: hasManyProcesses(profile) ? () => update({ view: 'processes' }) : undefined,
    columns: [
      textColumn('Program', command, { cell: command }),
      numberColumn('Processes', (row) => sums.processCounts[row], formatCount),
      numberColumn('Threads', (row) => sums.threadCounts[row], formatCount),
      shareColumn('Share', sums.weights, slice.weight),
    ],
  };
}

/** @param {import('types.js').Profile} profile */
export function hasManyProcesses({ samples, threads }) {
  const processOf = (/** @type {number} */ thread) => threads[thread].process;
  return (
    threads.length > 0 &&
    samples.thread.some((thread) => processOf(thread) !== processOf(samples.thread[0]))
  );
}

/**
 * Choosing a process filters the other views, and leaves all of them here.
 * @param {Context} context
 * @returns {Content}
 */
export function processList({ profile, state, slice, update }) {
  const { processes } = profile;
  const filter = { ...state, process: -1, thread: -1 };
  const { rows, weights, threadCounts } = weighProcesses(profile, filter, [...processes.keys()]);
  const whole = weights.reduce((a, b) => a + b, 0);
  const matches = matcher(state.search);
  const command = (/** @type {number} */ row) => processes[row].command;
  const weigh = (/** @type {number} */ weight) => formatWeight(weight, slice.event);
  const all = (/** @type {number} */ row) => processes[row].arguments || '';
  const shown = (/** @type {number} */ row) =>
    state.fullNames ? all(row) : processes[row].telling || '';
  const exitCell = (/** @type {number} */ status) =>
    status >= 0 && h('span', status ? 'grew' : 'faint', String(status));
  return {
    rows: rows.filter((row) => [command(row), all(row), String(processes[row].pid)].some(matches)),
    empty: state.search ? 'Nothing matches the search.' : '',
    selected: state.process,
    sort: [state.sort, '-share'],
    onSort: (sort) => update({ sort }),
    onSelect: (process) => update({ process, thread: -1 }),
    onOpen: (process) => update({ process, thread: -1, view: 'functions' }),
    columns: [
      textColumn('Process', command, { cell: command, width: '140px' }),
      numberColumn('PID', (row) => processes[row].pid, String, { width: '76px' }),
      shareColumn('Share', weights, whole),
      numberColumn('Amount', (row) => weights[row], weigh, { needs: 760 }),
      numberColumn('Threads', (row) => threadCounts[row], formatCount, { needs: 1100 }),
      numberColumn('Parent', (row) => processes[row].parent, (pid) => pid > 0 && String(pid), {
        needs: 600,
      }),
      numberColumn('Exit', (row) => Number(processes[row].exit), exitCell, {
        width: '56px',
        needs: 680,
      }),
      textColumn('Arguments', shown, { cell: (row) => h('span', { title: all(row) }, shown(row)) }),
    ],
  };
}
