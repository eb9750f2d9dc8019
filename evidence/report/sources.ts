/** The folders that a report reads. */
import { basename, dirname, resolve } from 'node:path'
import { attempt, disk } from '../disk.ts'
import { expandHome, stateDir } from '../home.ts'
import { type Stream, STREAM_SCHEMAS } from '../journal/records.ts'
import { journalDir, segmentsOf } from '../journal/segments.ts'
import { redact } from '../secrets/redact.ts'
import { UserError } from '../words.ts'

export interface Source {
  /** What the report calls it. */
  name: string
  state: string
  /** The folder of its journal's files. */
  dir: string
  /** It is this machine's own, so the plugins that it names are installed here. */
  isLocal?: boolean
}

export const localSource = (state: string, name = 'local'): Source => ({
  name,
  state,
  dir: journalDir(state),
  isLocal: true,
})

const holdsJournal = (dir: string): boolean =>
  Object.keys(STREAM_SCHEMAS).some(stream => attempt(() => segmentsOf(dir, stream as Stream).length))

/**
 * Reads `DIR` or `NAME=DIR`, where the folder is a state folder, a DSH home or a journal's own.
 * @throws UserError if there is no journal, since a slip of the hand would otherwise give a clean report.
 */
export function findSource(text: string): Source {
  const [, label, given = text] = (!disk.existsSync(text) && /^([^=/\\]+)=(.+)$/s.exec(text)) || []
  const path = resolve(expandHome(given))
  const name = redact(label ?? given)
  const stats = given === '' ? undefined : disk.statSync(path, { throwIfNoEntry: false })
  if (!stats) throw new UserError(`The source "${redact(given)}" does not exist.`)
  if (!stats.isDirectory())
    throw new UserError(`The source "${redact(given)}" is a file. Give the folder that holds it.`)
  if (holdsJournal(path)) return { name, state: basename(path) === journalDir('') ? dirname(path) : path, dir: path }
  const state = [path, stateDir(path)].find(each => disk.existsSync(journalDir(each)))
  if (state !== undefined) return { name, state, dir: journalDir(state) }
  throw new UserError(
    `The source "${redact(given)}" has no readable journal. Give a DSH home, its stakeout folder or the journal folder in that.`,
  )
}
