// Controls, line separators, and the format characters that reorder or hide what follows them.
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/gu

/** Makes text that someone else chose safe for a terminal: one line, with every control character spelled out. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, character => `\\u{${character.codePointAt(0)?.toString(16)}}`)
}

/** JSON that stays inert on a terminal too: `JSON.stringify` lets C1 controls and bidirectional marks through. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value).replace(UNPRINTABLE, character =>
    character
      .split('')
      .map(unit => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join(''),
  )
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text
}

/** One word of a POSIX shell command that a person is meant to paste. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`
}

export function plural(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(?:\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`
}

export const escapeRegExp = (text: string): string => text.replace(/[^\w/]/g, '\\$&')

/** A plugin's name as a file's, on any system. */
export const fileNameFor = (plugin: string): string => encodeURIComponent(plugin.toWellFormed()).replaceAll('*', '%2A')
