/** Scans the installed plugins in the background, and hands each scan to the probe. One serves the whole process. */
import { isAbsolute, join } from 'node:path'
import { disk } from '../../evidence/disk.ts'
import type { Facade } from '../../evidence/facade.ts'
import type { Footprint } from '../../evidence/footprint.ts'
import type { Insider } from '../../evidence/insider.ts'
import type { Package } from '../../evidence/profile.ts'
import { shellWord } from '../../evidence/text.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { within } from '../../evidence/waiting.ts'
import { messageOf } from '../../evidence/words.ts'
import { type Context, LAST_CHANCE_MS } from '../host.ts'
import type { Surveyor } from './surveyor.ts'

const AFTER_BOOT_MS = 1500
/** A tool's first call waits this long for its plugin's scan, and then goes on without it. */
const PATIENCE_MS = 15_000

const isPackage = ({ dir }: Package): boolean => isAbsolute(dir) && disk.existsSync(join(dir, 'package.json'))

export class Scans {
  readonly #probe: Facade
  readonly #insider: Insider
  readonly #say: (line: string) => void
  readonly #started = new Map<string, Promise<void>>()
  readonly #awaited = new Map<string, Promise<void>>()
  /** `undefined` for a plugin whose scan failed. */
  readonly #ended = new Map<string, Footprint | undefined>()
  readonly #atWork = new Set<Surveyor>()
  #stopped = false

  constructor(probe: Facade, insider: Insider, say: (line: string) => void) {
    this.#probe = probe
    this.#insider = insider
    this.#say = say
  }

  #found({ name, dir }: Package, footprint: Footprint, before: Footprint | undefined, isNew: boolean): void {
    this.#ended.set(name, footprint)
    this.#insider.scanned(name, footprint, before)
    const shown = this.#insider.clean(name)
    const added = footprint.can.filter(capability => before?.can.includes(capability) === false)
    if (added.length > 0) this.#say(`${shown} was updated, and can now use ${added.join(', ')}`)
    if (isNew && footprint.verdict === 'block')
      this.#say(`the scan of ${shown} found proof of harm. See: stakeout scan ${shellWord(dir)}`)
  }

  /** One after another, with one scanner process. */
  async #survey(plugins: readonly Package[]): Promise<void> {
    let surveyor: Surveyor | undefined
    const surveyOf = async (plugin: Package): Promise<void> => {
      try {
        const { Surveyor } = await import('./surveyor.ts')
        if (this.#stopped) return
        surveyor ??= new Surveyor(this.#probe.state, this.#probe.status().profile, this.#insider.clean)
        this.#atWork.add(surveyor)
        await surveyor.survey(plugin, (...found) => this.#found(plugin, ...found))
      } catch (error) {
        if (this.#stopped) return
        this.#ended.set(plugin.name, undefined)
        this.#insider.trouble(`scan ${plugin.name}`, `${plugin.name} was not scanned: ${messageOf(error)}`)
      }
    }
    for (const plugin of plugins.filter(isPackage))
      await getOrCreate(this.#started, plugin.name, () => surveyOf(plugin))
    surveyor?.close()
    if (surveyor) this.#atWork.delete(surveyor)
  }

  /** Its scan, where that has ended. */
  known(name: string): Footprint | undefined {
    return this.#ended.get(name)
  }

  /** Starts this plugin's scan ahead of its turn, and waits for it, within bounds. */
  async wait(name: string): Promise<void> {
    await getOrCreate(this.#awaited, name, () =>
      within(PATIENCE_MS, this.#survey(this.#insider.plugins().filter(plugin => plugin.name === name))),
    )
  }

  /** Starts those that are not started, and waits for all of them, within bounds. */
  async all(ms = PATIENCE_MS): Promise<void> {
    if (this.#insider.mode() !== 'off') await within(ms, this.#survey(this.#insider.plugins()))
  }

  /** Stops, and leaves the scans that have not ended to a process of their own, for the next run. */
  async #handOver(): Promise<void> {
    this.#stopped = true
    for (const surveyor of this.#atWork) surveyor.close()
    const left = this.#insider.plugins().filter(plugin => isPackage(plugin) && !this.#ended.has(plugin.name))
    // The row may be enabled again.
    for (const { name } of left) for (const begun of [this.#started, this.#awaited]) begun.delete(name)
    if (left.length === 0 || this.#insider.mode() === 'off') return
    const { finishApart } = await import('./surveyor.ts')
    finishApart(this.#probe.state, this.#probe.status().profile, left)
  }

  /** A headless task can end before the boot is long over, so its scans get a last chance as DSH shuts down. */
  attach(ctx: Context): void {
    this.#stopped = false
    let lastChanceMs = LAST_CHANCE_MS
    // A server goes on taking calls while it shuts down, with the gate gone.
    ctx.inject(['webServer'], () => void (lastChanceMs = 0))
    ctx.effect(() => {
      const timer = setTimeout(() => void this.all(), AFTER_BOOT_MS).unref()
      return async () => {
        clearTimeout(timer)
        if (ctx.fiber.uid !== null || lastChanceMs === 0) return
        await this.all(lastChanceMs)
        await this.#handOver()
      }
    })
  }
}
