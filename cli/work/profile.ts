/** The work of the commands that change a profile: `init`, `add` and `profile`. */
import { existsSync } from 'node:fs'
import { dshHome } from '../../evidence/home.ts'
import { profileDir } from '../../evidence/layout.ts'
import { printable, printableJson, shellWord } from '../../evidence/text.ts'
import { UserError } from '../../evidence/words.ts'
import { standingIn } from '../install.ts'
import { dsh } from '../profiles/dsh.ts'
import { History } from '../profiles/history.ts'
import { install } from '../profiles/own-copy.ts'
import { snapshotsDir } from '../profiles/places.ts'
import { Records, type Snapshot } from '../profiles/records.ts'
import { restore as restoreSnapshot } from '../profiles/restore.ts'

export { add } from '../profiles/add.ts'

const INIT_OUTCOMES = { absent: 'Installed in', stale: 'Refreshed in', current: 'Already up to date in' }

const say = (...lines: string[]): void => console.log(lines.map(printable).join('\n'))
const recordsOf = (profile: string): Records => new Records(snapshotsDir(dshHome(), profile))
const pluginsOf = ({ plugins }: Snapshot): string =>
  plugins.map(({ name, version }) => (version ? `${name}@${version}` : name)).join(', ') || 'no plugins'

/** A profile that was deleted still has its snapshots. */
function checkKnown(profile: string): void {
  if (![profileDir, snapshotsDir].some(dirOf => existsSync(dirOf(dshHome(), profile))))
    throw new UserError(`There is no profile ${profile} in ${dshHome()}.`)
}

export async function init(profile: string): Promise<void> {
  const home = dshHome()
  await History.settle(home, profile)
  const standing = standingIn(home, profile)
  if (standing !== 'current') {
    // Without DSH, say so before anything is written.
    dsh(['--version'])
    await History.open(home, profile, history => history.change('before stakeout init', () => install(home, profile)))
  }
  say(
    `${INIT_OUTCOMES[standing]} profile ${profile}. Start DSH with:`,
    `  stakeout run -- dsh --profile ${shellWord(profile)}`,
  )
}

export async function snapshot(profile: string, note = ''): Promise<void> {
  checkKnown(profile)
  const taken = await History.open(dshHome(), profile, history => history.take(note, { automatic: false }))
  say(`Snapshot ${taken.id} of profile ${profile}: ${pluginsOf(taken)}`)
}

export function list(profile: string, format: 'text' | 'json'): void {
  checkKnown(profile)
  const { snapshots, problems } = recordsOf(profile).list()
  const lines = snapshots.flatMap(each => [
    `${String(each.id).padStart(3)}  ${each.time.replace(/\.\d+/, '')}  ${each.note}`.trimEnd(),
    `     ${pluginsOf(each)}`,
  ])
  const data = snapshots.map(({ id, time, automatic, note, plugins }) => ({ id, time, automatic, note, plugins }))
  if (format === 'json') console.log(printableJson({ profile, snapshots: data }))
  else say(...(lines.length > 0 ? lines : [`Profile ${profile} has no snapshots.`]))
  for (const problem of problems) console.error(`stakeout: ${printable(problem)}`)
}

export async function restore(profile: string, id: number | undefined): Promise<void> {
  checkKnown(profile)
  const {
    snapshot: restored,
    before,
    notes,
  } = await History.open(dshHome(), profile, history => restoreSnapshot(history, id))
  say(
    `Restored snapshot ${restored.id} in profile ${profile}: ${pluginsOf(restored)}`,
    ...notes,
    `Restart DSH to load it. To undo this: stakeout profile restore ${before.id} --profile ${shellWord(profile)}`,
  )
}
