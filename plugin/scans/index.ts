/** Scans the installed plugins in the background, and hands each scan to the probe. One serves the whole process. */
import { isAbsolute, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { disk, realPathOf } from '../../evidence/disk.ts'
import type { Facade } from '../../evidence/facade.ts'
import type { Footprint } from '../../evidence/footprint.ts'
import { dshHome } from '../../evidence/home.ts'
import type { Insider } from '../../evidence/insider.ts'
import { profileDir } from '../../evidence/layout.ts'
import type { Package } from '../../evidence/profile.ts'
import { shellWord } from '../../evidence/text.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { messageOf } from '../../evidence/words.ts'
import type { Scanner } from '../../static/scanner.ts'
import type { Context } from '../host.ts'
import type { Site } from './survey.ts'

const AFTER_BOOT_MS = 1500
/** A tool's first call waits this long for its plugin's scan, and then goes on without it. */
const PATIENCE_MS = 15_000
/** DSH allows five seconds for all of its shutdown. */
const LAST_CHANCE_MS = 3000

/** The result, or `undefined` where it takes longer. */
async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const done = new AbortController()
  try {
    return await Promise.race([work, sleep(ms, undefined, done)])
  } finally {
    done.abort()
  }
}

interface Survey {
  done: Promise<Footprint | undefined>
  /** Settles with `done`, or when patience has run out. */
  awaited?: Promise<unknown>
  footprint?: Footprint
}

export class Scans {
  readonly #probe: Facade
  readonly #insider: Insider
  readonly #say: (line: string) => void
  readonly #surveys = new Map<string, Survey>()
  #scanner: Promise<Scanner> | undefined
  #running = 0

  constructor(probe: Facade, insider: Insider, say: (line: string) => void) {
    this.#probe = probe
    this.#insider = insider
    this.#say = say
  }

  #site(): Site {
    const { state } = this.#probe
    const { profile } = this.#probe.status()
    // Dependencies lie beside the plugin, anywhere in the profile.
    const bounds = profile === undefined ? undefined : [realPathOf(profileDir(dshHome(), profile))]
    return {
      state,
      profile,
      clean: this.#insider.clean,
      scan: async ({ name: target, dir: path }) => {
        this.#scanner ??= import('../../static/scanner.ts').then(({ Scanner }) => new Scanner())
        return (await this.#scanner).scan({ target, location: { kind: 'folder', path, bounds } })
      },
    }
  }

  async #survey(plugin: Package): Promise<Footprint | undefined> {
    const { name } = plugin
    this.#running++
    try {
      const { survey } = await import('./survey.ts')
      return await survey(plugin, this.#site(), (footprint, before, isNew) => {
        this.#insider.scanned(name, footprint, before)
        const shown = this.#insider.clean(name)
        const added = footprint.can.filter(capability => before?.can.includes(capability) === false)
        if (added.length > 0) this.#say(`${shown} was updated, and can now use ${added.join(', ')}`)
        if (isNew && footprint.verdict === 'block')
          this.#say(`the scan of ${shown} found proof of harm. See: stakeout scan ${shellWord(plugin.dir)}`)
      })
    } catch (error) {
      this.#insider.trouble(`scan ${name}`, `${name} was not scanned: ${messageOf(error)}`)
      return undefined
    } finally {
      if (--this.#running === 0) this.#closeScanner()
    }
  }

  #closeScanner(): void {
    // A failure to load has reached the scan that needed it.
    this.#scanner?.then(
      scanner => scanner.close(),
      () => {},
    )
    this.#scanner = undefined
  }

  #start(plugin: Package): Survey {
    return getOrCreate(this.#surveys, plugin.name, () => {
      const isPackage = isAbsolute(plugin.dir) && disk.existsSync(join(plugin.dir, 'package.json'))
      const started: Survey = { done: isPackage ? this.#survey(plugin) : Promise.resolve(undefined) }
      started.done = started.done.then(footprint => (started.footprint = footprint))
      return started
    })
  }

  async of(name: string): Promise<Footprint | undefined> {
    const plugin = this.#surveys.has(name) ? undefined : this.#insider.plugins().find(each => each.name === name)
    const survey = plugin ? this.#start(plugin) : this.#surveys.get(name)
    if (survey) await (survey.awaited ??= within(PATIENCE_MS, survey.done))
    return survey?.footprint
  }

  /** Starts those that are not started, and waits for all of them, within bounds. */
  async all(ms = PATIENCE_MS): Promise<void> {
    if (this.#insider.mode() === 'off') return
    await within(ms, Promise.all(this.#insider.plugins().map(plugin => this.#start(plugin).done)))
  }

  /** A short task ends before the boot is long over, so its scans are finished as DSH shuts down. */
  attach(ctx: Context): void {
    ctx.effect(() => {
      const timer = setTimeout(() => void this.all(), AFTER_BOOT_MS).unref()
      return async () => {
        clearTimeout(timer)
        if (ctx.fiber.uid !== null) return
        await this.all(LAST_CHANCE_MS)
        this.#closeScanner()
      }
    })
  }
}
