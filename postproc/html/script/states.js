// What a thread was doing, in a profile recorded with --wall.

/** In the order of enum row_state. Each key is also a colour of the theme. */
export const STATE_NAMES = {
  running: 'Running',
  preempted: 'Preempted',
  lock: 'Lock',
  disk: 'Disk',
  peer: 'Pipe, socket or poll',
  asleep: 'Sleep or other',
};

export const RUNNING = 0;

/** @param {import('types.js').EventInfo} event */
export function hasStates({ kind }) {
  return kind === 'wall' || kind === 'wait';
}
