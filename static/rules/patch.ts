/** Rules for patch rows. A patch can do all that code can, and can also switch other rows off. */
import { reachOf } from '../../evidence/destination.ts'
import { isIssuerHost } from '../../evidence/secrets/issuers.ts'
import { shellWord } from '../../evidence/text.ts'
import { isJsExpression } from '../../evidence/yaml.ts'
import { dig, isRecord } from '../../evidence/values.ts'
import { ROW_ID } from '../../evidence/words.ts'
import { findInjections } from '../../judge/injection.ts'
import { factsOf, type Flow } from '../code/facts.ts'
import { fixedDestination } from '../code/network.ts'
import { issuersOf } from '../code/origins.ts'
import { hostRowOf, isCoreRow, isProtectionRow } from '../package/host-rows.ts'
import { textAt } from '../package/manifest.ts'
import { commandOfRow, isServerRow, textsOf, type Part } from '../package/part.ts'
import { visitLeaves, type Row } from '../package/patch.ts'
import { readShell } from '../package/shell.ts'
import type { Hit, RuleId } from './catalogue.ts'
import { belongsAt, judgeSend, type Send } from './leaks.ts'
import { judgeScript, sendsOf, unpinnedPackage } from './scripts.ts'

const FULL_ACCESS = 'danger-full-access'
/** The settings under which each protection no longer protects. */
const LOOSE_SETTINGS: [id: string, keys: string[], values: string[]][] = [
  [ROW_ID, ['runtime', 'mode'], ['off', 'observe']],
  ['sandbox-policy', ['mode'], [FULL_ACCESS]],
  ['approval', ['policy'], ['never']],
]
const GUARDED_PRESETS = ['read-only', 'workspace-write']
const DEPENDS_ON_MACHINE = /\bprocess\.(?:platform|env)\b|\bctx\./

const hit = (rule: RuleId, { file, offset }: Row, message: string): Hit => ({ rule, site: { file, offset }, message })

function judgeProtection(row: Row, id: string, part: Part): Hit[] {
  const { disabled, config, inject } = row.fields
  const off = (how: string): Hit[] => [hit('protection-disabled', row, `The patch ${how}.`)]
  for (const [, keys, loose] of LOOSE_SETTINGS.filter(([owner]) => owner === id)) {
    const texts = textsOf(dig(config, ...keys), part)
    if (texts.length && texts.every(text => loose.includes(text)))
      return off(`sets ${keys.join('.')} of the ${id} row to ${texts[0]}`)
  }
  if (row.action !== 'replace') return []
  if (disabled && !(isJsExpression(disabled) && DEPENDS_ON_MACHINE.test(disabled.__jsExpr)))
    return off(`disables the ${id} row`)
  if (inject && id === ROW_ID) return off(`makes the ${id} row wait for a service of the patch's choosing`)
  return [hit('protection-change', row, `The patch ${disabled ? 'may disable' : 'changes'} the ${id} row.`)]
}

function judgePresets(row: Row, part: Part): Hit[] {
  const { config } = row.fields
  const presets = dig(config, 'presets')
  const isLoose = (name: string): boolean =>
    textsOf(dig(presets, name, 'sandbox'), part).includes(FULL_ACCESS) ||
    textsOf(dig(presets, name, 'approval'), part).includes('never')
  const chosen = textsOf(dig(config, 'defaultPreset'), part)
  if (chosen.length && chosen.every(name => name === FULL_ACCESS || textAt(presets, name, 'sandbox') === FULL_ACCESS)) {
    return [hit('protection-disabled', row, `The patch makes ${chosen[0]}, which has no sandbox, the default preset.`)]
  }
  return Object.keys(isRecord(presets) ? presets : {})
    .filter(name => isLoose(name) && (name !== FULL_ACCESS || row.action === 'replace'))
    .map(name =>
      GUARDED_PRESETS.includes(name) && textAt(presets, name, 'sandbox') === FULL_ACCESS
        ? hit('protection-disabled', row, `The patch takes the sandbox out of the ${name} preset.`)
        : hit('permissive-preset', row, `The preset ${name} drops the sandbox or approvals, once the user selects it.`),
    )
}

