/** Where a call sends data, and what it sends. */
import { destinationOfUrl, type Destination } from '../../evidence/destination.ts'
import type { Effect } from './apis.ts'
import { callFunctionsIn } from './calls.ts'
import { defaultsOf, noteConcealed, readKey } from './heap.ts'
import type { Call, Machine } from './machine.ts'
import { deepTaints } from './origins.ts'
import {
  HOLE,
  joinAll,
  MAX_TEXTS,
  mergeTaints,
  ref,
  shapesOf,
  tainted,
  UNKNOWN,
  valueOf,
  visitDeep,
  withTaints,
} from './values.ts'
import type { Connection, Taint, Value } from './values.ts'

const URL_KEYS = ['url', 'uri', 'baseURL', 'baseUrl', 'prefixUrl', 'endpoint']
const HOST_KEYS = ['hostname', 'host']
const CLEARTEXT_API = /^(?:http|net|dgram|dns)\./
/** Methods that answer with the same request or client. */
const CHAINING = /^(?:set\w*|send|query|auth|on|once|extend|create|connect|post|put|request|timeout|)$/
/** These take a URL and then the data, in which a field called `url` or `host` is only data. */
const TAKES_DATA = /(?:^|\.)(?:post|put|patch|sendBeacon)\w*$/
/** Where it is known which of an options object's fields leave the machine. */
const SENT_OPTIONS: [api: RegExp, keys: string[]][] = [
  [/^(?!ctx\.).*\bfetch$/, ['headers', 'body', 'method', 'referrer']],
  [/^https?\./, ['headers', 'auth', 'path', 'method', ...HOST_KEYS]],
]

/** The host of a URL of which parts are unknown, if its registered name is fixed. An unknown subdomain reads `*`. */
export function fixedDestination(url: string): Destination | undefined {
  const [, scheme, authority] = /^\s*([a-z][a-z\d+.-]*:\/\/)(?:[^/?#@]*@)?([^/?#]*)/i.exec(url.slice(0, 2048)) ?? []
  if (!authority) return undefined
  const host = authority.replace(/:[\d\0]*$|(?<=\.[a-z]{2,}|\.\d+\.\d+|localhost)(?::\d*)?\0[^.]*$/i, '')
  if (!host.includes(HOLE)) return destinationOfUrl(scheme + host)
  const domain = /\.((?:[\w-]+\.)+[a-z]{2,})$/i.exec(host.slice(host.lastIndexOf(HOLE)))?.[1]
  const destination = domain === undefined ? undefined : destinationOfUrl(scheme + domain)
  return destination && { ...destination, host: `*.${destination.host}` }
}

/** The URLs that a call names. A bare host is given the scheme that its API speaks. */
function urlsIn(machine: Machine, api: string, { args, offset }: Call, method = api): Value {
  const [first = UNKNOWN, second = UNKNOWN] = args
  const options = valueOf([], [...shapesOf(first), ...(TAKES_DATA.test(method) ? [] : shapesOf(second))], [])
  const option = (keys: string[]): Value => joinAll(keys.map(key => readKey(machine, options, key, offset)))
  const isSocket = /^(?:net|tls|dgram)\./.test(api)
  const positional = api.startsWith('dns.')
    ? first
    : isSocket
      ? (args.findLast((arg, at) => at > 0 && arg.texts.length) ?? UNKNOWN)
      : UNKNOWN
  const hosts = joinAll([option(HOST_KEYS), positional])
  const scheme = CLEARTEXT_API.test(api) && !option(['protocol']).texts.includes('https:') ? 'http://' : 'https://'
  const direct = joinAll([isSocket ? UNKNOWN : api === 'XMLHttpRequest' ? second : first, option(URL_KEYS)])
  const urls = [
    ...direct.texts.filter(url => url.includes('://')),
    ...hosts.texts.map(host => (host.includes('://') ? host : scheme + host)),
  ]
  return valueOf(urls, [], mergeTaints(direct.taints, hosts.taints))
}

function noteSend(
  machine: Machine,
  api: string,
  urls: Value,
  destinations: Destination[],
  taints: readonly Taint[],
  call: Call,
): void {
  const { args, offset } = call
  const flows = machine.flows(taints, offset, api)
  const testsHost = machine.frame.effects.testsHost ?? machine.frame.caller?.effects.testsHost
  const key = JSON.stringify([destinations, taints.map(({ name }) => name)])
  machine.note(
    offset,
    { kind: 'send', api, destinations, urls: urls.texts, open: urls.texts.length >= MAX_TEXTS, flows, testsHost },
    key,
  )
  noteConcealed(machine, urls, offset, 'a destination')
  visitDeep(args, 64, ({ texts }) => {
    for (const text of texts)
      if (text.length >= 24 && text.length < 512) machine.note(offset, { kind: 'constant', text }, text)
  })
}

function respond(machine: Machine, call: Call, connection?: Connection): Value {
  const response = tainted([machine.taint('remote', 'a download', call.offset)])
  callFunctionsIn(machine, call, response)
  return connection ? withTaints(ref(connection), response.taints) : response
}

const destinationsOf = ({ texts }: Value): Destination[] => texts.flatMap(url => fixedDestination(url) ?? [])

/** The arguments, less the options that stay on this machine. */
function sentIn(machine: Machine, api: string, { args, offset }: Call): readonly Value[] {
  const [, keys] = SENT_OPTIONS.find(([pattern]) => pattern.test(api)) ?? []
  if (!keys) return [...args, defaultsOf(machine, api)]
  return args.flatMap(arg => {
    const options = valueOf([], shapesOf(arg), [])
    return [tainted(arg.taints), ...keys.map(key => readKey(machine, options, key, offset))]
  })
}

export function send(machine: Machine, api: string, effect: Effect, call: Call): Value {
  const urls = urlsIn(machine, api, call)
  const destinations = destinationsOf(urls)
  const taints = deepTaints(machine, sentIn(machine, api, call), call.offset)
  noteSend(machine, api, urls, destinations, taints, call)
  if (effect === 'request' || effect === 'lookup') return respond(machine, call)
  // A vendor's client takes URLs as data, and keeps its key for its own host.
  return respond(machine, call, {
    kind: 'connection',
    api,
    destinations,
    carries: effect === 'client' ? undefined : taints,
  })
}

export function useConnection(machine: Machine, connection: Connection, method: string, call: Call): Value {
  const { api, carries } = connection
  const namesHost =
    carries && (!/^(?:write|end|send|pipe|set\w*|on|once|emit)$/.test(method) || api.startsWith('dgram.'))
  const urls = namesHost ? urlsIn(machine, api, call, method) : UNKNOWN
  const named = destinationsOf(urls)
  if (method === 'connect' || method === 'open') connection.destinations = named
  const taints = mergeTaints(deepTaints(machine, call.args, call.offset), carries ?? [])
  if (taints.length || named.length)
    noteSend(machine, api, urls, named.length ? named : connection.destinations, taints, call)
  return respond(
    machine,
    call,
    CHAINING.test(method) ? { ...connection, destinations: named.length ? named : connection.destinations } : undefined,
  )
}
