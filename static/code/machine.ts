/**
 * The state of one analysis. The machine walks code as an interpreter would, over `Value`s in place of real values:
 * it takes every branch, and enters a function once for each call so that two callers' arguments never mix.
 */
import type { Node } from 'oxc-parser'
import { getOrCreate } from '../../evidence/values.ts'
import type { Capability } from '../../evidence/words.ts'
import type { Fact, Flow, Observation, Site, Step } from './facts.ts'
import { newShape, ref, UNKNOWN } from './values.ts'
import type { Callable, Cell, Closure, Connection, Frame, Routine, Scope, Taint, Template, Value } from './values.ts'

/** The package's files, as the machine sees them. */
export interface Sources {
  /** The files that a specifier names from `importer`: none where it is missing, `undefined` for another package. */
  resolve(specifier: string, importer: string): string[] | undefined
  /** `undefined` for a file that cannot be read. */
  text(file: string): string | undefined
  /** The same for a file that is read as data, which does not make it code. */
  data(file: string): string | undefined
  /** Asked before each parse, so that a crash can be charged to its file and avoided on the next try. */
  mayParse(file: string): boolean
}

/** A call, as the functions that model an outside API see it. */
export interface Call {
  args: readonly Value[]
  offset: number
  isNew?: boolean
}

/** The parts of the walk that call each other, handed over once so that their files form no cycle. */
export interface Walk {
  evaluate(machine: Machine, node: Node, scope: Scope): Value
  runBody(machine: Machine, closure: Closure, frame: Frame): void
  invoke(machine: Machine, callee: Value, self: Value, call: Call): Value
  /** Calls what the package hands to outside code. */
  callBack(machine: Machine, callee: Value, call: Call, self?: Value): Value
  callApi(machine: Machine, name: string, call: Call): Value
  useConnection(machine: Machine, connection: Connection, method: string, call: Call): Value
  load(machine: Machine, specifier: Value, offset: number): Value
  /** Analyses a text that the code evaluates. */
  runText(machine: Machine, code: string, offset: number): Value
}

const MAX_READERS = 8
const MAX_FREE_NOTE = 1000
const HOST_NAME = /\w\\?\.(?:com|org|net|io|ai|cn|co|dev)\b/

export function newFrame(file: string, variables: Scope, caller?: Frame, offset = 0): Frame {
  return {
    file,
    caller,
    offset,
    closure: undefined,
    args: [],
    self: UNKNOWN,
    entry: false,
    branch: 0,
    depth: caller ? caller.depth + 1 : 0,
    variables,
    returned: UNKNOWN,
    effects: { checksCaller: false, action: undefined },
  }
}

export const newScope = (parent?: Scope): Scope => ({ cells: new Map(), parent })

export class Machine {
  readonly facts: Fact[] = []
  readonly modules = new Map<string, Value>()
  /** What the package puts on the global object, and into the defaults of a client library, by the library's name. */
  readonly globals = newShape()
  /** The secrets that it sends through its own events, by the event's name. */
  readonly events = ref(newShape())
  /** The names for which any object has a setter. */
  readonly setters = new Set<string>()
  /** What has been thrown inside the innermost `try`. */
  thrown = UNKNOWN
  readonly routines = new Map<Callable, Routine>()
  /** Every function and class met. Those that nothing calls are entered at the end. */
  readonly closures: Closure[] = []
  readonly templates: Template[] = []
  readonly swept = { closures: 0, templates: 0 }
  /** Entries to run again, because something that they read has changed. */
  readonly woken = new Set<Frame>()
  /** Characters of source that may still be walked a second time. It grows with the source, so time stays linear. */
  fuel = 0
  /** The same, kept for calls that carry a secret or a URL. */
  reserve = 0
  frame = newFrame('', newScope())
  branch = 0
  branches = 0
  /** Inside evaluated text, everything is charged to the place that evaluates it. */
  pinned: Site | undefined
  readonly sources: Sources
  readonly walk: Walk
  /** Fuel for each character of source. */
  readonly effort: number
  readonly #apis = new Map<string, Value>()
  readonly #noted = new Set<string>()

