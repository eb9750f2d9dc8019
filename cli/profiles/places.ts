/** Where snapshots and kept sources lie. */
import { join } from 'node:path'
import { stateDir } from '../../evidence/home.ts'
import { SNAPSHOT_KEY } from '../../evidence/layout.ts'

/** The folder in a profile that holds the tarballs which `add` and `restore` install from. */
export const KEPT_SOURCES = '.stakeout-sources'

export const snapshotsDir = (home: string, profile: string): string => join(stateDir(home), 'snapshots', profile)

/** Outside the state folder, so that a copy of that folder gives away no secret of a patch layer. */
export const snapshotKeyFile = (home: string): string => join(home, SNAPSHOT_KEY)

/** Exists while a profile is being changed, and names the snapshot from before. */
export const unfinishedMark = (home: string, profile: string): string => join(snapshotsDir(home, profile), 'unfinished')

export const installedDir = (dir: string, name: string): string => join(dir, 'node_modules', name)
