/** Goes back to a snapshot, and sees to it that the profile stays there and keeps stakeout. */
import { attempt, readText } from '../../evidence/disk.ts'
import { stateDir } from '../../evidence/home.ts'
import { JournalReader } from '../../evidence/journal/reader.ts'
import { operatorLayers } from '../../evidence/layout.ts'
import { looseningOf, type OwnRow, ownRowOf } from '../../evidence/own-row.ts'
import { shellWord } from '../../evidence/text.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { isGrave, messageOf, UserError } from '../../evidence/words.ts'
import { standingIn } from '../install.ts'
import type { History } from './history.ts'
import { install } from './own-copy.ts'
import { partsOf, readPart } from './parts.ts'
import { installPackages, type Packed } from './pnpm.ts'
import type { Snapshot } from './records.ts'
import { linkedFolders, withChangedSource } from './sources.ts'

export interface Restored {
  snapshot: Snapshot
  /** What it replaced. */
  before: Snapshot
  /** Where the profile differs from the snapshot, or needs the operator's eye. */
  notes: string[]
}

/** pnpm's own files change with each install. */
const withoutPnpmFiles = (parts: string[]): string[] => parts.filter(part => !part.startsWith('node_modules/.'))

/** Reads no more than it takes to find a difference, and the settings files first. */
function latestThatDiffers(history: History): Snapshot {
  const { dir, objects, records } = history
  const snapshots = records.list().snapshots.filter(({ partial }) => !partial)
  const present = withoutPnpmFiles(partsOf(dir)).reverse()
  const names = new Map<string, string>()
  const nameOf = (part: string): string => getOrCreate(names, part, () => objects.nameOf(readPart(dir, part)))
  const found = snapshots.findLast(
    snapshot =>
      withoutPnpmFiles(Object.keys(snapshot.parts)).length !== present.length ||
      present.some(part => snapshot.parts[part] !== nameOf(part)) ||
      changedLinks(history, snapshot).length > 0,
  )
  if (!found) throw new UserError(`Profile ${history.profile} has no snapshot that differs from how it is now.`)
  return found
}

function ownRowIn({ home, profile }: History): OwnRow {
  return attempt(() => ownRowOf(operatorLayers(home, profile).map(path => ({ path, text: readText(path) })))) ?? {}
}

/** The linked folders that no longer hold what the snapshot saw there. The user's folder is never written to. */
function changedLinks({ dir, objects }: History, { linked }: Snapshot): Packed[] {
  const present = new Map(linkedFolders(dir).map(({ name, tarball }) => [name, objects.nameOf(tarball)]))
  return Object.entries(linked)
    .filter(([name, object]) => present.get(name) !== object)
    .map(([name, object]) => ({ name, tarball: objects.get(object) }))
}

/** Points each package whose source has moved on at a copy of the old bytes, or pnpm would fail or bring the new ones back. */
async function pinSources(history: History, snapshot: Snapshot): Promise<string[]> {
  const links = changedLinks(history, snapshot)
  try {
    const pinned = [...links, ...(await withChangedSource(history.dir))]
    if (pinned.length > 0) installPackages(history.home, history.profile, pinned)
    return pinned.map(
      ({ name }) => `The source of ${name} has changed or is gone, so it now installs from a copy in the profile.`,
    )
  } catch (error) {
    // Only a link needs pnpm to get its old bytes back.
    if (links.length > 0) throw error
    history.putBack(snapshot.parts)
    return [
      `The files are back, but a plugin's source has changed or is gone, and could not be replaced: ${messageOf(error)} Restore again before the next install.`,
    ]
  }
}

/** A finding outlives the version that caused it, and only the operator may clear it. */
function holdsLeft(home: string, { plugins }: Snapshot): string[] {
  const findings = new JournalReader(stateDir(home)).findings()
  return plugins
    .filter(({ name }) =>
      findings.some(({ plugin, decision, cleared }) => plugin === name && isGrave(decision) && !cleared),
    )
    .map(({ name }) => `The tools of ${name} need approval until you run: stakeout contract clear ${shellWord(name)}`)
}

/** With no `id`, takes the latest snapshot that differs from the profile. */
export async function restore(history: History, id: number | undefined): Promise<Restored> {
  const { home, profile } = history
  const snapshot = id === undefined ? latestThatDiffers(history) : history.records.read(id)
  const [standing, row] = [standingIn(home, profile), ownRowIn(history)]
  const notes: string[] = []
  const goBack = async ({ parts }: Snapshot): Promise<void> => {
    history.putBack(snapshot.parts, parts)
    notes.push(...(await pinSources(history, snapshot)))
    if (standing === 'absent' || standingIn(home, profile) !== 'absent') return
    install(home, profile)
    notes.push('The snapshot is from before stakeout was installed. stakeout stays.')
  }
  const before = await history.change(`before restoring ${snapshot.id}`, goBack, { writesPatch: true })
  if (standing === 'current' && standingIn(home, profile) === 'stale')
    notes.push(`It holds another build of stakeout. To refresh that: stakeout init --profile ${shellWord(profile)}`)
  const loosening = looseningOf(row, ownRowIn(history))
  if (loosening) notes.push(`Its patch layer ${loosening}.`)
  return { snapshot, before, notes: [...notes, ...holdsLeft(home, snapshot)] }
}
