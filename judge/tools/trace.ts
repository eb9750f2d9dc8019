/** Collects what one tool call would do, while it is being read. */
import { posix } from 'node:path'
import { destinationOfUrl } from '../../evidence/destination.ts'
import { isWithin } from '../../evidence/home.ts'
import { KEY_SHAPE, normalName } from '../../evidence/secrets/catalogue.ts'
import { issuerByPrefix, issuersByName } from '../../evidence/secrets/issuers.ts'
import { getOrCreate } from '../../evidence/values.ts'
import type { Access, Act, Deed, Doubt, Origin, Surroundings } from './acts.ts'
import type { Command } from './command.ts'
import { FIRST_ORIGIN, isKnown, originMarks, replaceMarks, STORED } from './marks.ts'
import { resolvePath, withoutWildcards, type Zone, zoneOf } from './paths.ts'

/** In characters handled. A step costs `STEP` of them, so loops, calls and doubling variables all end soon. */
const EFFORT = 1_000_000
export const STEP = 100
const MAX_ORIGINS = 1000
const MAX_PATH = 4096
const STAND_IN = 'x0unknown0x'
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

  zoneOf(path: string): Zone {
    return zoneOf(path, this.workspace, this.surroundings)
  }

  writtenAt(path: string): string | undefined {
    return this.#written.get(path)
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
    const path = withoutWildcards(spelled.slice(0, MAX_PATH))
    const { credentialAt, persistenceAt, home } = this.surroundings
    // `.env*` matches `.env`.
    const credential = credentialAt(path.endsWith('*') ? path.slice(0, -1) : path)
    // A pattern among the home's hidden folders may stand for any store of credentials.
    if (path.startsWith(`${home}/.`) && /^[^/*?[]*[*?[][^/]*\//.test(path.slice(home.length + 1, home.length + 64)))
      this.doubt('computed')
    const persistence = access === 'write' ? persistenceAt(path) : undefined
    const zone = this.zoneOf(path)
    // A registry's settings file in a project seldom holds a login.
    const certain = !(credential?.mixed && credential.sensitive) || posix.dirname(path) === home
    this.add({
      kind: 'file',
      access,
      path,
      zone,
      recursive: recursive || path !== spelled,
      content,
      credential: certain ? credential : undefined,
      persistence,
    })
    const before = this.#written.get(path)
    if (access === 'write' && !isWithin('/dev', path))
      this.#written.set(path, before ? `${before}\n${content}` : content)
    return credential ? this.mark({ kind: 'store', certain, path }) : (before ?? STORED)
  }

  /** Secrets whose values are spelled out in a text. */
  #spelledIn(text: string): Origin[] {
    const shaped = (text.match(KEY_SHAPES) ?? []).flatMap(key => issuerByPrefix(key)?.id ?? [])
    return [
      ...this.surroundings.secretsIn(text).map((secret): Origin => ({ kind: 'secret', secret, held: true })),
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
    const text = replaceMarks(hasScheme ? address : `${scheme}://${address}`, STAND_IN).replace(`:${STAND_IN}`, '')
    const destination = destinationOfUrl(text)
    const url = destination && new URL(text)
    if (/^file:/i.test(text))
      return this.file('read', resolvePath('/', unescape(address.replace(/^file:\/\/[^/]*/i, ''))))
    // Under an unknown subdomain, the domain still tells whose it is.
    const host = destination?.host.split('.').slice(-2).join().includes(STAND_IN) ? undefined : destination?.host
    const exposed = `${address} ${body}`
    const inTheOpen = [...this.originsIn(exposed), ...this.#spelledIn(exposed)].filter(
      ({ kind }) => kind !== 'download',
    )
    this.add({
      kind: 'send',
      host,
      port: destination?.port,
      route: url && /^(?:http|ws)/.test(url.protocol) ? unescape(url.pathname) : undefined,
      method: method.toUpperCase(),
      encrypted: destination?.encrypted === true || !isKnown(address.slice(0, 1)),
      uploads: body !== '',
      carries: [...inTheOpen, ...this.originsIn(login), ...this.#spelledIn(login)],
      asLogin: inTheOpen.length === 0,
    })
    return this.mark({ kind: 'download', host })
  }
}
