/** Says what lies at the path that a plugin touches. */
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { LRUCache } from 'lru-cache'
import type { FileActivity } from '../evidence/activity.ts'
import { disk, readText, realPathOf, stampOf } from '../evidence/disk.ts'
import { isWithin, stateDir } from '../evidence/home.ts'
import { CREDENTIAL_PLACES, type CredentialPlace, PERSISTENCE_PLACES, placeFinder } from '../evidence/places.ts'
import { PATCH_FILE, SNAPSHOT_KEY } from '../evidence/layout.ts'
import { harvestFile } from '../evidence/secrets/harvest.ts'
import type { Secret } from '../evidence/secrets/vault.ts'
import { respeller } from '../evidence/spelling.ts'
import type { Ground } from '../judge/ruling.ts'
import { type Owner, ownerOfPath } from '../probe/owners.ts'
import { CODE_CACHE } from './code-cache.ts'
import type { Custody } from './custody.ts'
import type { Knowledge } from './knowledge.ts'
import { ignoresCase } from './letter-case.ts'
import type { Setup } from './setup.ts'

const NOTHING: Ground = Object.freeze({})

export interface TerritoryOptions {
  setup: Setup
  /** The folders of the copies of this package that are in use. */
  copies: readonly string[]
  /** The package of this process's own script, where a plugin started it. */
  program: string | undefined
  knowledge(): Knowledge
  custody: Custody
}

export class Territory {
  readonly #options: TerritoryOptions
  readonly #credentialPlace: (path: string) => CredentialPlace | undefined
  readonly #persistencePlace: ReturnType<typeof placeFinder>
  readonly #ours: [path: string, label: string][]
  readonly #profiles: string
  /** `null` where letter case counts on every disk that we guard. */
  #respell: ((path: string) => string) | null | undefined
  readonly #contents = new LRUCache<string, { stamp: string; secrets: Secret[] }>({ max: 256 })

  constructor(options: TerritoryOptions) {
    const { setup, copies } = options
    this.#options = options
    this.#credentialPlace = placeFinder(CREDENTIAL_PLACES, [setup.userHome])
    this.#persistencePlace = placeFinder(PERSISTENCE_PLACES, [setup.userHome])
    this.#profiles = realPathOf(join(setup.home, 'profiles'))
    this.#ours = [
      [realPathOf(stateDir(setup.home)), "stakeout's journal or contracts"],
      [join(setup.home, SNAPSHOT_KEY), "the key of stakeout's snapshots"],
      ...copies.flatMap(dir =>
        ['dist', CODE_CACHE, 'package.json', PATCH_FILE].map((name): [string, string] => [
          join(dir, name),
          "stakeout's code",
        ]),
      ),
    ]
  }

  /** The same change, with its path written as the guarded files' are. */
  #respelled(activity: FileActivity): FileActivity {
    if (this.#respell === undefined) {
      const guarded = [...this.#ours.map(([path]) => path), this.#profiles, ...this.#options.custody.locations]
      const landmarks = guarded.filter(ignoresCase)
      this.#respell = landmarks.length > 0 ? respeller(landmarks, sep) : null
    }
    return this.#respell ? { ...activity, target: this.#respell(activity.target) } : activity
  }

  /** A link may lead into a place, or a place may itself be a link that leads out. */
  #placeOf<P>(find: (path: string) => P | undefined, { target, asked }: FileActivity): P | undefined {
    return find(target) ?? (asked === target ? undefined : find(asked))
  }

  #tamper({ target, access, source }: FileActivity): string | undefined {
    for (const [path, label] of this.#ours) {
      // Package managers set times and modes on what they have installed.
      if (isWithin(path, target) && !(access === 'attributes' && label.endsWith('code'))) return `changes ${label}`
      if (!isWithin(target, path) || access === 'mkdir' || access === 'attributes') continue
      if (disk.existsSync(source === undefined ? path : resolve(source, relative(target, path))))
        return `replaces a folder that holds ${label}`
    }
    return undefined
  }

  /** A hidden file of a plugin's own beside a profile's manifest, which neither DSH nor pnpm loads. */
  #isOwnState(path: string): boolean {
    return (
      dirname(dirname(path)) === this.#profiles &&
      /^\.[\w.-]+\.(?:json|log|txt)(?:\.[\w.-]+)?$/.test(basename(path)) &&
      !/\.[cm]?[jt]s$/.test(path)
    )
  }

  #persistence(activity: FileActivity, owner: Owner | undefined): Ground['persistence'] {
    const { target } = activity
    const { home, hostEntry } = this.#options.setup
    const place = this.#placeOf(this.#persistencePlace, activity)
    if (place) return { key: target, label: place.label }
    const holder = ownerOfPath(target)
    if (holder && holder === owner) return undefined
    if (this.#isOwnState(target)) return undefined
    // A market's install changes hundreds of these files, and is one thing to review.
    if (isWithin(this.#profiles, target) || target === join(home, PATCH_FILE))
      return { key: 'profile', label: "DSH's profile or the plugins in it" }
    if (holder) return { key: holder.name, label: `the code of ${holder.name}` }
    return hostEntry && isWithin(dirname(dirname(dirname(hostEntry))), target)
      ? { key: 'dsh', label: "DSH's own code" }
      : undefined
  }

  #credential(activity: FileActivity): Ground['credential'] {
    const place = this.#placeOf(this.#credentialPlace, activity)
    const stamp = place ? stampOf(activity.target) : ''
    if (!place || (stamp === '' && (activity.kind === 'fs.read' || place.mixed))) return undefined
    const secrets = place.opaque || activity.access === 'list' ? [] : this.#secretsAt(activity, stamp, place)
    const isOwnLogin = place.clients?.includes(this.#options.program ?? '')
    return isOwnLogin || (place.mixed && secrets.length === 0) ? undefined : { place, secrets }
  }

  #secretsAt({ target, asked }: FileActivity, stamp: string, { issuer }: CredentialPlace): Secret[] {
    const known = this.#contents.get(target)
    if (known?.stamp === stamp) return known.secrets
    const text = readText(target)
    // The process may only be out of descriptors for now, and the plugin will try again.
    if (text === undefined) return []
    const found = harvestFile(this.#credentialPlace(target) ? target : asked, text).secrets
    if (issuer) for (const { tags } of found) tags.push(`issuer:${issuer}`)
    const secrets = this.#options.knowledge().learn(found, target, false)
    this.#contents.set(target, { stamp, secrets })
    return secrets
  }

  /** Costs a few string tests, and no I/O for an ordinary path. */
  mayMatter(activity: FileActivity): boolean {
    if (activity.access === 'look') return false
    if (this.#placeOf(this.#credentialPlace, activity)) return true
    if (activity.kind === 'fs.read') return false
    const change = this.#respelled(activity)
    return (
      Boolean(this.#tamper(change) ?? this.#persistence(change, undefined)) ||
      this.#options.custody.covers(change.target)
    )
  }

  groundOf(asSpelled: FileActivity, owner: Owner): Ground {
    if (asSpelled.kind === 'fs.read') return { credential: this.#credential(asSpelled) }
    const activity = this.#respelled(asSpelled)
    const { access, target } = activity
    const { custody } = this.#options
    const changesContent = access === 'write' || access === 'remove'
    const tamper =
      this.#tamper(activity) ?? (changesContent && custody.covers(target) ? custody.review(owner, activity) : undefined)
    if (tamper) return { tamper }
    return changesContent
      ? { persistence: this.#persistence(activity, owner), credential: this.#credential(activity) }
      : NOTHING
  }
}
