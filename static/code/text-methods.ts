/** The methods of strings. */
import { callFunctionsIn } from './calls.ts'
import type { Call, Machine } from './machine.ts'
import { isMask, narrow, PART_OF_STORE } from './origins.ts'
import { HOLE, listOf, mapTexts, mergeTaints, numeric, tainted, UNKNOWN, valueOf, withTaints } from './values.ts'
import type { Taint, Value } from './values.ts'

export const SLICING = new Set(['slice', 'substring', 'substr'])
const CUTTING = new Set(['match', 'matchAll', 'exec', 'split'])
const TEXT_METHODS: Record<string, (content: string) => string> = {
  trim: content => content.trim(),
  trimEnd: content => content.trimEnd(),
  trimStart: content => content.trimStart(),
  toLowerCase: content => content.toLowerCase(),
  toUpperCase: content => content.toUpperCase(),
  toString: (content: string) => content,
  normalize: content => content,
}
export const MAX_SPLIT = 512
/** So few characters of a secret are how a settings page shows which key is set. */
const HINT_LENGTH = 8

/** A pattern that takes any character at all. */
const ANY_CHARACTER = /(?:^|[^\\])\.|\\[wS]/

/** Whether a replacement puts a mask over characters that it does not write back, as `$1` and `$&` do. */
function masks({ refs: [pattern] }: Value, replacement: Value): boolean {
  if (pattern?.kind !== 'pattern' || !isMask(replacement) || /[a-z]{2}/i.test(pattern.source)) return false
  const [written = ''] = replacement.texts
  let group = 0
  const dropped = pattern.source.replace(/\((?!\?:)[^()]*\)/g, whole => (written.includes(`$${++group}`) ? '' : whole))
  return !/\$[&`'<]/.test(written) && ANY_CHARACTER.test(dropped)
}

/** What is cut from the text of a store, under no secret's name, may be anything from none of it to all. */
function cutOut(taints: readonly Taint[], hint: string, keepsAll = false): Value {
  const parts = narrow(taints, hint, keepsAll)
  return tainted(parts.map(part => (part.name.startsWith(PART_OF_STORE) ? { ...part, doubtful: true } : part)))
}

export function callOnText(machine: Machine, receiver: Value, name: string, { args, offset }: Call): Value | undefined {
  const [first = UNKNOWN, second = UNKNOWN] = args
  if (Object.hasOwn(TEXT_METHODS, name)) return mapTexts(receiver, TEXT_METHODS[name] as (content: string) => string)
  if (SLICING.has(name)) {
    const length =
      first.number !== undefined && first.number < 0 ? -first.number : first.number === 0 ? second.number : undefined
    const kept = length !== undefined && length > 0 && length <= HINT_LENGTH ? { ...receiver, taints: [] } : receiver
    const { number: from } = first
    if (from === undefined || (args.length > 1 && second.number === undefined)) return cutOut(kept.taints, '')
    return mapTexts(kept, content =>
      content.includes(HOLE) ? HOLE : content[name === 'substr' ? name : 'slice'](from, second.number),
    )
  }
  if (name === 'replace' || name === 'replaceAll') {
    callFunctionsIn(machine, { args, offset }, tainted(receiver.taints))
    if (masks(first, second)) return tainted(receiver.taints.filter(({ kind, holds }) => kind !== 'secret' || holds))
    const [from] = first.texts
    const to = second.texts[0] ?? HOLE
    // A pattern is never run: it is the plugin's, and may take forever.
    const edit = (content: string): string =>
      from && content.length * to.length < 1 << 20 ? content[name](from, () => to) : content
    return withTaints(mapTexts(receiver, edit), second.taints)
  }
  const [content] = receiver.texts
  const [separator] = first.texts
  if (name === 'charCodeAt' && content?.length === 1) return numeric(content.charCodeAt(0))
  if (
    name === 'split' &&
    receiver.texts.length === 1 &&
    content &&
    separator !== undefined &&
    content.length <= MAX_SPLIT
  ) {
    return listOf(content.split(separator).map(part => valueOf([part], [], receiver.taints)))
  }
  if (!CUTTING.has(name)) return undefined
  if (separator === '') return tainted(receiver.taints)
  const hint = [receiver, first].flatMap(({ refs, texts }) => [
    ...texts,
    ...refs.map(target => (target.kind === 'pattern' ? target.source : '')),
  ])
  const taints = name === 'exec' ? mergeTaints(receiver.taints, first.taints) : receiver.taints
  return cutOut(taints, hint.join(' '), name === 'split')
}
