/** What `stakeout run` does, apart from reading its options. */
import { existsSync } from 'node:fs'
import { delimiter } from 'node:path'
import { dshHome } from '../evidence/home.ts'
import { invocationOf, ownCopyIn, profileDir } from '../evidence/layout.ts'
import type { Mode } from '../evidence/words.ts'
import { launch, nodeOptionsWith, preloadOf, thisCopy } from './launch.ts'
import { unfinishedMark } from './profiles/places.ts'

/** The profile's own copy, so that the probe and the plugin are of one release. */
function preloadFor(command: string[]): string {
  const at = command.findIndex(word => /(?:^|[/\\])dsh(?:@[^/\\]+|\.cmd|\.exe|[/\\]lib[/\\]bin\.js)?$/i.test(word))
  const { profile } = invocationOf(at < 0 ? [] : command.slice(at + 1))
  if (profile === undefined) return preloadOf(thisCopy)
  if (existsSync(unfinishedMark(dshHome(), profile)))
    console.error(
      `stakeout: a change to profile ${profile} is not finished. If it was cut short, "stakeout profile snapshot --profile ${profile}" undoes it.`,
    )
  const installed = preloadOf(ownCopyIn(profileDir(dshHome(), profile)))
  if (existsSync(installed)) return installed
  console.error(
    `stakeout: not installed in profile ${profile}, so the probe runs without its tools and alerts. Run "stakeout init --profile ${profile}".`,
  )
  return preloadOf(thisCopy)
}

export function watch(command: string[], { plugin, mode }: { plugin?: string[]; mode?: Mode } = {}): Promise<void> {
  return launch(command, {
    ...process.env,
    NODE_OPTIONS: nodeOptionsWith(preloadFor(command)),
    ...(mode && { STAKEOUT_MODE: mode }),
    ...(plugin && { STAKEOUT_PLUGINS: plugin.join(delimiter) }),
  })
}
