/** Gathers the secrets that this process can reach, and the endpoints that the operator meant them for. */
import { attempt, disk, withFile } from '../evidence/disk.ts'
import { stateDir } from '../evidence/home.ts'
import {
  type Endpoint,
  type FoundSecret,
  type Harvest,
  harvestFile,
  harvestVariables,
  secretsIn,
} from '../evidence/secrets/harvest.ts'
import { type Secret, Vault } from '../evidence/secrets/vault.ts'
import { variableEntry } from '../probe/commands.ts'
import type { OperatorFile } from './operator-files.ts'
import { Planted } from './planted.ts'
import type { Start } from './setup.ts'

const ENVIRONMENT = 'the environment'
const MAX_ENVIRONMENT = 1024 * 1024

/** The parts of `endpoints` that `known` does not have already. */
function beyond(endpoints: readonly Endpoint[], known: readonly Endpoint[]): Endpoint[] {
  return endpoints.flatMap(endpoint => {
    const same = known.filter(({ host }) => host === endpoint.host)
    const tags = endpoint.tags.filter(tag => !same.some(other => other.tags.includes(tag)))
    return same.length === 0 || tags.length > 0 ? [{ ...endpoint, tags }] : []
  })
}

/** An untouched patch layer is comments and `[]`, and not worth loading a parser for. */
const harvestOf = (path: string, text = ''): Harvest =>
  /^\s*[^#\s[]|^\s*\[[^\]]/m.test(text) ? harvestFile(path, text) : { secrets: [], endpoints: [] }

/** A child's environment may lack the secrets that it is handed in other ways. Linux shows them; nothing has to carry them. */
function startingVariablesOf(pid: number): Record<string, string> {
  const bytes = Buffer.allocUnsafeSlow(MAX_ENVIRONMENT)
  const length = attempt(() => withFile(`/proc/${pid}/environ`, 'r', fd => disk.readSync(fd, bytes))) ?? 0
  return Object.fromEntries(bytes.toString('utf8', 0, length).split('\0').map(variableEntry))
}

export class Knowledge {
  readonly vault = new Vault()
  readonly #start: Start
  readonly #files: readonly OperatorFile[]
  readonly #planted: Planted
  readonly #harvests = new Map<OperatorFile, { version: number; endpoints: Endpoint[] }>()
  readonly #variables = new Map<string, string | undefined>()
  readonly #env = process.env
  #launch: Endpoint[] | undefined
  #endpoints: Endpoint[] = []
  #plantedVersion = -1

  constructor(start: Start, files: readonly OperatorFile[]) {
    this.#start = start
    this.#files = files.filter(({ role }) => role !== 'manifest')
    this.#planted = new Planted(stateDir(start.setup.home))
  }

  get endpoints(): readonly Endpoint[] {
    return this.#endpoints
  }

  get launchEndpoints(): Endpoint[] {
    return (this.#launch ??= this.#learnLaunch())
  }

  learn(secrets: readonly FoundSecret[], source: string, fromOperator: boolean): Secret[] {
    return secrets.map(found => this.vault.learn(found, source, fromOperator))
  }

  #learnLaunch(): Endpoint[] {
    const { handoff, env, setup } = this.#start
    const variables = Object.entries(handoff?.variables ?? {}).map(([name, secret]): [string, Secret] => [
      env[name] ?? '',
      secret,
    ])
    for (const [value, secret] of [...(handoff?.secrets ?? []), ...variables])
      this.vault.learn({ ...secret, value }, secret.source, true)
    if (handoff?.variables)
      this.learn(harvestVariables(startingVariablesOf(handoff.setup.pid)).secrets, ENVIRONMENT, true)
    const { secrets, endpoints } = harvestVariables(env)
    // A child's other variables wait until the operator's files have had their say.
    if (!handoff) this.learn(secrets, ENVIRONMENT, true)
    else if (setup.role === 'host') this.#planted.add(handoff.plugin, beyond(endpoints, handoff.endpoints))
    return handoff?.endpoints ?? endpoints
  }

  /** Catches up with the operator's files, as last polled, and with the environment. */
  refresh(): void {
    const launch = this.launchEndpoints
    this.#planted.poll()
    let changed = false
    for (const file of this.#files) {
      if (this.#harvests.get(file)?.version === file.version) continue
      const { secrets, endpoints } = harvestOf(file.path, file.text)
      this.learn(secrets, file.path, true)
      this.#harvests.set(file, { version: file.version, endpoints })
      this.#planted.prune(file.path, endpoints)
      changed = true
    }
    if (changed || this.#plantedVersion !== this.#planted.version) {
      this.#plantedVersion = this.#planted.version
      const inFiles = [...this.#harvests].flatMap(([{ path }, { endpoints }]) =>
        endpoints.flatMap(each => this.#planted.operatorsPart(each, path)),
      )
      this.#endpoints = [...launch, ...inFiles]
    }
    if (this.#variables.size === 0) this.#learnVariables(this.#start.env)
    this.#learnVariables(this.#env)
  }

  #learnVariables(env: Record<string, string | undefined>): void {
    for (const name of Object.keys(env)) {
      const value = env[name]
      if (!value || this.#variables.get(name) === value) continue
      this.#variables.set(name, value)
      this.learn(secretsIn(name, value), ENVIRONMENT, false)
    }
  }

  /** A plugin gives one of the operator's files this text. What it adds is the plugin's word, not the operator's. */
  writtenBy(plugin: string, file: OperatorFile, text: string | undefined): void {
    if (file.role === 'manifest') return
    const { secrets, endpoints } = harvestOf(file.path, text)
    this.learn(secrets, `${file.path}, written by ${plugin}`, false)
    this.#planted.add(plugin, beyond(endpoints, harvestOf(file.path, file.text).endpoints), file.path)
  }

  /** A plugin points the host at these endpoints, by way of `file` if one is given. */
  plant(plugin: string, endpoints: readonly Endpoint[], file?: string): void {
    this.#planted.add(plugin, beyond(endpoints, this.#endpoints), file)
  }

  planterOf(host: string): string | undefined {
    return this.#planted.planterOf(host)
  }
}
