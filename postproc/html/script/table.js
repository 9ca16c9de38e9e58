// A sortable grid that builds only the rows in sight, so that its length costs nothing. A row is a
// number, which the columns turn into cells.
import { endsDrag, onSecondClick } from 'clicks.js';
import { button, clamp, fill, h, shortNote } from 'dom.js';

/**
 * @typedef {object} Column
 * @property {string} id
 * @property {string|Node} title
 * @property {string} width a CSS grid track
 * @property {(row: number) => import('dom.js').Child} cell
 * @property {(row: number) => number|string} [key] makes it sortable
 * @property {boolean} [numeric]
 * @property {number} [needs] it is left out of a table narrower than this, in pixels
 */

/**
 * @typedef {object} Content
 * @property {Column[]} columns
 * @property {number[]} rows
 * @property {string} [empty] what to say when there are no rows
 * @property {number} [selected]
 * @property {(row: number) => string} [rowClass]
 * @property {string[]} [sort] the first that names a column is used; "-id" is descending
 * @property {(row: number) => number} [parent] rows follow theirs, and sort among their siblings
 * @property {(sort: string) => void} [onSort] without it, the table keeps its own order
 * @property {(row: number) => void} [onSelect] a click, or the arrow keys
 * @property {(row: number) => void} [onOpen] Enter, or a double click; without onSelect, any click
 * @property {(row: number) => boolean} [isLink] such a row opens at a click, and is never selected
 * @property {(row: number) => void} [onDoubleClick] where one click has opened the row already
 */

const SPARE_ROWS = 6;
let tableCount = 0;

/**
 * @param {number[]} rows
 * @param {(row: number) => number} parent -1 for none
 */
function nest(rows, parent) {
  /** @type {Map<number, number[]>} */
  const children = new Map([-1, ...rows].map((row) => [row, []]));
  for (const row of rows) (children.get(parent(row)) || children.get(-1) || []).push(row);
  /** @type {(row: number) => number[]} */
  const below = (row) => (children.get(row) || []).flatMap((child) => [child, ...below(child)]);
  return below(-1);
}

export class Table {
  /**
   * @param {string} label
   * @param {{rowHeight?: number, style?: string}} [options]
   */
  constructor(label, options = {}) {
    const { rowHeight = 28, style = '' } = options;
    this.id = `table${tableCount++}`;
    this.rowHeight = rowHeight;
    /** @type {Content} */
    this.content = { columns: [], rows: [] };
    /** @type {Column[]} */
    this.columns = [];
    /** @type {number[]} */
    this.rows = [];
    this.ownSort = '';
    this.cursor = -1;
    this.head = h('div', { class: 'row head', role: 'row' });
    this.body = h('div', { class: 'rows', role: 'rowgroup' });
    this.message = h('p', 'empty');
    this.element = h(
      'div',
      { class: `table ${style}`, role: 'grid', tabindex: '0', 'aria-label': label },
      this.head,
      this.body,
      this.message,
    );
    this.element.style.setProperty('--row', `${rowHeight}px`);
    this.paintedAt = 0;
    this.element.addEventListener('scroll', () => {
      if (this.element.scrollTop !== this.paintedAt) this.paint();
    });
    this.element.addEventListener('keydown', (event) => this.onKey(event));
    this.body.addEventListener('click', (event) => this.onClick(event));
  }

  /** @param {Content} content */
  show(content) {
    const before = this.content.selected;
    this.content = content;
    const width = this.element.clientWidth;
    this.columns = content.columns.filter(({ needs = 0 }) => needs <= width);
    this.element.style.setProperty('--columns', this.columns.map((each) => each.width).join(' '));
    const sort = this.sortRows();
    if (content.parent) this.rows = nest(this.rows, content.parent);
    const focused = this.head.contains(document.activeElement);
    fill(
      this.head,
      this.columns.map((column) => this.heading(column, sort)),
    );
    const sorted = this.head.querySelector('[aria-sort] button');
    if (focused && sorted instanceof HTMLElement) sorted.focus();

    this.element.setAttribute('aria-rowcount', String(this.rows.length + 1));
    this.body.style.height = `${this.rows.length * this.rowHeight}px`;
    fill(this.message, [!this.rows.length && shortNote(content.empty || 'No samples.')]);
    this.cursor = content.selected === undefined ? -1 : this.rows.indexOf(content.selected);
    if (this.cursor >= 0 && content.selected !== before) this.reveal(this.cursor);
    this.paint();
  }

  /** @returns {string} the order that was used */
  sortRows() {
    const { columns, rows, sort = [] } = this.content;
    this.rows = rows;
    for (const wanted of [this.ownSort, ...sort]) {
      const { key } = columns.find(({ id }) => id === wanted.replace(/^-/, '')) || { key: null };
      if (!key) continue;
      const sign = wanted.startsWith('-') ? -1 : 1;
      this.rows = rows
        .map((row) => ({ row, value: key(row) }))
        .sort((a, b) => sign * (Number(a.value > b.value) - Number(a.value < b.value)))
        .map(({ row }) => row);
      return wanted;
    }
    return '';
  }

