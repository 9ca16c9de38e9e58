// Numbers and paths as the page shows them.

const grouped = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** @param {number} value */
export function formatCount(value) {
  return grouped.format(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatCounted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatPercent(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.05 ? '<0.1%' : `${percent.toFixed(1)}%`;
}

/**
 * @param {number} value
 * @param {[number, string][]} units largest first
 */
function formatScaled(value, units) {
  const [size, unit] = units.find(([least]) => value >= least * 0.9995) || units[units.length - 1];
  const scaled = value / size;
  return `${scaled >= 99.95 || size === 1 ? formatCount(scaled) : scaled.toPrecision(3)}${unit}`;
}

/** @param {number} nanoseconds */
export function formatDuration(nanoseconds) {
  if (!nanoseconds) return '0 s';
  return formatScaled(nanoseconds, [
    [1e9, ' s'],
    [1e6, ' ms'],
    [1e3, ' µs'],
    [1, ' ns'],
  ]);
}

/**
 * @param {number} weight
 * @param {import('types.js').EventInfo} event
 */
export function formatWeight(weight, event) {
  if (event.unit === 'nanoseconds') return formatDuration(weight);
  if (event.unit === 'bytes') {
    return formatScaled(weight, [
      [2 ** 40, ' TiB'],
      [2 ** 30, ' GiB'],
      [2 ** 20, ' MiB'],
      [2 ** 10, ' KiB'],
      [1, ' B'],
    ]);
  }
  if (weight < 1e6) return formatCount(weight);
  return formatScaled(weight, [
    [1e12, ' T'],
    [1e9, ' G'],
    [1e6, ' M'],
  ]);
}

/** @param {import('types.js').EventInfo} event */
export function amountTitle({ unit }) {
  return { nanoseconds: 'Time', bytes: 'Bytes', count: 'Count' }[unit];
}

/**
 * @param {number} change
 * @param {import('types.js').EventInfo} event
 */
export function formatChange(change, event) {
  return `${['−', '', '+'][Math.sign(change) + 1]}${formatWeight(Math.abs(change), event)}`;
}

/**
 * @param {number} now
 * @param {number} before
 */
export function formatGrowth(now, before) {
  if (now === before) return '0.0%';
  if (!before) return 'new';
  if (now >= 10 * before) return `×${formatCount(now / before)}`;
  return `${now < before ? '−' : '+'}${formatPercent(Math.abs(now - before), before)}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}
