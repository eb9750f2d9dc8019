/** The live server that a command names. A cassette's own `command` is never run: a cassette may come from anyone. */
import { validateHeaderName, validateHeaderValue } from 'node:http'
import { stripVTControlCharacters } from 'node:util'
import { attempt } from '../../evidence/disk.ts'
import { MIN_SECRET_LENGTH } from '../../evidence/secrets/catalogue.ts'
import { shellWord } from '../../evidence/text.ts'
import { UserError } from '../../evidence/words.ts'
import type { Origin } from '../../replay/cassette/format.ts'
import { knownSecrets, secretsOfHeaders, secretsOfUrl } from '../../replay/secrets/known.ts'
import type { Redactor } from '../../replay/secrets/redactor.ts'
import type { Target } from '../../replay/transport/link.ts'
import type { TargetOptions } from './options.ts'
import { say } from './terminal.ts'

export interface Operands {
  own: string[]
  server: string[]
}

export interface LiveServer {
  target: Target
  /** Not redacted yet. */
  origin: Origin
  secrets: string[]
}

function filledIn(text: string, flag: string): string {
  return text.replace(/\$\{(\w+)\}/g, (_, name: string) => {
    const value = process.env[name]
    if (value === undefined) throw new UserError(`${flag}: the variable ${name} is not set`)
    return value
  })
}

/** What is kept in a variable is taken for a secret, unless it is short or says where the server is. */
function valuesFor(texts: string[], url: string): string[] {
  const values = (texts.join().match(/(?<=\$\{)\w+(?=\})/g) ?? []).map(name => process.env[name] ?? '')
  return values.filter(
    value => value.length >= MIN_SECRET_LENGTH && !value.includes('://') && !new URL(url).host.includes(value),
  )
}

/** Errors quote none of it, since it may be a key. */
function headerOf(text: string): [string, string] {
  const [, name = '', value = ''] = /^([^:]+):(.*)$/s.exec(filledIn(text, '--header'))?.map(part => part.trim()) ?? []
  const isValid = attempt(() => (validateHeaderName(name), validateHeaderValue(name, value), true))
  if (!isValid) throw new UserError("--header: expected 'Name: value' on one line")
  return [name.toLowerCase(), value]
}

export function liveServerOf(command: string[], { url: given, header = [], secretEnv }: TargetOptions): LiveServer {
  if ((given === undefined) === (command.length === 0))
    throw new UserError("Give either the server's command, after --, or --url.")
  const known = knownSecrets(secretEnv)
  if (given === undefined) {
    if (header.length > 0) throw new UserError('--header goes with --url.')
    return {
      target: { command },
      origin: { transport: 'stdio', command },
      secrets: [...known, ...command.flatMap(secretsOfUrl)],
    }
  }
  const url = filledIn(given, '--url')
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new UserError('--url: expected an http:// or https:// URL')
  const headers = Object.fromEntries(header.map(headerOf))
  return {
    target: { url, headers },
    origin: { transport: 'http', url },
    secrets: [...known, ...secretsOfUrl(url), ...secretsOfHeaders(headers), ...valuesFor([given, ...header], url)],
  }
}

export function announce({ origin }: LiveServer, redactor: Redactor, consequence = ''): void {
  const { command, url } = redactor.redact(origin)
  say(`this really ${command ? `runs ${command.map(shellWord).join(' ')}` : `contacts ${url}`}${consequence}`)
}

/** A server's standard error, a line at a time and without its colours. Clients keep it in their logs. */
export const logOf =
  (redactor: Redactor) =>
  (line: string): void =>
    say(`server: ${redactor.redactLine(stripVTControlCharacters(line).trimEnd().replaceAll('\t', '  '))}`)
