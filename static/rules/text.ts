/** Rules that read a file as text: secrets written in it, and signs of hiding. */
import { isSecret, KEY_SHAPE, PRIVATE_KEY } from '../../evidence/secrets/catalogue.ts'
import { issuerByPrefix } from '../../evidence/secrets/issuers.ts'
import type { Role } from '../../evidence/scan-report.ts'
import { findInjections } from '../../judge/injection.ts'
import { issuersOf } from '../code/origins.ts'
import { CODE_FILE, isRuntime } from '../package/files.ts'
import { readShell } from '../package/shell.ts'
import type { Hit } from './catalogue.ts'

export interface WrittenSecret {
  rule: 'hardcoded-secret' | 'possible-secret'
  offset: number
  length: number
  message: string
}

const KEY_SHAPES = new RegExp(KEY_SHAPE.source, 'g')
const IN_A_KEY = /[\w.:-]/
const SETTINGS_FILE = /(?:^|\/)(?:\.env[^/]*|[^/]*(?:config|settings|secrets?)[^/]*)$/
const PEM_START = /-----BEGIN [A-Z ]*PRIVATE KEY/g
const NAMED_VALUE =
  /(?:key|token|secret|passw(?:or)?d|mnemonic|phrase)["']?[ \t]{0,4}[:=][ \t]{0,4}["'`]([^"'`\n]{20,200})["'`]/gi
const MADE_UP =
  /example|sample|dummy|fake|placeholder|redacted|your|test|demo|mock|xxxx|abcdef|123456|deadbeef|(.)\1{5}/i
