// Clicks on things that a click rebuilds, moves or replaces. The second click of a double click
// belongs to what got the first, whatever lies under the pointer by then.

const DRAG_PIXELS = 4;

/** @type {{target: EventTarget|null, second: (() => void)|null}} */
let first = { target: null, second: null };
let pressed = { clientX: 0, clientY: 0 };

/**
 * Says, while a click is being handled, what a second one is to do.
 * @param {() => void} action
 */
export function onSecondClick(action) {
  first.second = action;
}

/**
 * Whether the click ends a drag, as in selecting text.
 * @param {MouseEvent} event
 */
export function endsDrag({ clientX, clientY }) {
  return Math.hypot(clientX - pressed.clientX, clientY - pressed.clientY) > DRAG_PIXELS;
}

/** @param {MouseEvent} event */
function belongsToFirst({ detail, target }) {
  return detail > 1 && (first.second !== null || target !== first.target);
}

export function watchClicks() {
  addEventListener(
    'mousedown',
    (event) => {
      pressed = event;
      if (belongsToFirst(event)) event.preventDefault();
    },
    true,
  );
  addEventListener(
    'click',
    (event) => {
      if (!belongsToFirst(event)) {
        first = { target: event.target, second: null };
        return;
      }
      event.stopPropagation();
      if (event.detail === 2 && first.second) first.second();
    },
    true,
  );
}
