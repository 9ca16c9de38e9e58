// Showing and finding names. tprof has shortened them already.
import { baseName } from 'format.js';

/** @typedef {import('types.js').Profile} Profile */
/** @typedef {import('types.js').FunctionInfo} FunctionInfo */

/**
 * Sets each function's `name`.
 * @param {Profile} profile
 * @param {boolean} fullNames
 */
export function chooseNames({ functions }, fullNames) {
  for (const info of functions) info.name = (!fullNames && info.short) || info.full;
}

/**
 * A name's scope, which can be cut where room is short, and its method. A lambda stays with the
 * function that has it.
 * @param {string} name
 */
export function splitName(name) {
  let split = 0;
  let depth = 0;
  for (const { 0: token, index = 0 } of name.matchAll(/\boperator\b|->|::(?!\{)|[<({[\]})>]/g)) {
    if (!depth && token === 'operator') break;
    if ('<({['.includes(token)) depth++;
    if ('>)}]'.includes(token)) depth--;
    const callsLambda = name[index - 1] === '}' && name.startsWith('::operator()', index);
    if (!depth && token === '::' && !callsLambda) split = index;
  }
  return [name.slice(0, split), name.slice(split)];
}

/**
 * @param {string} search
 * @returns {RegExp|SyntaxError|null} null for plain text
 */
function compile(search) {
  if (!/^\/.+\/$/.test(search)) return null;
  try {
    return new RegExp(search.slice(1, -1), 'i');
  } catch (error) {
    return /** @type {SyntaxError} */ (error);
  }
}

/**
 * What is wrong with a /regular expression/, or ''.
 * @param {string} search
 */
export function searchProblem(search) {
  const pattern = compile(search);
  if (!(pattern instanceof SyntaxError)) return '';
  const reason = pattern.message.replace(/^.*: /, '').toLowerCase();
  return `Not a regular expression (${reason}), so it is searched for as text.`;
}

/**
 * What a search finds: plain text in any letter case, or a /regular expression/.
 * @param {string} search
 * @returns {(text: string) => boolean}
 */
export function matcher(search) {
  const pattern = compile(search);
  if (pattern instanceof RegExp) return (text) => pattern.test(text);
  const wanted = search.trim().toLowerCase();
  return (text) => text.toLowerCase().includes(wanted);
}

/**
 * What short names hide is searched only when it is asked for, as by pasting a full name.
 * Otherwise "string" would find every template that holds one.
 * @param {string} search
 * @param {boolean} fullNames
 * @returns {(info: FunctionInfo) => boolean}
 */
export function nameMatcher(search, fullNames) {
  const matches = matcher(search);
  const whole = fullNames || (!compile(search) && /[<(]|_MOD_/i.test(search));
  return ({ full, short }) => matches(short || full) || (whole && matches(full));
}

/**
 * Finds functions by name, module or source file.
 * @param {Profile} profile
 * @param {string} search
 * @param {boolean} fullNames
 * @returns {(fn: number) => boolean}
 */
export function functionMatcher({ functions, modules, paths }, search, fullNames) {
  const [matches, matchesName] = [matcher(search), nameMatcher(search, fullNames)];
  return (fn) => {
    const { module, path } = functions[fn];
    const places = [modules[module].name, baseName(paths[path] || '')];
    return matchesName(functions[fn]) || places.some(matches);
  };
}
