// Colours for a line of source or an instruction. It knows no language, only what many look like.
import { h } from 'dom.js';

const KEYWORDS =
  'auto|bool|break|case|char|class|const|continue|default|do|double|else|end|enum|' +
  'float|fn|for|function|goto|if|impl|inline|int|let|long|loop|match|mut|return|short|size_t|' +
  'sizeof|static|struct|switch|template|typedef|unsigned|void|volatile|while';

// The groups of each pattern are, in order, the classes below.
const TOKEN_CLASSES = ['comment', 'string', 'keyword', 'literal'];
const SOURCE_TOKENS = new RegExp(
  [
    /(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?: .*|\/|$))/.source,
    /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)')/.source,
    `\\b(${KEYWORDS})\\b`,
    /\b(\d[\w.]*)/.source,
  ].join('|'),
  'g',
);
const INSTRUCTION_TOKENS = /( ; .*)|(<.*>)|(^\S+)|\b(\d\w*)/g;

/**
 * @param {string} text
 * @param {RegExp} tokens
 */
function highlight(text, tokens) {
  const line = h('span', { title: text.trim() });
  let end = 0;
  for (const match of text.matchAll(tokens)) {
    const style = TOKEN_CLASSES[match.slice(1).findIndex(Boolean)];
    line.append(text.slice(end, match.index), h('span', style, match[0]));
    end = (match.index || 0) + match[0].length;
  }
  line.append(text.slice(end));
  return line;
}

/** @param {string} text */
export function highlightSource(text) {
  return highlight(text, SOURCE_TOKENS);
}

/** @param {string} text */
export function highlightInstruction(text) {
  return highlight(text, INSTRUCTION_TOKENS);
}
