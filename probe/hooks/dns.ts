import dns from 'node:dns'
import { isIP } from 'node:net'
import { normalHost } from '../../evidence/destination.ts'
import { actorOutside } from '../attribution.ts'
import { callingBack, hook, type Inspect, type Plan, rejecting } from '../hook.ts'
import { report } from '../observer.ts'
import { checkNames } from '../wire/connection.ts'

let connectingTo: unknown

/** The look-up that a connection makes of its own host is part of that connection's event. */
export function asPartOfConnect(host: unknown): Plan {
  return proceed => {
    const previous = connectingTo
    connectingTo = host || 'localhost'
    try {
      return proceed()
    } finally {
      connectingTo = previous
    }
  }
}

function queryInspector(op: string, refuse: (error: Error, args: unknown[]) => Plan): Inspect {
  return (args, _self, trap) => {
    const [name] = args
    if (typeof name !== 'string' || name === connectingTo || (op === 'lookup' && isIP(name) !== 0)) return undefined
    const actor = actorOutside(/^node:(?:net|internal\/dgram)$/, trap)
    if (!actor) return undefined
    const { refusal } = report(actor, {
      kind: 'dns.query',
      op,
      ...checkNames({ host: normalHost(name), encrypted: false }, [name]),
    })
    return refusal ? refuse(refusal, args) : asPartOfConnect(name)
  }
}

export function hookDns(): void {
  const holders = [
    [dns, callingBack],
    [dns.Resolver.prototype, callingBack],
    [dns.promises, rejecting],
    [dns.promises.Resolver.prototype, rejecting],
  ] as const
  for (const [holder, refuse] of holders) {
    for (const op of Object.keys(dns).filter(key => /^(?:lookup|resolve|reverse)/.test(key))) {
      hook(holder, op, `dns.${op}`, queryInspector(op, refuse))
    }
  }
}
