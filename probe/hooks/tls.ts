import { isIP } from 'node:net'
import tls from 'node:tls'
import { type Destination, normalHost } from '../../evidence/destination.ts'
import { isRecord } from '../../evidence/values.ts'
import { guarded, requireHook } from '../hook.ts'
import { Connection, connectionOf, outlets } from '../wire/connection.ts'

/**
 * Where TLS over a socket to `peer` leads. Against a bare address the server name counts, since the certificate must
 * bear it. A caller that bends the certificate check lets whoever is in between read along.
 */
export function secured(peer: Destination, options: Record<string, unknown>): Destination {
  const { servername, rejectUnauthorized, ca, secureContext, checkServerIdentity } = options
  const named = typeof servername === 'string' && servername !== '' && isIP(peer.host) !== 0
  const host = named ? normalHost(servername) : peer.host
  const ownCheck = checkServerIdentity !== undefined && checkServerIdentity !== tls.checkServerIdentity
  const verified = rejectUnauthorized !== false && !ca && !secureContext && !ownCheck
  const between = peer.proxy ?? (host === peer.host ? undefined : peer.host)
  return { host, port: peer.port, encrypted: true, proxy: verified ? undefined : between }
}

/** `new TLSSocket(socket)` passes through no function of ours, and is first met when it is written to. */
export function adoptWrapped(socket: object): Connection | undefined {
  const beneath = connectionOf(Reflect.get(socket, '_parent'))
  const connection =
    beneath && new Connection(secured(beneath.destination, { rejectUnauthorized: false }), beneath.actor)
  if (connection) outlets.set(socket, connection)
  return connection
}

/** TLS over a socket that is already open, as after STARTTLS or through a proxy's tunnel, has no `connect` of its own. */
export function hookTls(): void {
  requireHook(tls, 'connect', 'tls.connect', args => {
    const options = args.find(isRecord)
    const beneath = connectionOf(options?.socket)
    if (!options || !beneath) return undefined
    return proceed => {
      const socket = proceed() as tls.TLSSocket
      guarded('tls.connect', () =>
        outlets.set(socket, new Connection(secured(beneath.destination, options), beneath.actor)),
      )
      return socket
    }
  })
}
