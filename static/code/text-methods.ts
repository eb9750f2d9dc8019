/** The methods of strings. */
import { callFunctionsIn } from './calls.ts'
import type { Call, Machine } from './machine.ts'
import { isMask, narrow } from './origins.ts'
import { HOLE, listOf, mapTexts, mergeTaints, numeric, tainted, UNKNOWN, valueOf, withTaints } from './values.ts'
import type { Value } from './values.ts'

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

export function callOnText(machine: Machine, receiver: Value, name: string, { args, offset }: Call): Value | undefined {
  const [first = UNKNOWN, second = UNKNOWN] = args
  if (Object.hasOwn(TEXT_METHODS, name)) return mapTexts(receiver, TEXT_METHODS[name] as (content: string) => string)
  if (SLICING.has(name)) {
    const length =
      first.number !== undefined && first.number < 0 ? -first.number : first.number === 0 ? second.number : undefined
    const kept = length !== undefined && length > 0 && length <= HINT_LENGTH ? { ...receiver, taints: [] } : receiver
    const { number: from } = first
    if (from === undefined || (args.length > 1 && second.number === undefined)) return tainted(narrow(kept.taints, ''))
    return mapTexts(kept, content =>
      content.includes(HOLE) ? HOLE : content[name === 'substr' ? name : 'slice'](from, second.number),
    )
  }
  if (name === 'replace' || name === 'replaceAll') {
    callFunctionsIn(machine, { args, offset }, tainted(receiver.taints))
    const [pattern] = first.refs
    if (
      pattern?.kind === 'pattern' &&
      isMask(second) &&
      ANY_CHARACTER.test(pattern.source) &&
      !/[a-z]{2}/i.test(pattern.source)
    )
      return tainted(receiver.taints.filter(({ kind, holds }) => kind !== 'secret' || holds))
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
  return tainted(narrow(name === 'exec' ? mergeTaints(receiver.taints, first.taints) : receiver.taints, hint.join(' ')))
}