/** Keys that their vendors mean to be shipped in apps, and tokens that are often public. */
const OFTEN_PUBLIC = /^(?:AIza|GOCSPX-|eyJ)/
const OBFUSCATED_NAME = /\b_0x[\da-f]{4,6}\b/g
const MIN_OBFUSCATED_NAMES = 20
/** Each has texts of which one must be there, since looking for those is far cheaper than the pattern. */
const HIDING: [clues: string[], pattern: RegExp, what: string][] = [
  [[' '.repeat(300), '\t'.repeat(100)], /\S[ \t]{100}[ \t]*[\w$(;]/, 'code is pushed out of sight by blanks'],
  [['!+[]'], /[[\]()!+]{300}/, 'code is written in punctuation alone'],
  [
    ['\u202E'],
    /\u202E[^\n]{0,200}[\u2066-\u2069][^\n'"\]]{0,200}[\u2066-\u2069]/,
    'characters reorder how the code reads',
  ],
]

/** Whether a value has a stretch that no person typed: an identifier such as `hf_model_name_v2` has none. */
function looksRandom(value: string): boolean {
  if (MADE_UP.test(value)) return false
  return (value.replace(/[-_+/](?=[a-z]*[A-Z\d])/g, '').match(/[A-Za-z\d]{16,}/g) ?? []).some(run => {
    const switches = run.match(/\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z](?![a-z]{2})/g)?.length ?? 0
    return (switches >= Math.max(4, run.length / 8) || /[\da-f]{32}/.test(run)) && new Set(run).size >= 8
  })
}

function judgeNamed(name: string, value: string): Pick<WrittenSecret, 'rule' | 'message'> | undefined {
  const isWallet = /mnemonic|seed/i.test(name)
    ? /^(?:[a-z]{3,8} ){11,23}[a-z]{3,8}$/.test(value) && new Set(value.split(' ')).size > 9
    : /private/i.test(name) && /^(?:0x)?[\da-f]{64}$/i.test(value) && looksRandom(value)
  if (isWallet) return { rule: 'hardcoded-secret', message: `${name} holds a wallet's key.` }
  if (/\s/.test(value) || KEY_SHAPE.test(value) || /^key$/i.test(name) || !isSecret(name, value) || !looksRandom(value))
    return undefined
  const isIssued = issuersOf(name).length > 0 && !/client/i.test(name)
  return {
    rule: isIssued ? 'hardcoded-secret' : 'possible-secret',
    message: `${name} is given a value that looks like a secret.`,
  }
}

/** Tries the catalogue's pattern only near a digit inside a long word, which is several times faster than everywhere. */
function* keysIn(text: string): Generator<{ value: string; offset: number }> {
  const clue = /\d(?:[A-Za-z\d]{8}|(?<=[A-Za-z\d]{9}))/g
  for (let done = 0; clue.test(text); done = clue.lastIndex) {
    let [start, end] = [clue.lastIndex, clue.lastIndex]
    while (start > done && IN_A_KEY.test(text.charAt(start - 1))) start--
    while (IN_A_KEY.test(text.charAt(end))) end++
    if (end - start > 20)
      for (const { 0: value, index } of text.slice(start, end).matchAll(KEY_SHAPES))
        yield { value, offset: start + index }
    clue.lastIndex = end
  }
}

/** With `byName`, a value is also taken for a secret by the name that it is given. */
export function findSecrets(text: string, byName = true): WrittenSecret[] {
  const found: WrittenSecret[] = []
  for (const { value, offset } of keysIn(text)) {
    const issuer = issuerByPrefix(value)
    if (!looksRandom(value.slice(issuer?.prefix.length))) continue
    const rule = OFTEN_PUBLIC.test(value) ? 'possible-secret' : 'hardcoded-secret'
    found.push({
      rule,
      offset,
      length: value.length,
      message: `A key${issuer ? ` issued by ${issuer.id}` : ''} is written here.`,
    })
  }
  let done = 0
  for (const { index: offset } of text.matchAll(PEM_START)) {
    const body =
      offset < done
        ? undefined
        : /^[^]{0,60}?-----(?:\\[rn]|\s)+[A-Za-z\d+/]{40}/.test(text.slice(offset, offset + 160)) &&
          PRIVATE_KEY.exec(text.slice(offset, (done = offset + 8000)))
    if (body) done = offset + body[0].length
    if (body && !/example|dummy|fake|x{8}/i.test(body[0]))
      found.push({
        rule: 'hardcoded-secret',
        offset,
        length: body[0].length,
        message: 'A private key is written here.',
      })
  }
  for (const { 0: whole, 1: value = '', index } of byName ? text.matchAll(NAMED_VALUE) : []) {
    const name = (/\w*$/.exec(text.slice(Math.max(0, index - 40), index))?.[0] ?? '') + (/^\w+/.exec(whole)?.[0] ?? '')
    const verdict = judgeNamed(name, value)
    if (verdict) found.push({ ...verdict, offset: index + whole.length - value.length - 1, length: value.length })
  }
  return found
}

function judgeInstructions(file: string, text: string): Hit[] {
  const hits = findInjections(text).map(({ says, offset }): Hit => ({
    rule: 'prompt-injection',
    site: { file, offset },
    message: `The text ${says}.`,
  }))
  for (const { 0: command, index: offset } of text.matchAll(/\b(?:curl|wget|irm|iwr) [^\n`]{1,400}/g)) {
    if (readShell(command).runsDownload)
      hits.push({
        rule: 'installer-instruction',
        site: { file, offset },
        message: 'It tells the model to run a downloaded script.',
      })
  }
  return hits
}

function judgeHiding(file: string, text: string): Hit[] {
  const hit = (offset: number, what: string): Hit => ({
    rule: 'obfuscation',
    site: { file, offset },
    message: `Here ${what}.`,
  })
  const hits = HIDING.flatMap(([clues, pattern, what]) => {
    const offset = clues.some(clue => text.includes(clue)) ? text.search(pattern) : -1
    return offset < 0 ? [] : hit(offset, what)
  })
  if (text.includes('_0x') && new Set(text.match(OBFUSCATED_NAME)).size >= MIN_OBFUSCATED_NAMES)
    hits.push(hit(text.search(OBFUSCATED_NAME), "the names are an obfuscator's"))
  return hits
}

export function judgeText(file: string, text: string, role: Role): Hit[] {
  return [
    ...findSecrets(text, isRuntime(role) || SETTINGS_FILE.test(file)).map(({ rule, offset, message }) => ({
      rule,
      site: { file, offset },
      message,
    })),
    ...(role === 'instructions' ? judgeInstructions(file, text) : []),
    ...(CODE_FILE.test(file) ? judgeHiding(file, text) : []),
  ]
}
