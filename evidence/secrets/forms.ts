import type { Telltale } from './catalogue.ts'

export interface Form {
  encoding: string
  bytes: Uint8Array
  /** How many bytes in a row are proof. */
  proof: number
}

/** No form needs a longer run, so a stream has to remember no more than this. */
export const MAX_PROOF = 256

const percentCase = (text: string): string => text.replace(/%[\dA-F]{2}/g, escape => escape.toLowerCase())

/** The base64 characters that these bytes alone decide, when `shift` other bytes come before them. */
function base64Core(bytes: Buffer, shift: number): string {
  const text = Buffer.concat([Buffer.alloc(shift), bytes]).toString('base64')
  return text.slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3))
}

type Spelling = [encoding: string, growth: number, ...spelled: string[]]

function byteSpellings(bytes: Buffer): Spelling[] {
  const hex = bytes.toString('hex')
  return [
    ['plain', 1, bytes.toString('latin1')],
    ['hex', 2, hex, hex.toUpperCase()],
    ...[0, 1, 2].map((shift): Spelling => {
      const core = base64Core(bytes, shift)
      return ['base64', 1.25, core, core.replaceAll('+', '-').replaceAll('/', '_'), encodeURIComponent(core)]
    }),
  ]
}

function textSpellings(text: string): Spelling[] {
  const asBytes = (each: string): string => Buffer.from(each).toString('latin1')
  const json = JSON.stringify(text).slice(1, -1)
  const url = encodeURIComponent(text.toWellFormed())
  const everyByte = Buffer.from(text).toString('hex').replace(/../g, '%$&')
  const littleEndian = Buffer.from(text, 'utf16le')
  const bigEndian = Buffer.from(littleEndian).swap16()
  return [
    // Host names lose their letter case on the way to the wire.
    ['lower case', 1, asBytes(text.toLowerCase())],
    ['JSON-escaped', 1, asBytes(json), asBytes(json.replaceAll('/', '\\/'))],
    ['JSON-escaped', 6, bigEndian.toString('hex').replace(/..../g, '\\u$&')],
    ['URL-encoded', 1.25, url, percentCase(url), new URLSearchParams({ v: text }).toString().slice(2)],
    ['URL-encoded', 3, everyByte, everyByte.toUpperCase()],
    // Less one zero byte, both byte orders spell ASCII alike.
    ['UTF-16', 31 / 16, littleEndian.toString('latin1').slice(0, -1), bigEndian.toString('latin1').slice(1)],
  ]
}

/** Equal spellings appear once, under the plainest name. */
function toForms(spellings: Spelling[], proof: number): Form[] {
  const forms = new Map<string, Form>()
  for (const [encoding, growth, ...spelled] of spellings) {
    for (const each of spelled) {
      const needed = Math.min(each.length, Math.ceil(proof * growth), MAX_PROOF)
      if (!forms.has(each)) forms.set(each, { encoding, bytes: Buffer.from(each, 'latin1'), proof: needed })
    }
  }
  return [...forms.values()]
}

/** Every spelling in which a secret is searched for. */
export function formsOf({ text, proof }: Telltale): Form[] {
  return toForms([...byteSpellings(Buffer.from(text)), ...textSpellings(text)], proof)
}

/** The spellings of bytes that were made from a secret. Only all of them in a row are proof. */
export function derivedForms(bytes: Buffer, transform: string): Form[] {
  return toForms(byteSpellings(bytes), MAX_PROOF).map(form => ({
    ...form,
    encoding: form.encoding === 'plain' ? transform : `${transform}, then ${form.encoding}`,
  }))
}
