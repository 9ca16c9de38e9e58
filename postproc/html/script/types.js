// The data that tprof puts in the page, and the shapes that the scripts share. A field named after
// a table (`fn`, `module`, `path`, `rank`) is an index into it, and -1 means none.

/** @typedef {'user'|'shared'|'kernel'|'kmod'|'generated'|'unknown'|'none'} Kind */

/**
 * @typedef {object} EventInfo
 * @property {string} name
 * @property {boolean} time whether its weights are nanoseconds
 * @property {number} samples
 * @property {number} weight
 * @property {number} lost
 * @property {number} throttled
 */

/**
 * @typedef {object} FunctionInfo
 * @property {string} name
 * @property {number} module
 * @property {number} path
 * @property {boolean} inlined
 * @property {boolean} unnamed
 */

/**
 * @typedef {object} ModuleInfo
 * @property {string} name
 * @property {string} file
 * @property {Kind} kind
 * @property {string} names the file that gave them
 * @property {string} reason why some of its code has none
 * @property {string} detail
 * @property {string} fix
 * @property {string} noLines why it has none
 */

/**
 * @typedef {object} LoopInfo
 * @property {number} fn whose text has it
 * @property {number} holder whose machine code has it
 * @property {number} line
 * @property {string} where its lines, or its addresses
 * @property {number} depth
 * @property {number} parent
 * @property {string} note
 */

/**
 * @typedef {object} Comparison
 * @property {number} runs
 * @property {number} baseRuns
 * @property {(number[]|null)[]} significant for each event, the functions whose change exceeds the
 *     noise; null when the base lacks the event
 */

/**
 * @typedef {object} Header
 * @property {string} title
 * @property {[string, string][]} facts
 * @property {string[]} warnings
 * @property {EventInfo[]} events
 * @property {number} event the one to start with
 * @property {boolean} hasStacks
 * @property {number} elapsed seconds
 * @property {number} tick microseconds in one step of the timeline; 0 when there are no times
 * @property {number} ticks
 * @property {ModuleInfo[]} modules
 * @property {string[]} paths
 * @property {FunctionInfo[]} functions
 * @property {{name: string, command: string, tid: number, rank: number}[]} threads
 *     empty when there were too many samples to keep them apart
 * @property {{rank: number, host: string}[]} ranks
 * @property {LoopInfo[]} loops
 * @property {string} loopsNote what to say when none has samples
 * @property {number} loopFunctions how many were searched for loops; 0 for all
 * @property {Comparison} [comparison]
 */

/**
 * Rows in order of event, thread and tick.
 * @typedef {object} Samples
 * @property {Int32Array} event
 * @property {Int32Array} thread
 * @property {Int32Array} tick
 * @property {Int32Array} node
 * @property {Float64Array} count
 * @property {Float64Array} weight
 */

/**
 * One for each level of inlining at each location.
 * @typedef {{fn: Int32Array, path: Int32Array, line: Int32Array, location: Int32Array}} Frames
 */

/**
 * Every stack, in preorder. Node 0 is the root, and node n's descendants end before end[n].
 * @typedef {{frame: Int32Array, fn: Int32Array, parent: Int32Array, end: Int32Array}} Tree
 */

/**
 * Each rank's self weight in the heaviest functions, and in all others as function -1.
 * @typedef {{event: Int32Array, rank: Int32Array, fn: Int32Array, weight: Float64Array}} RankRows
 */

/**
 * @typedef {object} Tables
 * @property {Frames} frames
 * @property {Int32Array} loopAt each location's innermost loop
 * @property {Tree} tree
 * @property {Samples} samples
 * @property {Samples} base
 * @property {RankRows} rankRows only when `threads` is empty
 */

/** @typedef {Header & Tables} Profile */

/**
 * @typedef {object} Instruction
 * @property {string} address
 * @property {string} text
 * @property {number} loops how many it is in
 * @property {number[]} frames fn, path and line for each level of inlining, outermost first
 * @property {number[]} locations
 */

/**
 * @typedef {object} Code
 * @property {{fn: number, instructions: Instruction[]}[]} listings hottest first
 * @property {{fn: number, path: number, first: number, lines: string[], note: string}[]} excerpts
 * @property {string[]} reasons why modules have no machine code, each as "MODULE: reason"
 */

/**
 * Weights and sample counts, by node of the tree or by some other key.
 * @typedef {object} Tally
 * @property {Float64Array} self
 * @property {Float64Array} total
 * @property {Float64Array} selfCount
 * @property {Float64Array} totalCount
 */

/**
 * Everything that the URL fragment keeps.
 * @typedef {object} State
 * @property {string} view
 * @property {number} event
 * @property {number} from the first tick
 * @property {number} to the tick after the last, or 0 for the whole run
 * @property {number} thread
 * @property {number} rank
 * @property {number} fn
 * @property {number} line
 * @property {number[]} zoom the functions from the flame graph's root to its widest frame
 * @property {boolean} inverted
 * @property {boolean} baseWidths
 * @property {string} search
 * @property {string} sort a column, after a minus sign when descending
 * @property {string} theme
 */

/**
 * @typedef {object} Context
 * @property {Profile} profile
 * @property {State} state
 * @property {import('slice.js').Slice} slice
 * @property {(change: Partial<State>) => void} update
 */

/** @typedef {{element: HTMLElement, render: (context: Context) => void}} View */

export {};
