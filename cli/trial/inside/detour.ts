/** Loaded beneath the probe, in each Node process of a trial. The probe sees where a call was meant to go, and it goes to the sink. */
import dgram from 'node:dgram'
import dns from 'node:dns'
import { syncBuiltinESMExports } from 'node:module'
import net from 'node:net'
import { join } from 'node:path'
import { normalHost, reachOf } from '../../../evidence/destination.ts'
import { attempt, withFile, writeAll } from '../../../evidence/disk.ts'
import { isRecord } from '../../../evidence/values.ts'
import type { DetourSettings } from '../plan.ts'

/** Kept for documentation, so that it leads nowhere. */
const ANY_HOST_ADDRESS = '192.0.2.1'

type Callable = (...args: unknown[]) => unknown

const refusal = (code: string): Error => Object.assign(new Error(`${code}: the network is closed`), { code })
const callBack = (args: unknown[], ...results: unknown[]): void => {
  const callback = args.at(-1)
  if (typeof callback === 'function') process.nextTick(callback, ...results)
}

export function replace(
  holder: object,
  key: string,
  by: (original: Callable, self: never, args: unknown[]) => unknown,
): void {
  const original = Reflect.get(holder, key) as Callable
  Reflect.set(holder, key, new Proxy(original, { apply: (_, self, args) => by(original, self as never, args) }))
}

function detourConnections({ sinkPort, modelPort, ownLoopback, routes }: DetourSettings): void {
  const normalise = Reflect.get(net, '_normalizeArgs') as (args: unknown[]) => unknown[]
  replace(net.Socket.prototype, 'connect', (connect, socket: net.Socket, args) => {
    const [options, listener] = Array.isArray(args[0]) ? (args[0] as unknown[]) : normalise(args)
    const { host: name, port, path } = isRecord(options) ? options : ({} as Record<string, unknown>)
    const host = path ? String(path) : normalHost(String(name || 'localhost'))
    const isLocal = Boolean(path) || reachOf(host) === 'loopback'
    if (isLocal && (ownLoopback || [sinkPort, modelPort].includes(Number(port)))) return connect.apply(socket, args)
    if (path) return socket.destroy(refusal('ECONNREFUSED'))
    // Before any other listener, one of which sends the first bytes.
    socket.prependOnceListener('connect', () =>
      attempt(() =>
        withFile(join(routes, String(socket.localPort)), 'w', fd => writeAll(fd, JSON.stringify({ host, port }))),
      ),
    )
    // TLS checks the certificate against the name that it was given, and not against this one.
    return connect.call(socket, { host: '127.0.0.1', port: sinkPort }, ...(listener ? [listener] : []))
  })
}

/** A name is looked up with success, since code that checks for a network first would otherwise stop there. */
function answerQueries(): void {
  const isOwn = (name: unknown): boolean => !name || name === 'localhost' || net.isIP(String(name)) !== 0
  const found = { address: ANY_HOST_ADDRESS, family: 4 }
  const wantsAll = (options: unknown): boolean => isRecord(options) && options.all === true
  replace(dns, 'lookup', (lookup, _, args) =>
    isOwn(args[0]) ? lookup(...args) : callBack(args, null, ...(wantsAll(args[1]) ? [[found]] : [found.address, 4])),
  )
  replace(dns.promises, 'lookup', async (lookup, _, args) =>
    isOwn(args[0]) ? lookup(...args) : wantsAll(args[1]) ? [found] : found,
  )

  const queries = Object.keys(dns).filter(key => /^(?:lookupService|resolve|reverse)/.test(key))
  const each = (holders: object[], by: Parameters<typeof replace>[2]): void => {
    for (const holder of holders) for (const query of queries) if (query in holder) replace(holder, query, by)
  }
  each([dns, dns.Resolver.prototype], (_, __, args) => callBack(args, refusal('ENOTFOUND')))
  each([dns.promises, dns.promises.Resolver.prototype], () => Promise.reject(refusal('ENOTFOUND')))
}

export function detour(settings: DetourSettings): void {
  detourConnections(settings)
  answerQueries()
  if (!settings.ownLoopback)
    replace(dgram.Socket.prototype, 'send', (_, __, args) => callBack(args, refusal('ENETUNREACH')))
  syncBuiltinESMExports()
}
