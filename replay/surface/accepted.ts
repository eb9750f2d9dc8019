/** The snapshots that the operator has accepted. They lie in the state folder, which no plugin or model may write. */
import { join } from 'node:path'
import { attempt, disk } from '../../evidence/disk.ts'
import { UserError } from '../../evidence/words.ts'

/** DSH's rule for a row's `serverName`. */
export const SERVER_NAME = /^[\w-]{1,32}$/
const EXTENSION = '.json'

const dirIn = (state: string): string => join(state, 'mcp', 'accepted')

/** @throws UserError if DSH would not take the name. */
export function acceptedPath(state: string, server: string): string {
  if (!SERVER_NAME.test(server))
    throw new UserError(`"${server}" is not a serverName: those have 1 to 32 letters, digits, dashes and underscores.`)
  return join(dirIn(state), server + EXTENSION)
}

export function acceptedServers(state: string): string[] {
  return (attempt(() => disk.readdirSync(dirIn(state))) ?? [])
    .flatMap(file => (file.endsWith(EXTENSION) ? file.slice(0, -EXTENSION.length) : []))
    .filter(server => SERVER_NAME.test(server))
}
