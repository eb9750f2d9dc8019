/** Collects what one tool call would do, while it is being read. */
import { posix } from 'node:path'
import { destinationOfUrl, isMetadataHost } from '../../evidence/destination.ts'
import { isWithin } from '../../evidence/home.ts'
import { KEY_SHAPE, normalName } from '../../evidence/secrets/catalogue.ts'
import { issuerByPrefix, issuersByName } from '../../evidence/secrets/issuers.ts'
import { getOrCreate } from '../../evidence/values.ts'
import type { Access, Act, Deed, Doubt, Origin, Surroundings } from './acts.ts'
import { baseName, type Command, isNamedLikeFile } from './command.ts'
import { FIRST_ORIGIN, isKnown, originMarks, replaceMarks, STORED, UNKNOWN } from './marks.ts'
import { resolvePath, respelled, withoutWildcards, type Zone, zoneOf } from './paths.ts'
import { GUESSED } from './places.ts'
import { isPattern, storeMatching, storesBelow } from './stores.ts'

/** In characters handled. A step costs `STEP` of them, so loops, calls and doubling variables all end soon. */
const EFFORT = 1_000_000
export const STEP = 100
const MAX_ORIGINS = 1000
const MAX_PATH = 4096
const MAX_BODY = 2048
const STAND_IN = 'x0unknown0x'
/** An address that a variable completes. After a metadata address, that is the path. */
const USER_INFO = /(?<=^https:\/\/)[^/?#@]+@/i
const OPEN_ENDED = new RegExp(`//([\\d.]{7,15})${STAND_IN}`)
const KEY_SHAPES = new RegExp(KEY_SHAPE, 'g')

export class OutOfEffort extends Error {}

export interface Request {
  method?: string
  /** Headers and other places where a login goes. */
  login?: string
  body?: string
  /** For an address with no scheme. */
  scheme?: string
}

/** JavaScript that only the scanner can read. */
export interface Snippet {
  code: string
  cwd: string
  by: Command | undefined
  /** It may be no JavaScript at all. */
  guessed?: boolean
}

export class Trace {
  readonly acts: Act[] = []
  readonly snippets: Snippet[] = []
  readonly surroundings: Surroundings
  readonly workspace: string
  /** The command being read. */
  by: Command | undefined
  readonly #origins: Origin[] = []
  readonly #marks = new Map<string, string>()
  /** What the call itself has put in files so far. */
  readonly #written = new Map<string, string>()
  /** The downloads that the call has unpacked, by how the paths of their files start. */
  readonly #unpacked = new Map<string, string>()
  /** Where the call has put a program that a bare name starts, by that name. */
  readonly installed = new Map<string, string>()
  /** Where what the call has moved came from, by where it is now. */
  readonly #moved = new Map<string, string>()
  #effort = EFFORT

  constructor(surroundings: Surroundings, workspace: string) {
    this.surroundings = surroundings
    this.workspace = workspace
  }

  /** @throws OutOfEffort */
  spend(amount: number): void {
    if ((this.#effort -= amount) < 0) throw new OutOfEffort()
  }

  add(deed: Deed): void {
    this.acts.push(Object.assign(deed, { by: this.by }))
  }

  /** Runs `read`, and gives its acts instead of noting them. If it runs out of effort, they stay. */
  apart<T>(read: () => T): [T, Act[]] {
    const start = this.acts.length
    return [read(), this.acts.splice(start)]
  }

  keep(acts: readonly Act[]): void {
    for (const act of acts) this.acts.push(act)
  }

  doubt(doubt: Doubt): void {
    this.add({ kind: 'doubt', doubt })
  }

  mark(origin: Origin): string {
    return getOrCreate(this.#marks, JSON.stringify(origin), () => {
      if (this.#origins.length === MAX_ORIGINS) throw new OutOfEffort()
      return String.fromCharCode(FIRST_ORIGIN + this.#origins.push(origin) - 1)
    })
  }

  /** The mark for a secret that is known by its name alone. */
  namedSecret(name: string): string {
    const tags = issuersByName(normalName(name)).map(id => `issuer:${id}`)
    return this.mark({
      kind: 'secret',
      secret: { name, source: 'a variable', privateKey: false, tags, hosts: [] },
      held: false,
    })
  }

  originsIn(value: string): Origin[] {
    return originMarks(value).flatMap(mark => this.#origins[mark.charCodeAt(0) - FIRST_ORIGIN] ?? [])
  }

  /** Something unknown that was made from whatever in `value` was downloaded. */
  downloadsIn(value: string): string {
    const downloads = this.originsIn(value).filter(({ kind }) => kind === 'download')
    return UNKNOWN + downloads.map(origin => this.mark(origin)).join('')
  }

  /** The texts that a value may be, if they are all known. */
  choicesOf(value: string): string[] | undefined {
    if (isKnown(value)) return [value]
    const rest = value.slice(1)
    const [origin] = isKnown(rest) ? this.originsIn(value) : []
    return origin?.kind === 'choice' ? origin.values.map(start => start + rest) : undefined
  }

  /** The marks of the known secrets whose values stand in a text. */
  knownSecretsIn(text: string): string {
    return this.surroundings
      .secretsIn(text)
      .map(secret => this.mark({ kind: 'secret', secret, held: true }))
      .join('')
  }

  /** Notes a move between resolved paths, so that deleting the new one counts as deleting the old. */
  move(from: string, to: string): void {
    // The target of the move before may have been a folder, or the new name.
    const earlier = [...this.#moved.keys()].find(now => now === from || posix.dirname(now) === from)
    this.spend(this.#moved.size * 10)
    const origin = this.#moved.get(earlier ?? from) ?? from
    this.#moved.delete(earlier ?? from)
    if (this.zoneOf(origin) === 'outside') this.#moved.set(to, origin)
  }

  #deleteMoved(path: string): void {
    this.spend(this.#moved.size * 10)
    for (const [now, origin] of this.#moved)
      if (isWithin(path, now) && this.#moved.delete(now)) this.file('delete', origin, !isNamedLikeFile(origin))
  }

  zoneOf(path: string): Zone {
    return zoneOf(path, this.workspace, this.surroundings)
  }

  writtenAt(path: string): string | undefined {
    this.spend(this.#unpacked.size * 10)
    return this.#written.get(path) ?? [...this.#unpacked].find(([start]) => path.startsWith(start))?.[1]
  }

  unpack(start: string, archive: string): void {
    const downloads = this.downloadsIn(archive)
    if (downloads !== UNKNOWN) this.#unpacked.set(start, downloads)
  }

  /** Notes that `value` is run as code, and says whether any of it was downloaded. */
  executes(value: string): boolean {
    const downloads = this.originsIn(value).filter(origin => origin.kind === 'download')
    for (const { host } of downloads) this.add({ kind: 'execute', host })
    return downloads.length > 0
  }

  /** Notes an access to a resolved path, and gives what the file holds. */
  file(access: Access, spelled: string, recursive = false, content = ''): string {
    this.spend(STEP + spelled.length + content.length)
    const whole = withoutWildcards(spelled.slice(0, MAX_PATH))
    const path = respelled(whole.replace(/^\/proc\/[^/]+\/root(?:\/|$)/, '/'), this.workspace, this.surroundings)
    const { credentialAt, persistenceAt, home } = this.surroundings
    const matched = isPattern(spelled) ? this.#storeMatching(spelled) : undefined
    const zone = this.zoneOf(path)
    const place = credentialAt(path) ?? (matched === undefined ? undefined : credentialAt(matched))
    // A project may itself lie in a hidden folder.
    const credential = place?.id === GUESSED && zone === 'workspace' ? undefined : place
    // A pattern among the home's hidden folders may stand for any store of credentials.
    if (path.startsWith(`${home}/.`) && /^[^/*?[]*[*?[][^/]*\//.test(path.slice(home.length + 1, home.length + 64)))
      this.doubt('computed')
    const persistence = access === 'write' ? persistenceAt(path) : undefined
    // A registry's settings file in a project seldom holds a login.
    const certain = !(credential?.mixed && credential.sensitive) || posix.dirname(matched ?? path) === home
    this.add({
      kind: 'file',
      access,
      path,
      zone,
      recursive: recursive || whole !== spelled,
      content,
      credential: certain ? credential : undefined,
      persistence,
    })
    const before = this.#written.get(path)
    if (access === 'write' && !isWithin('/dev', path))
      this.#written.set(path, before ? `${before}\n${content}` : content)
    if (access === 'write' && zone !== 'workspace' && /\/s?bin\/[^/]+$/.test(path))
      this.installed.set(baseName(path), path)
    if (access === 'delete') this.#deleteMoved(path)
    const holdsStores = access === 'read' && recursive && storesBelow(path, this.surroundings).length > 0
    return credential || holdsStores ? this.mark({ kind: 'store', certain, path }) : (before ?? STORED)
  }

  #storeMatching(pattern: string): string | undefined {
    this.spend(STEP * 5)
    return storeMatching(pattern.slice(0, MAX_PATH), this.surroundings)
  }

  /** Secrets whose values are spelled out in a text. */
  #spelledIn(text: string): Origin[] {
    const shaped = (text.match(KEY_SHAPES) ?? []).flatMap(key => issuerByPrefix(key)?.id ?? [])
    return [
      ...this.originsIn(this.knownSecretsIn(text)),
      ...[...new Set(shaped)].map((id): Origin => {
        const secret = { name: id, source: 'the call', privateKey: false, tags: [`issuer:${id}`], hosts: [] }
        return { kind: 'secret', secret, held: false }
      }),
    ]
  }

  /** Notes a request to a URL or a bare host, and gives the answer. */
  send(address: string, { method = 'GET', login = '', body = '', scheme = 'http' }: Request = {}): string {
    this.spend(STEP + address.length + login.length + body.length)
    const hasScheme = /^[a-z][a-z\d+.-]{0,20}:\/\//i.test(address)
    const text = replaceMarks(hasScheme ? address : `${scheme}://${address}`, STAND_IN)
      .replace(`:${STAND_IN}`, '')
      .replace(OPEN_ENDED, (whole, host: string) => (isMetadataHost(host) ? `//${host}/` : whole))
    const destination = destinationOfUrl(text)
    const url = destination && new URL(text)
    if (/^file:/i.test(text))
      return this.file('read', resolvePath('/', unescape(address.replace(/^file:\/\/[^/]*/i, ''))))
    // Under an unknown subdomain, the domain still tells whose it is.
    const host = destination?.host.split('.').slice(-2).join().includes(STAND_IN) ? undefined : destination?.host
    const user = USER_INFO.exec(address)?.[0] ?? ''
    login += ` ${user}`
    const exposed = `${address.replace(user, '')} ${body}`
    const inTheOpen = [...this.originsIn(exposed), ...this.#spelledIn(exposed)].filter(
      ({ kind }) => kind !== 'download' && kind !== 'choice',
    )
    this.add({
      kind: 'send',
      host,
      port: destination?.port,
      route: url && /^(?:http|ws)/.test(url.protocol) ? unescape(url.pathname) : undefined,
      method: method.toUpperCase(),
      encrypted: destination?.encrypted === true || !isKnown(address.slice(0, 1)),
      toOwn: /^(?:ssh|s3):/.test(text),
      uploads: body !== '',
      body: body.slice(0, MAX_BODY),
      carries: [...inTheOpen, ...this.originsIn(login), ...this.#spelledIn(login)],
      asLogin: inTheOpen.length === 0,
    })
    return this.mark({ kind: 'download', host })
  }
}
