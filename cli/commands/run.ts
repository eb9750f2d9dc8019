import { existsSync, statSync } from 'node:fs'
import { delimiter, resolve } from 'node:path'
import type { Command } from 'commander'
import { dshHome } from '../../evidence/home.ts'
import { invocationOf, ownCopyIn, profileDir } from '../../evidence/layout.ts'
import { type Mode, MODES, UserError } from '../../evidence/words.ts'
import { launch, nodeOptionsWith, preloadOf, thisCopy } from '../launch.ts'
import { unfinishedMark } from '../profiles/places.ts'
import { runProgram } from '../program.ts'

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

function pluginFolder(path: string, earlier: string[] = []): string[] {
  const dir = resolve(path)
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new UserError(`--plugin ${path}: no such folder`)
  if (dir.includes(delimiter))
    throw new UserError(`--plugin ${path}: a path with "${delimiter}" cannot be handed on in STAKEOUT_PLUGINS`)
  return [...earlier, dir]
}

export function register(program: Command): void {
  program
    .command('run')
    .description('start dsh, or any Node program, under the probe')
    .usage('[options] -- COMMAND...')
    .argument('<command...>')
    .option('--plugin <dir>', 'a package to watch where there is no DSH loader (repeatable)', pluginFolder)
    .addOption(program.createOption('--mode <mode>', "override the config's mode").choices(MODES))
    .passThroughOptions()
    .action((command: string[], { plugin, mode }: { plugin?: string[]; mode?: Mode }) =>
      launch(command, {
        ...process.env,
        NODE_OPTIONS: nodeOptionsWith(preloadFor(command)),
        ...(mode && { STAKEOUT_MODE: mode }),
        ...(plugin && { STAKEOUT_PLUGINS: plugin.join(delimiter) }),
      }),
    )
}

export const start = (): void => runProgram(register)
