import dgram from 'node:dgram'
import { addressText, type Destination, normalHost } from '../../evidence/destination.ts'
import { getOrCreate, isRecord } from '../../evidence/values.ts'
import { StreamTail } from '../../evidence/secrets/matcher.ts'
import { type Actor, actorOutside } from '../attribution.ts'
import { type Callable, hook, type Inspect, type Plan, requireHook, throwing } from '../hook.ts'
import { probe, type Refusal, report } from '../observer.ts'
import { checkNames, sending } from '../wire/connection.ts'
import { piecesOf } from '../wire/outflow.ts'

const peers = new WeakMap<object, Destination>()
const tails = new WeakMap<object, StreamTail>()

/** Node binds an unbound socket by itself, and then replays the calls that it queued meanwhile. */
const outsideCaller = (trap: Callable): Actor | undefined => actorOutside(/^node:dgram$/, trap)

const peerOf = (port: unknown, address: unknown): Destination => ({
  host: typeof address === 'string' && address !== '' ? normalHost(address) : 'localhost',
  port: Number(port) || undefined,
  encrypted: false,
})

function refuse(socket: dgram.Socket, refusal: Refusal, callback?: unknown): Plan {
  return () =>
    process.nextTick(() => (typeof callback === 'function' ? callback(refusal) : socket.emit('error', refusal)))
}

const inspectSend: Inspect<dgram.Socket> = (args, socket, trap) => {
  const actor = outsideCaller(trap)
  if (!actor) return undefined
  const [message, ...rest] = args.filter(arg => typeof arg !== 'function')
  const peer = peers.get(socket)
  // send(message, [offset, length,] [port, [address]]), where a connected socket takes no port.
  const sliced = peer ? rest.length >= 2 : rest.length > 2 && rest[2] !== undefined
  const [offset, length] = sliced ? (rest as number[]) : []
  const destination = peer ?? peerOf(...(rest.slice(sliced ? 2 : 0) as [unknown, unknown]))
  const bytes = Buffer.concat(
    [message].flat().flatMap(part => piecesOf(false, part, 'utf8').map(piece => Buffer.from(piece))),
  )
  const payload = bytes.subarray(offset, sliced ? Number(offset) + Number(length) : undefined)
  const named = checkNames(destination, [destination.host], false)
  const sightings = [
    ...(named.sightings ?? []),
    ...probe.observer.vault().scan(
      payload,
      getOrCreate(tails, socket, () => new StreamTail()),
    ),
  ]
  const { refusal } = report(actor, { ...sending('datagram', destination), ...named, sightings })
  return refusal && refuse(socket, refusal, args.at(-1))
}

const inspectConnect =
  (isSync: boolean): Inspect<dgram.Socket> =>
  (args, socket, trap) => {
    const actor = outsideCaller(trap)
    const destination = peerOf(args[0], args[1])
    const named = actor && checkNames(destination, [destination.host])
    // Nothing is sent yet, so there is no event unless the name itself gives a secret away.
    const refusal =
      actor && named?.sightings ? report(actor, { ...sending('datagram', destination), ...named }).refusal : undefined
    if (refusal) return isSync ? throwing(refusal) : refuse(socket, refusal, args.at(-1))
    peers.set(socket, destination)
    return undefined
  }

const inspectBind =
  (isSync: boolean): Inspect<dgram.Socket> =>
  ([first, second], socket, trap) => {
    const actor = outsideCaller(trap)
    if (!actor) return undefined
    const { port, address } = isRecord(first) ? first : { port: first, address: second }
    const target = addressText(typeof address === 'string' && address !== '' ? address : '0.0.0.0', port)
    const { refusal } = report(actor, { kind: 'net.listen', op: 'bind', target })
    return refusal && (isSync ? throwing(refusal) : proceed => (refuse(socket, refusal)(proceed), socket))
  }

export function hookDgram(): void {
  const { prototype } = dgram.Socket
  requireHook(prototype, 'send', 'dgram.send', inspectSend)
  requireHook(prototype, 'connect', 'dgram.connect', inspectConnect(false))
  hook(prototype, 'connectSync', 'dgram.connectSync', inspectConnect(true))
  requireHook(prototype, 'bind', 'dgram.bind', inspectBind(false))
  hook(prototype, 'bindSync', 'dgram.bindSync', inspectBind(true))
  requireHook<object>(prototype, 'disconnect', 'dgram.disconnect', (_args, socket) => void peers.delete(socket))
}
