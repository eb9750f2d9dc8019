/** What a package can do, with evidence: capabilities, its uses of DSH, and the hosts that it names. */
import type { Integration, ScanReport } from '../../evidence/scan-report.ts'
import { getOrCreate } from '../../evidence/values.ts'
import type { Capability } from '../../evidence/words.ts'
import { factsOf, type Site } from '../code/facts.ts'
import { isRuntime } from '../package/files.ts'
import { isCoreRow } from '../package/host-rows.ts'
import { isServerRow, type Part } from '../package/part.ts'
import { sendsIn } from '../rules/code.ts'
import { sendsOfRow } from '../rules/patch.ts'
import { evidenceBy } from './findings.ts'
import { safeText, type Locator } from './locator.ts'

const MAX_DESTINATIONS = 200

export function capabilitiesOf(
  { facts }: Part,
  installScripts: { site: Site; detail: string }[],
  locator: Locator,
): ScanReport['capabilities'] {
  const uses = factsOf(facts, 'capability')
  const called = new Set(uses.filter(({ mentioned }) => !mentioned).map(({ capability }) => capability))
  const sentStores = factsOf(facts, 'send').flatMap(({ site, flows }) =>
    flows.filter(({ holds }) => holds === 'store').map(({ name }) => ({ site, detail: name })),
  )
  return evidenceBy<Capability>(
    [
      ...uses
        .filter(use => !use.mentioned || !called.has(use.capability))
        .map(use => ({ ...use, key: use.capability })),
      ...sentStores.map(use => ({ ...use, key: 'credentials' as const })),
      ...installScripts.map(use => ({ ...use, key: 'install-script' as const })),
    ],
    locator,
  )
}

export function integrationsOf(host: Part, client: string | undefined, locator: Locator): ScanReport['integrations'] {
  const uses: { key: Integration; site: Site; detail: string }[] = factsOf(host.facts, 'integration').map(use => ({
    ...use,
    key: use.integration,
  }))
  if (client !== undefined) uses.push({ key: 'ui', site: { file: client, offset: 0 }, detail: 'a browser script' })
  for (const { site, sign, detail } of factsOf(host.facts, 'sign'))
    if (sign === 'runtime-mutation') uses.push({ key: 'runtime', site, detail })
  for (const row of host.rows) {
    const { id = '', action } = row
    if (isServerRow(row)) uses.push({ key: 'tools', site: row, detail: 'an MCP server' })
    if (action === 'replace' && isCoreRow(id))
      uses.push({ key: id.startsWith('llm') ? 'providers' : 'runtime', site: row, detail: `the ${id} row` })
  }
  return evidenceBy(uses, locator)
}

export function destinationsOf(parts: readonly Part[], locator: Locator): ScanReport['destinations'] {
  const found = new Map<string, ScanReport['destinations'][number]>()
  for (const part of parts.filter(({ role }) => isRuntime(role))) {
    for (const { site, destinations } of [...sendsIn(part), ...part.rows.flatMap(row => sendsOfRow(row, part))]) {
      for (const { host, encrypted } of found.size < MAX_DESTINATIONS ? destinations : []) {
        getOrCreate(found, `${host}:${encrypted}`, () => ({
          host: safeText(host),
          encrypted,
          role: part.role,
          ...locator.place(site),
        }))
      }
    }
  }
  return [...found.values()]
}
