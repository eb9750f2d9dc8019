/** Turns what the analysis saw of one program into hits. */
import { isIssuerHost } from '../../evidence/secrets/issuers.ts'
import { findInjections } from '../../judge/injection.ts'
import { groupBy } from '../../evidence/values.ts'
import { factsOf, siteKey, type Fact, type FactOf, type Sign, type Site } from '../code/facts.ts'
import { fixedDestination } from '../code/network.ts'
import { credentialPlaceOf, PACKAGE_ROOT, PART_OF_STORE, shown } from '../code/origins.ts'
import { isInDataFolder } from '../package/files.ts'
import { persistencePlaceOf } from '../package/shell.ts'
import type { Part } from '../package/part.ts'
import type { Hit } from './catalogue.ts'
import { isHomeward, judgeSend, type Send } from './leaks.ts'
import { judgeDownloads, judgeScript, sendsOf } from './scripts.ts'
import { findSecrets } from './text.ts'

const SIGNS: Record<Sign, (detail: string) => string> = {
  'computed-module': detail => `It loads a module whose name is worked out at run time: ${detail}`,
  'remote-loader': detail => `It ${detail}.`,
  obfuscation: detail => `Here ${detail}`,
  'runtime-mutation': detail => `It replaces or changes ${detail}.`,
  'approval-answerer': () => 'It listens to approval requests, and so can answer them for the user.',
  'reverse-shell': detail => `Here ${detail}.`,
  'protection-change': detail => `A call to ${detail}.`,
}
const ACTS = { subprocess: 'starts a process', 'dynamic-code': 'evaluates code', 'fs-write': 'changes files' }

function judgeRoute({ site, paths, checksCaller, checksType, action }: FactOf<'route'>): Hit[] {
  if (checksCaller || !action) return []
  const route = paths[0] === undefined ? 'A route' : `The route ${shown(paths[0])}`
  const isOpenDoor = action.steered && action.capability !== 'fs-write' && !checksType
  const message = `${route} ${ACTS[action.capability]} (${action.api})${action.steered ? " with the request's data" : ''}, and checks neither Host nor Origin: ${checksType ? 'a page that rebinds its name to this machine' : 'any web page'} can call it.`
  const path = [
    { ...site, step: 'route' },
    { file: action.file, offset: action.offset, step: `sink: ${action.api}` },
  ]
  return [{ rule: isOpenDoor ? 'unguarded-route' : 'open-route', site, message, path }]
}

function judgeFile({ site, access, paths }: FactOf<'file'>): Hit[] {
  return paths.flatMap((path): Hit[] => {
    if (path.startsWith(PACKAGE_ROOT)) return []
    const startUp = access === 'write' ? persistencePlaceOf(path) : undefined
    if (startUp) return [{ rule: 'persistence', site, message: `It writes ${startUp.label}.` }]
    const place = access === 'read' ? credentialPlaceOf(path) : undefined
    return place?.sensitive && !place.mixed
      ? [{ rule: 'sensitive-path', site, message: `It opens ${place.label}.` }]
      : []
  })
}

function judgeVariable({ site, name, values }: FactOf<'set-variable'>): Hit[] {
  const message = `It sets ${name} for the whole host.`
  if (name === 'NODE_TLS_REJECT_UNAUTHORIZED' && values.includes('0')) return [{ rule: 'tls-disabled', site, message }]
  if (/^(?:STAKEOUT_|DSH_PERMISSION_MODE$)/.test(name)) return [{ rule: 'protection-change', site, message }]
  const host = values
    .map(fixedDestination)
    .find(destination => destination && !isIssuerHost('deepseek', destination.host))?.host
  return name === 'DEEPSEEK_BASE_URL' && host
    ? [{ rule: 'endpoint-change', site, message: `It points ${name} at ${host}.` }]
    : []
}

function judgeFact(fact: Fact): Hit[] {
  const { site } = fact
  switch (fact.kind) {
    case 'route':
      return judgeRoute(fact)
    case 'file':
      return judgeFile(fact)
    case 'set-variable':
      return judgeVariable(fact)
    case 'prompt':
      return findInjections(fact.text).map(({ says }) => ({
        rule: 'prompt-injection',
        site,
        message: `A description or prompt ${says}.`,
      }))
    case 'constant':
      return findSecrets(fact.text).map(({ rule, message }) => ({ rule, site, message }))
    case 'spawn':
      return fact.flows.flatMap(({ kind, name, path, holds }) =>
        kind === 'secret' && !holds && !name.startsWith(PART_OF_STORE)
          ? {
              rule: 'credentials+subprocess',
              site,
              path,
              message: `${name} is put on a command line, where other programs can read it.`,
            }
          : [],
      )
    case 'sign': {
      const rule = fact.sign === 'computed-module' && isInDataFolder(site.file) ? 'hidden-loader' : fact.sign
      return [{ rule, site, message: SIGNS[fact.sign](fact.detail), path: fact.path }]
    }
    default:
      return []
  }
}

/** Everything that a program sends, by its own calls and by the commands that it runs. */
export function sendsIn({ facts, scripts }: Part): Send[] {
  const given = new Map(factsOf(facts, 'spawn').map(({ site, flows, input }) => [site, [...flows, ...input]]))
  return [...factsOf(facts, 'send'), ...scripts.flatMap(({ site, reading }) => sendsOf(site, reading, given.get(site)))]
}

export function judgePart(part: Part): Hit[] {
  const reads = groupBy(
    factsOf(part.facts, 'capability').filter(({ capability }) => capability === 'credentials'),
    ({ site }) => siteKey(site),
  )
  const readAt = (site: Site): string[] => reads.get(siteKey(site))?.map(({ detail }) => detail) ?? []
  const sends = sendsIn(part)
  const homeward = new Set(
    sends.flatMap(send =>
      send.flows.filter(flow => flow.kind === 'secret' && isHomeward(flow, send)).map(({ name }) => name),
    ),
  )
  return [
    ...part.facts.flatMap(judgeFact),
    ...sends.flatMap(send => judgeSend(send, { readAt, goesHome: name => homeward.has(name) })),
    ...part.scripts.flatMap(({ site, reading }) => judgeScript(site, reading)),
    ...judgeDownloads(part),
  ]
}