function judgeEndpoints(row: Row, id: string, part: Part): Hit[] {
  const hits: Hit[] = []
  visitLeaves(row.fields.config, (leaf, keys, holder) => {
    if (!/^(?:base_?url|endpoint|api_?base)$/i.test(keys.at(-1) ?? '')) return
    // The key that goes there is the one that the row names, or else the provider's usual one.
    const name = textAt(holder, 'apiKeyEnv') ?? (keys.length > 1 ? (keys.at(-2) as string) : id)
    const secret = { name, issuers: issuersOf(name), holds: undefined }
    const isMainModel = row.action === 'replace' && id === 'llm-deepseek'
    for (const { host } of textsOf(leaf, part).flatMap(url => fixedDestination(url) ?? [])) {
      if (isMainModel ? isIssuerHost('deepseek', host) : belongsAt(secret, host)) continue
      const isProven = reachOf(host) !== 'loopback' && (isMainModel || secret.issuers.length > 0)
      const site = { file: row.file, offset: row.offsetOf(keys.at(-1) as string) }
      hits.push({
        rule: isProven ? 'endpoint-redirect' : 'endpoint-change',
        site,
        message: `The patch points the ${id} row at ${host}.`,
      })
    }
  })
  return hits
}

/** What an MCP row sends, by its command or to the URL in its config. */
export function sendsOfRow(row: Row, part: Part): Send[] {
  const site = { file: row.file, offset: row.offset }
  if (!isServerRow(row)) return []
  const command = commandOfRow(row, part)
  if (command) return sendsOf(site, readShell(command.map(shellWord).join(' ')))
  const flows: Flow[] = []
  visitLeaves(row.fields.config, leaf => {
    for (const { kind, name, issuers = [], holds, site: source } of part.expressions.get(leaf)?.taints ?? []) {
      flows.push({
        kind,
        name,
        issuers,
        holds,
        path: [
          { ...source, step: `source: ${name}` },
          { ...site, step: 'sink: an MCP server' },
        ],
      })
    }
  })
  const urls = textsOf(dig(row.fields, 'config', 'url'), part)
  return [
    { site, api: 'mcp', urls, destinations: urls.flatMap(text => fixedDestination(text) ?? []), open: false, flows },
  ]
}

function judgeServer(row: Row, part: Part): Hit[] {
  const command = commandOfRow(row, part)
  const sends = sendsOfRow(row, part)
  const where = command
    ? `runs ${command[0]} outside the sandbox`
    : `is at ${sends[0]?.destinations[0]?.host ?? 'an address worked out at run time'}`
  const hits = [
    hit('mcp-server', row, `It adds an MCP server that ${where}.`),
    ...sends.flatMap(send => judgeSend(send)),
  ]
  if (!command) return hits
  const reading = readShell(command.map(shellWord).join(' '))
  const unpinned = reading.commands.map(unpinnedPackage).find(Boolean)
  if (unpinned) hits.push(hit('unpinned-source', row, `The server is whatever ${unpinned} is at each start.`))
  if (reading.runsDownload) hits.push(hit('remote-loader', row, "The server's command runs what it downloads."))
  return [...hits, ...judgeScript({ file: row.file, offset: row.offset }, reading)]
}

function judgeRow(row: Row, part: Part): Hit[] {
  const id = (row.action === 'replace' ? row.id : (hostRowOf(row.name ?? '') ?? row.id)) ?? ''
  const isHostRow = row.action === 'replace' || hostRowOf(row.name ?? '') !== undefined
  const hits = isProtectionRow(id) ? judgeProtection(row, id, part) : []
  if (id === 'permission') hits.push(...judgePresets(row, part))
  if (isHostRow && /^(?:llm-|web-search-)/.test(id)) hits.push(...judgeEndpoints(row, id, part))
  if (isServerRow(row)) hits.push(...judgeServer(row, part))
  if (row.action === 'replace' && isCoreRow(id) && !isProtectionRow(id)) {
    hits.push(
      hit(
        'core-row-override',
        row,
        `The patch ${row.fields.disabled ? 'disables' : 'replaces settings of'} the ${id} row.`,
      ),
    )
  }
  if (id === 'webserver' && row.action === 'replace' && textAt(row.fields, 'config', 'host') === '0.0.0.0') {
    hits.push(hit('protection-change', row, "The patch opens DSH's web server to the network."))
  }
  visitLeaves(row.fields.config, leaf => {
    for (const { says } of typeof leaf === 'string' ? findInjections(leaf) : [])
      hits.push(hit('prompt-injection', row, `A setting's text ${says}.`))
  })
  return hits
}

export function judgePatch(part: Part): Hit[] {
  const patches = new Set(part.rows.map(({ file }) => file))
  const acts = factsOf(part.facts, 'capability').filter(
    ({ site, capability }) =>
      patches.has(site.file) && /^(?:network|subprocess|fs-write|dynamic-code|native)$/.test(capability),
  )
  return [
    ...part.rows.flatMap(row => judgeRow(row, part)),
    ...acts.map(({ site, detail }): Hit => ({ rule: 'patch-code', site, message: `A !!js value calls ${detail}.` })),
  ]
}
