import type { NetworkActivity } from '../../evidence/activity.ts'
import type { Destination } from '../../evidence/destination.ts'
import { REDACTED } from '../../evidence/secrets/redact.ts'
import { type Actor, scopeFor } from '../attribution.ts'
import { probe, type Refusal, report, reportStep } from '../observer.ts'
import type { Owner } from '../owners.ts'
import { readOpening } from './opening.ts'
import { Outflow, type Piece } from './outflow.ts'

export interface Outlet {
  inspect(pieces: readonly Piece[]): Refusal | undefined
}

/** The sockets whose writes are searched: outbound connections, and children's standard input. */
export const outlets = new WeakMap<object, Outlet>()

export function connectionOf(socket: unknown): Connection | undefined {
  const outlet = outlets.get(socket as object)
  return outlet instanceof Connection ? outlet : undefined
}

export function sending(op: string, destination: Destination, http = false): NetworkActivity {
  return { kind: 'net.send', op, target: destination.host, destination, http }
}

/**
 * Looks for secrets in the names of a destination, which go to the resolver and into the TLS greeting in the clear.
 * Dots may have cut a secret into labels that no redactor would know, so such a host keeps only its domain.
 */
export function checkNames(
  destination: Destination,
  names: unknown[],
  fresh = true,
): Pick<NetworkActivity, 'target' | 'destination' | 'sightings'> {
  const text = names.filter(name => typeof name === 'string').join(' ')
  const sightings = probe.observer.vault(fresh).scan(`${text} ${text.replaceAll('.', '')}`)
  if (sightings.length === 0) return { target: destination.host, destination }
  const host = `${REDACTED}.${destination.host.split('.').slice(-2).join('.')}`
  return { target: host, destination: { ...destination, host, encrypted: false }, sightings }
}

/**
 * An outbound socket. Pools hand one socket from caller to caller, so each request on it has its own owner.
 * Opening the socket is the event of its first request; each later request is an event of its own.
 */
export class Connection implements Outlet {
  /** Where the socket leads, or its tunnel once it has one. */
  destination: Destination
  /** The plugin whose `connect` event no request has used up yet. */
  credit: Owner | undefined
  /** The request now using the socket. */
  request: unknown
  actor: Actor | undefined
  #opened = false
  #outflow: Outflow | undefined

  constructor(destination: Destination, actor: Actor | undefined) {
    this.destination = destination
    this.actor = actor
    this.credit = actor?.owner
  }

  begin(request: unknown, actor: Actor | undefined): void {
    this.request = request
    this.actor = actor
    this.#opened = false
    this.#outflow = undefined
  }

  /** Reports the request that begins, and sets up the search of its data. */
  open(destination: Destination, http: boolean): { refusal?: Refusal; outflow?: Outflow } {
    const { actor, credit } = this
    this.credit = undefined
    const isOnward = destination.host !== this.destination.host
    const activity = sending('request', destination, http)
    if (isOnward) Object.assign(activity, checkNames(destination, [destination.host], false))
    if (!actor) {
      const planter = scopeFor(probe.observer.planterOf(destination.host))
      return { outflow: planter && new Outflow(planter, { ...activity, planted: true }) }
    }
    const outflow = new Outflow(actor, activity)
    if (credit !== actor.owner || isOnward) return { refusal: report(actor, activity).refusal, outflow }
    return { refusal: http ? reportStep(actor, { ...activity, reported: true }) : undefined, outflow }
  }

  inspect(pieces: readonly Piece[]): Refusal | undefined {
    if (this.#opened || pieces[0] === undefined) return this.#outflow?.inspect(pieces)
    const opening = readOpening(pieces[0])
    if (!opening) return this.actor && new Outflow(this.actor, sending('request', this.destination)).inspect(pieces)
    const { http, onward, tunnel, decoder, bodyAt = 0 } = opening
    const { host } = this.destination
    const destination = onward && onward.host !== host ? { ...onward, proxy: host } : this.destination
    // What a client tells its proxy, such as the proxy's password, goes no further; only the name that it asks for does.
    const toProxy = tunnel && this.actor ? new Outflow(this.actor, sending('request', this.destination)) : undefined
    const { refusal, outflow } = this.open(destination, http)
    if (tunnel) {
      this.destination = destination
      this.credit = this.actor?.owner
      return refusal ?? toProxy?.inspect(pieces)
    }
    this.#opened = true
    this.#outflow = outflow
    if (decoder) outflow?.decodeWith(decoder, bodyAt)
    return refusal ?? outflow?.inspect(pieces)
  }
}
