/**
 * Says which parts of a text are secrets. Shapes are the journal's. Names are read more closely here, since a log can
 * afford to mask too much and a replay cannot.
 */
import { KEY_SHAPE, MENTION } from '../../evidence/secrets/catalogue.ts'
import { maskShapes, REDACTED } from '../../evidence/secrets/redact.ts'
import { findInjections } from '../../judge/injection.ts'
import { markupSecretsIn } from './markup.ts'
import { namedSecretsIn } from './named-values.ts'
import { isSecretUnder, RANDOM } from './names.ts'
import { gapsBetween, holdsPlaceholder, isHiddenAlready } from './placeholders.ts'
import { manifestSecretsIn, tableSecretsIn } from './tables.ts'

export type Hide = (secret: string) => string

const MAX_PASSES = 4
const FINDERS = [markupSecretsIn, tableSecretsIn, manifestSecretsIn, namedSecretsIn]

/** An order to the model must not get past the lint, or a reader, by posing as a password. */
const isOrder = (span: string): boolean => span.includes(' ') && findInjections(span).length > 0

/** A URL's `user:password`, or a token in the place of either. `git@` is neither. */
function hideLogin(login: string, hide: Hide): string {
  const [, user = '', password] = /^(\[redacted:\w+\]|[^:]*)(?::(.*))?$/s.exec(login) ?? []
  const shown = KEY_SHAPE.test(user) || RANDOM.test(user) ? hide(user) : user
  return password === undefined ? shown : `${shown}:${isHiddenAlready(password) ? password : hide(password)}`
}

function hideShape(span: string, before: string, hide: Hide): string {
  if (isOrder(span)) return span.replace(/\S+/g, word => hideInText(word, hide))
  if (span.startsWith('-----BEGIN')) return hide(span)
  if (before.endsWith('://')) return hideLogin(span, hide)
  if (holdsPlaceholder(span)) return span
  // A full stop after it is the sentence's.
  const value = KEY_SHAPE.exec(span)?.[0] === span ? span.replace(/\.{1,4}$/, '') : span
  const isProse =
    /(?:Bearer|Basic) $/i.test(before.slice(-7)) &&
    (/^[a-z]+[/-][a-z]+\.?$/.test(span) || !isSecretUnder('token', span))
  return isProse ? span : hide(value) + span.slice(value.length)
}

/** Lays what `mask` makes of a text over that text, and lets `change` rewrite each masked span. */
export function changeMasked(
  text: string,
  mask: (text: string) => string,
  change: (span: string, before: string) => string,
): string {
  // The text's own marks could not be told from the new ones.
  if (text.includes(REDACTED))
    return text
      .split(REDACTED)
      .map(part => changeMasked(part, mask, change))
      .join(REDACTED)
  const masked = mask(text)
  const parts = masked === text ? [] : masked.split(REDACTED)
  const spans = parts.length > 0 ? gapsBetween(parts, text) : undefined
  if (!spans) return masked
  const changed = spans.map((span, at) => change(span, parts[at]!))
  return parts.map((part, at) => part + (changed[at] ?? '')).join('')
}

export const hideShapes = (text: string, hide: Hide): string =>
  changeMasked(text, maskShapes, (span, before) => hideShape(span, before, hide))

function hideNamed(text: string, hide: Hide): string {
  if (!MENTION.test(text)) return text
  let hidden = ''
  let done = 0
  for (const { start, value } of FINDERS.flatMap(find => find(text)).sort((a, b) => a.start - b.start)) {
    if (start < done || isOrder(value)) continue
    hidden += text.slice(done, start) + hide(value)
    done = start + value.length
  }
  return hidden + text.slice(done)
}

/** Hides what is a secret by its shape, or by a name. Each one hidden can set another apart. */
export function hideInText(text: string, hide: Hide): string {
  for (let pass = 0, before; pass < MAX_PASSES && text !== before; pass++)
    text = hideShapes(hideNamed((before = text), hide), hide)
  return text
}