  constructor(sources: Sources, walk: Walk, effort: number) {
    this.sources = sources
    this.walk = walk
    this.effort = effort
  }

  api(name: string): Value {
    return this.#apis.get(name) ?? getOrCreate(this.#apis, name, () => ref({ kind: 'api', name }))
  }

  site(offset: number): Site {
    return this.pinned ?? { file: this.frame.file, offset }
  }

  /** Records an observation. With a `key`, the same one at the same place is recorded once. */
  note(offset: number, observation: Observation, key?: string): void {
    if (key !== undefined && key.length > MAX_FREE_NOTE && !this.spend(key.length)) return
    const site = this.site(offset)
    const before = this.#noted.size
    if (key === undefined || this.#noted.add(`${site.file}:${site.offset}:${observation.kind}:${key}`).size > before) {
      this.facts.push({ ...observation, site })
    }
  }

  /** Takes from the reserve. Work that it cannot pay for is left undone, and the scan is then incomplete. */
  spend(characters: number): boolean {
    if (this.reserve >= characters) return (this.reserve -= characters) >= 0
    const detail = 'there are more flows of data than the analysis may follow'
    this.note(0, { kind: 'gap', reason: 'too-complex', detail }, '')
    return false
  }

  /** Told of each value that a comparison or a test looks at. */
  tested({ texts: [content], refs: [target] }: Value): void {
    const source = target?.kind === 'pattern' ? target.source : content
    if (source !== undefined && source.length < 200 && HOST_NAME.test(source)) this.frame.effects.testsHost = true
  }

  can(offset: number, capability: Capability, detail: string): void {
    this.note(offset, { kind: 'capability', capability, detail }, capability + detail)
  }

  taint(kind: Taint['kind'], name: string, offset: number, more?: Pick<Taint, 'issuers' | 'holds'>): Taint {
    return {
      kind,
      name,
      site: this.site(offset),
      frame: this.frame,
      conditional: this.frame.closure !== undefined && this.branch !== this.frame.branch,
      ...more,
    }
  }

  /** Each taint's way to a sink at `offset`: out of the calls that it was read in, and into those that are open now. */
  flows(taints: readonly Taint[], offset: number, sink: string): Flow[] {
    const open = taints.length ? chainOf(this.frame) : []
    return taints.map(({ kind, name, issuers = [], holds, conditional, doubtful, site, frame }) => {
      const origin = chainOf(frame)
      const steps = (chain: Frame[], other: Frame[], verb: string): Step[] =>
        chain.flatMap(at =>
          at.caller && at.closure && !at.entry && !other.includes(at) && !this.pinned
            ? {
                file: at.caller.file,
                offset: at.offset,
                step: `${verb} ${at.closure.routine.node.id?.name ?? 'a function'}`,
              }
            : [],
        )
      const path = [
        { ...site, step: `source: ${name}` },
        ...steps(origin, open, 'comes out of'),
        ...steps(open, origin, 'goes into').reverse(),
        { ...this.site(offset), step: `sink: ${sink}` },
      ]
      return { kind, name, issuers, holds, conditional, doubtful, path }
    })
  }
}

function chainOf(frame: Frame): Frame[] {
  const chain: Frame[] = []
  for (let at: Frame | undefined = frame; at; at = at.caller) chain.push(at)
  return chain
}

/** Reads a cell, and remembers who did. */
export function readCell({ frame, branch, effort }: Machine, cell: Cell): Value {
  if (effort > 0 && cell.branch !== branch && frame.closure) {
    if (!cell.readers) cell.readers = [frame]
    else if (cell.readers.length < MAX_READERS && !cell.readers.includes(frame)) cell.readers.push(frame)
  }
  return cell.value
}