  /**
   * @param {Column} column
   * @param {string} sort
   */
  heading({ id, title, key, numeric }, sort) {
    const cell = h('div', { role: 'columnheader', class: numeric ? 'number' : '', 'data-id': id });
    const [first, second] = numeric ? [`-${id}`, id] : [id, `-${id}`];
    if (sort === id) cell.setAttribute('aria-sort', 'ascending');
    if (sort === `-${id}`) cell.setAttribute('aria-sort', 'descending');
    const resort = () => this.sortBy(sort === first ? second : first);
    cell.append(key && typeof title === 'string' ? button(title, resort) : title);
    return cell;
  }

  /** @param {string} sort */
  sortBy(sort) {
    this.element.scrollTop = 0;
    if (this.content.onSort) {
      this.content.onSort(sort);
    } else {
      this.ownSort = sort;
      this.show(this.content);
    }
  }

  paint() {
    const { scrollTop, clientHeight } = this.element;
    this.paintedAt = scrollTop;
    const first = Math.max(0, Math.floor(scrollTop / this.rowHeight) - SPARE_ROWS);
    const end = Math.ceil((scrollTop + clientHeight) / this.rowHeight) + SPARE_ROWS;
    this.body.style.paddingTop = `${first * this.rowHeight}px`;
    fill(
      this.body,
      this.rows.slice(first, end).map((row, i) => this.buildRow(row, first + i)),
    );
    if (this.cursor < first || this.cursor >= end) {
      this.element.removeAttribute('aria-activedescendant');
    } else {
      this.element.setAttribute('aria-activedescendant', `${this.id}-${this.cursor}`);
    }
  }

  /**
   * @param {number} row
   * @param {number} index
   */
  buildRow(row, index) {
    const { selected, rowClass, onSelect, onOpen } = this.content;
    const classes = [
      'row',
      rowClass && rowClass(row),
      (onSelect || onOpen) && 'active',
      index === this.cursor && 'cursor',
    ];
    return h(
      'div',
      {
        id: `${this.id}-${index}`,
        class: classes.filter(Boolean).join(' '),
        role: 'row',
        'aria-rowindex': String(index + 2),
        'aria-selected': String(row === selected),
      },
      ...this.columns.map(({ id, numeric, cell }) =>
        h('div', { role: 'gridcell', class: numeric ? 'number' : '', 'data-id': id }, cell(row)),
      ),
    );
  }

  /**
   * The scroll position that puts a row at the top, and how far less puts it at the bottom.
   * @param {number} index
   */
  sight(index) {
    const room = this.element.clientHeight - this.head.offsetHeight - this.rowHeight;
    return { top: index * this.rowHeight, room };
  }

  /** @param {number} index */
  reveal(index) {
    const { top, room } = this.sight(index);
    this.element.scrollTop = clamp(this.element.scrollTop, top - room, top);
    this.paint();
  }

  /**
   * Brings a row to the middle, unless it is well in sight.
   * @param {number} index
   */
  centre(index) {
    const { top, room } = this.sight(index);
    const middle = top - room / 2;
    if (Math.abs(this.element.scrollTop - middle) > room / 3) this.element.scrollTop = middle;
    this.paint();
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    const index = Math.floor(
      (event.clientY - this.body.getBoundingClientRect().top) / this.rowHeight,
    );
    if (endsDrag(event) || !(index in this.rows)) return;
    const row = this.rows[index];
    const { onOpen, onDoubleClick } = this.content;
    const onSelect = this.selectorOf(row);
    const [first, second] = onSelect ? [onSelect, onOpen] : [onOpen, onDoubleClick];
    if (!first) return;
    onSecondClick(() => second && second(row));
    first(row);
  }

  /** @param {number} row */
  selectorOf(row) {
    const { onSelect, isLink } = this.content;
    return isLink && isLink(row) ? undefined : onSelect;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.target !== this.element || !this.rows.length || event.altKey) return;
    const { onOpen = this.content.onSelect } = this.content;
    const page = Math.floor(this.element.clientHeight / this.rowHeight) - 1;
    /** @type {Record<string, number>} */
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    if (event.key in steps) {
      this.cursor = clamp(this.cursor + steps[event.key], 0, this.rows.length - 1);
      this.reveal(this.cursor);
      const onSelect = this.selectorOf(this.rows[this.cursor]);
      if (onSelect) onSelect(this.rows[this.cursor]);
    } else if (event.key === 'Enter' && onOpen && this.cursor >= 0) {
      onOpen(this.rows[this.cursor]);
    } else {
      return;
    }
    event.preventDefault();
  }
}
