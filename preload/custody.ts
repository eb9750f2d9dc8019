/** Keeps plugins from speaking in the operator's files, while they edit them for their own ends. */
import { relative, resolve } from 'node:path'
import type { FileActivity } from '../evidence/activity.ts'
import { attempt, disk, readText, writeAtomically } from '../evidence/disk.ts'
import { isWithin } from '../evidence/home.ts'
import { looseningOf, ownRowOf } from '../evidence/own-row.ts'
import { bundlesOf, dependenciesOf, parseManifest } from '../evidence/profile.ts'
import { PACKAGE_NAME } from '../evidence/words.ts'
import type { Owner } from '../probe/owners.ts'
import type { Knowledge } from './knowledge.ts'
import type { OperatorFile } from './operator-files.ts'

/** How long after a plugin opens a file to write that a change of it is taken for that plugin's. */
const OPEN_WRITE_MS = 60_000

export interface CustodyOptions {
  files: readonly OperatorFile[]
  knowledge: Knowledge
  now(): number
  /** A change that was seen only afterwards loosens stakeout. Returns whether to undo it. */
  onTamper(plugin: Owner, path: string, how: string): boolean
}

function holdsUs(text: string | undefined): boolean[] {
  const manifest = parseManifest(text)
  return [bundlesOf(manifest), dependenciesOf(manifest, 'dependencies', 'devDependencies')].map(names =>
    names.includes(PACKAGE_NAME),
  )
}

export class Custody {
  readonly #options: CustodyOptions
  /** Files that a plugin is writing through a descriptor or a stream, whose result shows only later. */
  readonly #open = new Map<OperatorFile, { plugin: Owner; until: number }>()

  constructor(options: CustodyOptions) {
    this.#options = options
  }

  get isWaiting(): boolean {
    return this.#open.size > 0
  }

  get locations(): string[] {
    return this.#options.files.flatMap(({ locations }) => locations)
  }

  covers(path: string): boolean {
    return this.#options.files.some(({ locations }) => locations.some(location => isWithin(path, location)))
  }

  #loosening(file: OperatorFile, text: string | undefined): string | undefined {
    if (file.role === 'manifest') {
      const kept = holdsUs(text)
      return holdsUs(file.text).some((held, at) => held && !kept[at]) ? 'takes stakeout out of the profile' : undefined
    }
    const layers = this.#options.files.filter(({ role }) => role === 'layer')
    if (!layers.includes(file)) return undefined
    // DSH takes nothing from a layer that is not YAML.
    const after = attempt(() => ownRowOf(layers.map(layer => (layer === file ? { path: file.path, text } : layer))))
    return after && looseningOf(attempt(() => ownRowOf(layers)) ?? {}, after)
  }

  /** The text that a call leaves in a file: `null` where only time will tell. A folder's copy or removal reaches it too. */
  #resultFor(
    location: string,
    { target, access, source, result }: FileActivity,
    file: OperatorFile,
  ): string | undefined | null {
    if (access === 'remove') return undefined
    if (location === target) return result?.() ?? null
    const copied = source === undefined ? undefined : resolve(source, relative(target, location))
    return copied !== undefined && disk.existsSync(copied) ? (readText(copied) ?? null) : file.text
  }

  /** Looks at a change before it is made. Returns how it would loosen stakeout, if it would. */
  review(plugin: Owner, activity: FileActivity): string | undefined {
    this.poll()
    const { files, knowledge, now } = this.#options
    for (const file of files) {
      const location = file.locations.find(each => isWithin(activity.target, each))
      const text = location === undefined ? file.text : this.#resultFor(location, activity, file)
      if (text === null) this.#open.set(file, { plugin, until: now() + OPEN_WRITE_MS })
      else if (text !== file.text) {
        const how = this.#loosening(file, text)
        if (how) return how
        knowledge.writtenBy(plugin.name, file, text)
      }
    }
    return undefined
  }

  /** Takes in what changed on disk. `last` says that no unfinished write will be finished. */
  poll(last = false): void {
    const { files, knowledge, now, onTamper } = this.#options
    for (const file of files) {
      const open = this.#open.get(file)
      const expired = last || (open !== undefined && now() > open.until)
      file.poll(text => {
        if (!open) return true
        // Opening a file to write empties it first.
        if (!expired && (!text || (file.role === 'manifest' && !parseManifest(text)))) return false
        const how = this.#loosening(file, text)
        if (how && onTamper(open.plugin, file.path, how)) {
          attempt(() => writeAtomically(file.locations.at(-1) as string, file.text ?? '[]\n'))
          this.#open.delete(file)
          return false
        }
        knowledge.writtenBy(open.plugin.name, file, text)
        return true
      })
      if (expired) this.#open.delete(file)
    }
  }
}
