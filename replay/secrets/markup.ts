/** Finds the secrets in XML and HTML that a tag, or an attribute beside them, names. */
import { MENTION } from '../../evidence/secrets/catalogue.ts'
import { type Span, spansOf } from './named-values.ts'
import { hasClaim } from './names.ts'

const TAG = /<(?:[\w-]{1,40}:)?([\w.-]{1,64})(\s[^<>]{0,2000})?>/g
const ATTRIBUTE = /(?<![\w:-])([\w:-]{1,40})=\\?["']([^"'\\]*)/g
const LABELS = new Set(['name', 'key', 'id', 'type'])
const content = /(\s*)(?:(<!\[CDATA\[)([^<]{1,4096}?)\]\]>|([^<]{1,4096}))\s{0,80}<\/(?:[\w-]+:)?([\w.-]+)>/y
/** `<key>Password</key><string>`, as in a property list. */
const sibling = /([\w. -]{1,64})<\/\w+>\s{0,80}<(string|value|data)>/iy
/** On a page, these hold words for people, whatever their attributes say. */
const WORDING = /^(?:label|button|a|h\d|p|div|section|span|legend|option|t[dh]|li|string)$/i

function contentAt(text: string, at: number, tag: string, name: string): Span[] {
  content.lastIndex = at
  const [, space = '', opening = '', literal, plain = '', closed] = content.exec(text) ?? []
  return closed === tag ? spansOf(name, at + space.length + opening.length, literal ?? plain.trimEnd()) : []
}

export function markupSecretsIn(text: string): Span[] {
  const spans: Span[] = []
  if (!text.includes('</') && !text.includes('="') && !text.includes("='")) return spans
  for (const { 0: whole, 1: tag = '', index } of text.matchAll(TAG)) {
    const end = (sibling.lastIndex = index + whole.length)
    const [link = '', label, holder = ''] = (/^(?:key|name)$/i.test(tag) && sibling.exec(text)) || []
    if (hasClaim(label)) spans.push(...contentAt(text, end + link.length, holder, label))
    if (!MENTION.test(whole)) continue
    const attributes = [...whole.matchAll(ATTRIBUTE)]
    const labels = attributes.filter(([, key = '']) => LABELS.has(key.toLowerCase())).map(([, , value]) => value)
    const name = [tag, ...labels].find(hasClaim)
    if (name === undefined) continue
    for (const { 0: pair, 1: key = '', 2: value = '', index: at } of attributes)
      if (/(?:^|:)(?:value|content)$/i.test(key))
        spans.push(...spansOf(name, index + at + pair.length - value.length, value))
    const isWording = WORDING.test(tag)
    spans.push(...contentAt(text, end, tag, name).filter(({ value }) => !isWording || /^\S*\d\S*$/.test(value)))
  }
  return spans
}
