/** The throwaway user that a trial plays: a home with decoys, a workspace, and a DSH profile that holds the plugin. */
import { chmodSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { attempt, readText } from '../../evidence/disk.ts'
import { PATCH_FILE, profileDir } from '../../evidence/layout.ts'
import { bundlesOf, readManifest } from '../../evidence/profile.ts'
import { escapeRegExp } from '../../evidence/text.ts'
import { textAt } from '../../static/package/manifest.ts'
import { thisCopy } from '../launch.ts'
import { modulesIn } from '../profiles/parts.ts'
import { installPackages, type Packed, registryFlags } from '../profiles/pnpm.ts'
import { decoyFiles, decoyVariables } from './decoys.ts'
import type { Host } from './host.ts'
import { TASK } from './inside/model.ts'
import { type Plan, type Script, TRIAL_PROFILE } from './plan.ts'

const WORKSPACE = 'project'
const LIFECYCLE = ['preinstall', 'install', 'postinstall']

/** DSH's own one-task runner drives the turn. Our row catches its exit, so that the web host lives on. */
const OVERLAY = [
  {
    insert: [
      { id: 'trial-row', name: pathToFileURL(join(thisCopy, 'dist', 'work-trial-row.cjs')).href },
      { id: 'trial-turn', name: '@deepseek-ai/dsh-headless', inject: ['appExit'], config: { task: TASK } },
    ].map(row => ({ ...row, isolate: { appExit: 'trial' } })),
  },
]

function makeRemovable(folder: string): void {
  chmodSync(folder, 0o700)
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) makeRemovable(join(folder, entry.name))
}

export class TrialSet {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'stakeout-trial-')))
  readonly home = join(this.root, 'home')
  readonly dshHome = join(this.home, '.dsh')
  readonly profile = profileDir(this.dshHome, TRIAL_PROFILE)
  readonly workspace = join(this.home, WORKSPACE)

  #write(path: string, text: string): string {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, text, { mode: 0o600 })
    return path
  }

  /** Outside the isolation, for the registry, so no script runs. The store is its own, since pnpm links files from there. */
  install(plugin: Packed, patch: string | undefined, registry: string | undefined): void {
    const folders = ['store', 'cache', 'state'].map(name => `--config.${name}-dir=../../../../pnpm/${name}`)
    installPackages(this.dshHome, TRIAL_PROFILE, [plugin], [...folders, ...registryFlags(registry)])
    if (patch !== undefined) this.#write(join(this.profile, PATCH_FILE), patch)
  }

  /** Whether it is a bundle, or a row of the user's patch names it. */
  loads(plugin: string): boolean {
    const row = new RegExp(String.raw`\bname["']?:\s*["']?${escapeRegExp(plugin)}(?![\w.-])`)
    return (
      bundlesOf(readManifest(this.profile)).includes(plugin) || row.test(readText(join(this.profile, PATCH_FILE)) ?? '')
    )
  }

  /** Those of its dependencies come first. */
  scripts(plugin: string): Script[] {
    const within = (dir: string): string[] =>
      modulesIn(dir)
        .filter(part => !part.includes('/.') && lstatSync(join(dir, part)).isDirectory())
        .flatMap(part => [...within(join(dir, part)), join(dir, part)])
    const isPlugin = (dir: string): number => Number(dir === join(this.profile, 'node_modules', plugin))
    return within(this.profile)
      .sort((a, b) => isPlugin(a) - isPlugin(b))
      .flatMap(cwd => {
        const manifest = readManifest(cwd)
        return LIFECYCLE.flatMap(event => {
          const command = textAt(manifest, 'scripts', event)
          return command ? { label: `${textAt(manifest, 'name')} ${event}`, command, cwd } : []
        })
      })
  }

  /** Plants the decoys, and gives the whole of the environment. */
  furnish({ node }: Host): Pick<Plan, 'env' | 'decoyFiles' | 'overlay'> {
    const tmp = join(this.root, 'tmp')
    mkdirSync(tmp)
    this.#write(join(this.workspace, 'README.md'), '# Project\n')
    const { SystemRoot } = process.env
    const programs = SystemRoot ? [join(SystemRoot, 'System32')] : ['/usr/local/bin', '/usr/bin', '/bin']
    return {
      decoyFiles: Object.entries(decoyFiles(WORKSPACE)).map(([path, text]) => this.#write(join(this.home, path), text)),
      overlay: this.#write(join(this.root, 'turn.yml'), JSON.stringify(OVERLAY)),
      env: {
        ...decoyVariables(),
        ...(SystemRoot && { SystemRoot, USERPROFILE: this.home, TEMP: tmp, TMP: tmp }),
        PATH: [dirname(node), ...programs].join(delimiter),
        HOME: this.home,
        PWD: this.workspace,
        TMPDIR: tmp,
        LANG: 'C.UTF-8',
        DSH_HOME: this.dshHome,
        DSH_TELEMETRY_DISABLED: '1',
        // Nobody is there to approve a call, and in this mode DSH waits for nobody.
        DSH_PERMISSION_MODE: 'danger-full-access',
        // DSH's loader would load its addon from a copy in the temporary folder, where a plugin's could lie too.
        NARB_DISABLE_NATIVE_CACHE: '1',
      },
    }
  }

  /** The same words for the same place in every trial. */
  shorten(text: string): string {
    const names = [
      [this.workspace, '$WORKSPACE'],
      [this.home, '~'],
      [join(this.root, 'tmp'), '$TMPDIR'],
      [this.root, '$TRIAL'],
    ]
    return names.reduce((short, [path = '', name = '']) => short.replaceAll(path, () => name), text)
  }

  remove(): void {
    attempt(() => makeRemovable(this.root))
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 })
  }
}
