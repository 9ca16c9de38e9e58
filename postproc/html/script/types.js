// The data that tprof puts in the page, and the shapes that the scripts share. A field named after
// a table (`fn`, `module`, `path`, `rank`) is an index into it, and -1 means none.

/**
 * @typedef {'user'|'shared'|'kernel'|'kmod'|'generated'|'interpreted'|'unknown'|'none'} Kind
 */

/**
 * @typedef {object} EventInfo
 * @property {string} name
 * @property {'count'|'cpu'|'wait'|'wall'|'heap'} kind
 * @property {'count'|'nanoseconds'|'bytes'} unit of its weights
 * @property {boolean} userOnly
 * @property {number} samples
 * @property {number} weight
 * @property {number} lost
 * @property {number} throttled
 */

/**
 * @typedef {object} FunctionInfo
 * @property {string} full
 * @property {string} short empty when it is the same
 * @property {string} name the one of them that is shown; names.js sets it
 * @property {number} module
 * @property {number} path
 * @property {boolean} inlined
 * @property {boolean} unnamed
 * @property {boolean} lumped it stands for all the unnamed code of its module, in a comparison
 * @property {boolean} own it is the user's code
 * @property {boolean} parallel it is part of MPI or OpenMP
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
 * @property {number} path
 * @property {number} line
 * @property {string} where its lines, or its addresses
 * @property {number} depth
 * @property {number} parent a lower index
 * @property {string} note
 * @property {string} vector such as "256-bit" or "scalar"
 */

/**
 * @typedef {object} Finding
 * @property {number} percent
 * @property {string} headline
 * @property {string} place
 * @property {string} evidence
 * @property {string} remedy
 * @property {number} fn
 * @property {number} line or 0
 */

/**
 * @typedef {object} ProcessInfo
 * @property {string} command
 * @property {number} pid
 * @property {number} parent
 * @property {number} run the `index` of one of the runs
 * @property {string} [arguments]
 * @property {string} [telling] those that tell it from its namesakes
 * @property {number} [exit]
 */

/**
 * Mean weights of one run.
 * @typedef {{base: number, now: number, significant: boolean}} Change
 */

/**
 * @typedef {object} Changes
 * @property {Change} total
 * @property {(Change & {fn: number})[]} functions their self weights
 * @property {[number, number, number][]} calls caller, callee and sign of each significant change
 */

/**
 * @typedef {object} Comparison
 * @property {number} runs
 * @property {number} baseRuns
 * @property {''|'base'|'new'|'both'} withoutStacks
 * @property {(Changes|null)[]} events null unless both sides have samples of it
 * @property {number[]} subjects for each function, the one that it is compared as
 */

/**
 * @typedef {object} Header
 * @property {string} title
 * @property {[string, string][]} facts
 * @property {string[]} warnings
 * @property {EventInfo[]} events
 * @property {number} event the one to start with
 * @property {boolean} hasStacks
 * @property {boolean} fullNames how to start
 * @property {boolean} onlyOwnCode tprof had --own-code
 * @property {boolean} foldedByTprof it had that, --fold or --under
 * @property {number} elapsed seconds
 * @property {{used: number, sampled: number, usualGap: number}} [cpu] see struct cpu_time
 * @property {number} tick microseconds in one step of the timeline; 0 when there are no times
 * @property {number} ticks
 * @property {ModuleInfo[]} modules
 * @property {string[]} paths
 * @property {FunctionInfo[]} functions
 * @property {ProcessInfo[]} processes
 * @property {{name: string, process: number, tid: number, rank: number}[]} threads
 *     empty when there were too many samples to keep them apart
 * @property {{rank: number, host: string}[]} ranks
 * @property {{index: number, date: string, host: string, file: string, tags: string[]}[]} runs
 *     oldest first; empty for the ranks of a job
 * @property {string[]} missingRanks the warning about them
 * @property {Memory} [memory] of the run whose heap was largest
 * @property {Finding[]} advice about the whole run, the most at stake first
 * @property {LoopInfo[]} loops
 * @property {string} loopsNote what to say when none has samples
 * @property {number} loopFunctions how many were searched for loops; 0 for all
 * @property {Comparison} [comparison]
 */

/**
 * The most bytes in each step.
 * @typedef {object} Memory
 * @property {number} step seconds
 * @property {number[]} heap
 * @property {number[]} resident
 */

/**
 * Rows in order of event, thread and tick.
 * @typedef {object} Samples
 * @property {Int32Array} event
 * @property {Int32Array} thread
 * @property {Int32Array} tick
 * @property {Int32Array} node -1 where shape.js has left the row out
 * @property {Float64Array} count
 * @property {Float64Array} weight
 * @property {Int32Array} state see states.js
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
 * Each rank's weights in the heaviest functions; see struct rank_row.
 * @typedef {object} RankRows
 * @property {Int32Array} event
 * @property {Int32Array} rank
 * @property {Int32Array} fn
 * @property {Float64Array} self
 * @property {Float64Array} total
 */

/**
 * @typedef {object} Tables
 * @property {Frames} frames
 * @property {Int32Array} loopAt each location's innermost loop
 * @property {Int32Array} holderAt the function whose machine code has each location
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
 * @property {number} loop the innermost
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
 * What is charged to its callers: one function or module, or what a search of short or full names
 * finds.
 * @typedef {{by: 'function'|'module'|'name'|'full', index: number, text: string}} Fold
 */

/**
 * Everything that the URL fragment keeps.
 * @typedef {object} State
 * @property {string} view
 * @property {number} event
 * @property {number} from the first tick
 * @property {number} to the tick after the last, or 0 for the whole run
 * @property {number} thread
 * @property {number} process
 * @property {number} rank
 * @property {number} module only its functions are listed
 * @property {number} under the function where stacks start
 * @property {boolean} ownCode
 * @property {Fold[]} folds
 * @property {boolean} fullNames
 * @property {number} fn
 * @property {number} holder whose copy of it is shown
 * @property {number} loop
 * @property {number} line 0 is the code without one
 * @property {number[]} zoom the functions from the flame graph's root to its widest frame
 * @property {boolean} inverted
 * @property {boolean} baseWidths
 * @property {boolean} selfSpread
 * @property {string} search
 * @property {string} sort a column, after a minus sign when descending
 * @property {string} theme
 */

/**
 * @typedef {object} Context
 * @property {Profile} profile in the shape that the state asks for
 * @property {Profile} recorded as it came
 * @property {State} state
 * @property {import('slice.js').Slice} slice
 * @property {(change: Partial<State>) => void} update
 */

/** @typedef {{element: HTMLElement, render: (context: Context) => void}} View */

export {};
