import { join } from 'node:path'
import { readText } from '../../evidence/disk.ts'
import { dshHome } from '../../evidence/home.ts'
import { harvestFile, harvestVariables } from '../../evidence/secrets/harvest.ts'
import { UserError } from '../../evidence/words.ts'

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
