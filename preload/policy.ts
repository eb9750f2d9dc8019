/** Everything that the operator has said, kept current while the process runs. */
import { performance } from 'node:perf_hooks'
import type { Config } from '../evidence/config.ts'
import { writeToStandardError } from '../evidence/disk.ts'
import { configOf, ownRowOf } from '../evidence/own-row.ts'
import { secretsOfConfig } from '../evidence/secrets/own-config.ts'
import { redact } from '../evidence/secrets/redact.ts'
import { printable } from '../evidence/text.ts'
import { messageOf, type Mode } from '../evidence/words.ts'
import { probe } from '../probe/observer.ts'
import { Bundles } from './bundles.ts'
import { Custody, type CustodyOptions } from './custody.ts'
import { Knowledge } from './knowledge.ts'
import { type OperatorFile, operatorFilesOf } from './operator-files.ts'
import type { Start } from './setup.ts'
import { Subjects } from './subjects.ts'

/** The files are looked at no more often than this, and only while a plugin is doing something. */
const POLL_MS = 25

/** Bound now, so that a test library's fake clock does not stop ours. */
export const now = performance.now.bind(performance)

export class Policy {
  readonly custody: Custody
  readonly subjects: Subjects
  readonly bundles: Bundles
  readonly layers: readonly OperatorFile[]
  readonly #knowledge: Knowledge
  readonly #override: Mode | undefined
  #config: Config | undefined
  #configProblem: string | undefined
  #layersVersion = -1
  #polledAt = -Infinity
  #learnedAt = -Infinity

  constructor(start: Start, onTamper: CustodyOptions['onTamper']) {
    const files = operatorFilesOf(start.setup)
    this.#override = start.setup.mode
    this.layers = files.filter(({ role }) => role === 'layer')
    this.#knowledge = new Knowledge(start, files)
    this.custody = new Custody({ files, knowledge: this.#knowledge, now, onTamper })
    this.bundles = new Bundles(start.setup.role === 'host' ? start.setup.plugins : [], this.layers)
    this.subjects = new Subjects(start.setup, plugin => this.bundles.rowsOf(plugin))
    this.#readConfig()
  }

  get mode(): Mode {
    return this.#override ?? this.#config?.runtime.mode ?? 'protect'
  }

  /** As the operator's own layers give it. */
  get config(): Config {
    return this.#config ?? configOf({})
  }

  get envReads(): boolean {
    return this.#config?.runtime.envReads ?? false
  }

  /** A broken config leaves the last good one in force. */
  #readConfig(): void {
    const version = this.layers.reduce((sum, layer) => sum + layer.version, 0)
    if (version === this.#layersVersion) return
    const isChange = this.#layersVersion >= 0
    this.#layersVersion = version
    try {
      const row = ownRowOf(this.layers)
      this.#config = row.config === undefined && row.disabled === undefined ? undefined : configOf(row)
      this.#configProblem = undefined
    } catch (error) {
      this.#configProblem = messageOf(error)
    }
    if (this.#config) {
      for (const url of [this.#config.alerts.url, this.#config.otlp.url]) if (url) this.#knowledge.vault.hide(url)
      this.#knowledge.learn(secretsOfConfig(this.#config), "stakeout's config", true)
    }
    probe.active = this.mode !== 'off'
    // A running DSH drops a broken change without a word.
    if (this.#configProblem !== undefined && isChange)
      writeToStandardError(`stakeout: ${printable(redact(this.#configProblem))}; the last good config stays in force\n`)
  }

  poll(force = false, last = false): void {
    if (!force && now() - this.#polledAt < POLL_MS) return
    this.#polledAt = now()
    this.custody.poll(last)
    this.#readConfig()
    this.subjects.poll()
  }

  knowledge(fresh = false): Knowledge {
    if (fresh || now() - this.#learnedAt >= POLL_MS) {
      this.#learnedAt = now()
      this.poll(fresh)
      this.#knowledge.refresh()
    }
    return this.#knowledge
  }

  problems(): string[] {
    const { overflow } = this.#knowledge.vault
    return [
      ...(this.#configProblem === undefined ? [] : [this.#configProblem]),
      ...(overflow === 0 ? [] : ['there are more secrets than can be followed']),
      ...this.subjects.problems(),
    ]
  }
}
