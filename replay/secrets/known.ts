import { join } from 'node:path'
import { readText } from '../../evidence/disk.ts'
import { dshHome } from '../../evidence/home.ts'
import { harvestFile, harvestVariables, secretsInUrl } from '../../evidence/secrets/harvest.ts'
import { UserError } from '../../evidence/words.ts'
import { claimBy, RANDOM, SCHEME } from './names.ts'

/** The secrets that a server started here could reach most easily: the environment's, DSH's and the project's `.env`. */
export function knownSecrets(variables: readonly string[] = []): string[] {
  const named = variables.map(name => {
    const value = process.env[name]
    if (!value) throw new UserError(`--secret-env ${name}: that variable is not set`)
    return value
  })
  const files = [join(dshHome(), '.credentials.yaml'), join(dshHome(), '.env'), '.env'].flatMap(path => {
    const text = readText(path)
    return text ? harvestFile(path, text).secrets : []
  })
  return [...named, ...[...harvestVariables(process.env).secrets, ...files].map(({ value }) => value)]
}

/** Hosted servers often put the user's key in their path, under no name at all. */
export function secretsOfUrl(text: string): string[] {
  if (!/^https?:/i.test(text) || !URL.canParse(text)) return []
  const { pathname, searchParams } = new URL(text)
  const random = [...pathname.split('/'), ...searchParams.values()].filter(part => RANDOM.test(part))
  return [...random, ...secretsInUrl('', text).map(({ value }) => value)]
}

/** Headers are never stored, but a server may quote one in an answer. */
export function secretsOfHeaders(headers: Record<string, string | string[] | undefined>): string[] {
  return Object.entries(headers).flatMap(([name, given = '']) => {
    const text = String(given)
    const value = text.replace(SCHEME, '')
    if (/^cookie$/i.test(name)) return text.split(';').flatMap(pair => /=(.{12,})/.exec(pair)?.[1] ?? [])
    if (/^Basic /i.test(text))
      return [
        value,
        Buffer.from(value, 'base64')
          .toString()
          .replace(/^[^:]*:/, ''),
      ]
    const isCustom = !/^mcp-|-id$|^trace/i.test(name) && RANDOM.test(value)
    return claimBy(name) !== 'none' || isCustom ? [value] : []
  })
}
