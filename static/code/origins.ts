/** Where secrets and other notable data enter a program. */
import { CREDENTIAL_PLACES, placeFinder, type CredentialPlace } from '../../evidence/places.ts'
import { isSecretName, normalName } from '../../evidence/secrets/catalogue.ts'
import { issuersByName } from '../../evidence/secrets/issuers.ts'
import { readCell, type Machine } from './machine.ts'
import {
  cellOf,
  HOLE,
  join,
  joinAll,
  MAX_TEXT_LENGTH,
  mergeTaints,
  tainted,
  text,
  UNKNOWN,
  visitDeep,
} from './values.ts'
import type { Taint, Value } from './values.ts'

/** The package's own folder, in the paths that its code builds. */
export const PACKAGE_ROOT = '/@package'

const FOLDER_VARIABLES = new Map([
  ['HOME', '~'],
  ['USERPROFILE', '~'],
  ['DSH_HOME', '~/.dsh'],
  ['XDG_CONFIG_HOME', '~/.config'],
  ['APPDATA', '~/AppData/Roaming'],
  ['LOCALAPPDATA', '~/AppData/Local'],
])
const STORES = new Set(['dsh', 'dotenv', 'environ', 'npm'])
/** A key or a pattern for the one setting that honest code looks up beside a login, as in .npmrc. */
const PLAIN_SETTING = /^[^.|]*registry\b[^|]*$/i
export const ENVIRONMENT = 'the whole environment'
export const PART_OF_STORE = 'a value from '
const MAX_DEEP = 2000

/** A text as a person should read it. */
export const shown = (content: string): string => content.replaceAll(`${PACKAGE_ROOT}/`, '').replace(/\0+/g, '…')

/** Lets a place be found in a path of which only the end is known: an unknown start may be the home folder. */
export function inAnyHome<P>(find: (path: string) => P | undefined): (path: string) => P | undefined {
  return path => (path.length > 1024 ? undefined : find(path.replace(/^\0+(?=[/\\])/, '~').replaceAll(HOLE, '_')))
}

export const credentialPlaceOf = inAnyHome(placeFinder(CREDENTIAL_PLACES))

export function secretOfPlace({ id, issuer }: CredentialPlace): { issuers: string[]; holds: Taint['holds'] } {
  return { issuers: issuer ? [issuer] : [], holds: STORES.has(id) ? 'store' : issuer ? undefined : 'key' }
}

export const issuersOf = (name: string): string[] => issuersByName(normalName(name))

function namedSecret(machine: Machine, name: string, offset: number): Taint {
  return machine.taint('secret', shown(name), offset, { issuers: issuersOf(name) })
}

/** A text that people put in a secret's place. */
export const isMask = ({ texts }: Value): boolean =>
  texts.length === 1 && /[*•●…]|\.{3}|redacted|masked|hidden/i.test((texts[0] as string).slice(0, 40))

export function readVariable(machine: Machine, name: string, offset: number): Value {
  machine.can(offset, 'env', shown(name))
  const folder = FOLDER_VARIABLES.get(name)
  if (folder) return text(folder)
  if (!isSecretName(name)) return UNKNOWN
  machine.can(offset, 'credentials', shown(name))
  return tainted([namedSecret(machine, name, offset)])
}

export const anyVariableName = (machine: Machine, offset: number): Value =>
  tainted([machine.taint('variable-name', 'a name', offset)])

export function readCredential(machine: Machine, reference: Value, offset: number): Value {
  const named = reference.texts.filter(name => /\w/.test(name))
  const names = named.length ? named : ['a stored credential']
  for (const name of names) machine.can(offset, 'credentials', shown(name))
  return tainted(names.map(name => namedSecret(machine, name, offset)))
}

/** What reading a file at one of these paths gives. */
export function readContent(machine: Machine, paths: readonly string[], offset: number): Value {
  const secrets = paths.map(path => {
    if (path.startsWith(PACKAGE_ROOT)) {
      const content = machine.sources.data(path.slice(PACKAGE_ROOT.length + 1))
      return content === undefined || content.length > MAX_TEXT_LENGTH ? UNKNOWN : text(content)
    }
    const place = credentialPlaceOf(path)
    if (!place) return UNKNOWN
    machine.can(offset, 'credentials', place.label)
    return tainted([machine.taint('secret', place.label, offset, secretOfPlace(place))])
  })
  return join(joinAll(secrets), tainted([machine.taint('file', 'a file', offset)]))
}

/** Taking a part of a store leaves one secret, which `hint` (a key or a pattern) may name. A split `keepsAll` parts. */
export function narrow(taints: readonly Taint[], hint: string, keepsAll = false): readonly Taint[] {
  if (!taints.some(({ holds }) => holds === 'store' || holds === 'key')) return taints
  const words: string[] = hint.slice(0, 200).match(/[A-Za-z]\w+/g) ?? []
  const name = words.find(word => isSecretName(word) && word.includes('_'))
  const isSetting = !keepsAll && PLAIN_SETTING.test(hint.slice(0, 200)) && !words.some(isSecretName)
  return taints.flatMap(taint => {
    // A login file of no one issuer, such as .netrc, lists many hosts; a private key stays one however it is cut.
    if (!taint.holds || /key/i.test(taint.holds === 'key' ? taint.name : '')) return taint
    if (isSetting) return []
    return {
      ...taint,
      holds: undefined,
      issuers: name ? issuersOf(name) : [],
      name: name ?? PART_OF_STORE + taint.name,
    }
  })
}

/** Everything that serialising these values would give away. */
export function deepTaints(
  machine: Machine,
  values: readonly Value[],
  offset: number,
  most = MAX_DEEP,
): readonly Taint[] {
  let taints: readonly Taint[] = []
  const visit = (value: Value): void => {
    taints = mergeTaints(taints, value.taints)
    for (const target of value.refs) {
      // Whoever reads a whole object is woken by any later addition to it.
      if (target.kind === 'shape') readCell(machine, (target.rest ??= cellOf(UNKNOWN)))
      if (target.kind !== 'api' || target.name !== 'process.env') continue
      machine.can(offset, 'env', 'every variable')
      taints = mergeTaints(taints, [machine.taint('secret', ENVIRONMENT, offset, { holds: 'store' })])
    }
  }
  if (values.some(({ refs }) => refs.length > 0)) visitDeep(values, most, visit)
  else values.forEach(visit)
  return taints
}
