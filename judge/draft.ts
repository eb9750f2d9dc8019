/** Drafts a contract from what a plugin did. Nothing that was part of a red line gets into it. */
import { dirname } from 'node:path'
import type { Limits } from '../evidence/contract.ts'
import { isWithin } from '../evidence/home.ts'
import type { EventLine, Finding } from '../evidence/journal/records.ts'
import { REDACTED } from '../evidence/secrets/redact.ts'
import { CAPABILITIES } from '../evidence/words.ts'
import { capabilityOf } from './contracts.ts'
import { isRedLine } from './ruling.ts'

export interface Landmarks {
  /** The plugin's own folder, which it may always read. */
  dir: string | undefined
  /** Folders that a draft never allows whole, such as the user's home. */
  tooWide: readonly string[]
}

/** This many files in one folder stand for the folder. */
const CROWD = 3
/** What is made and moved or removed again tends to have a new name each time. */
const TRANSIENT = /^(?:mkdtemp.*|rename|rm|rmdir|unlink)$/
const LOOKS = /^(?:l?stat|statfs|access|exists|realpath|readlink|watch|watchFile)$/

function generalise(paths: ReadonlySet<string>, barred: readonly string[]): string[] {
  let current = [...paths]
  for (let size = Infinity; current.length < size;) {
    size = current.length
    const crowds = new Map<string, number>()
    for (const path of current) crowds.set(dirname(path), (crowds.get(dirname(path)) ?? 0) + 1)
    const mayStandFor = (folder: string): boolean =>
      (crowds.get(folder) ?? 0) >= CROWD && !barred.some(path => isWithin(folder, path))
    current = [...new Set(current.map(path => (mayStandFor(dirname(path)) ? dirname(path) : path)))]
  }
  const kept = new Set(current)
  const isCovered = (path: string): boolean =>
    dirname(path) !== path && (kept.has(dirname(path)) || isCovered(dirname(path)))
  return current.filter(path => !isCovered(path)).sort()
}

export function draftLimits(
  events: Iterable<EventLine>,
  findings: readonly Finding[],
  { dir, tooWide }: Landmarks,
): Limits {
  const redLines = findings.filter(isRedLine)
  const tainted = new Set(
    redLines.flatMap(({ target, evidence }) =>
      [target, evidence.source ?? [], evidence.secret ?? [], evidence.destination ?? []].flat(),
    ),
  )
  const barred = [...tooWide, ...tainted]
  const seen = new Map(CAPABILITIES.map(capability => [capability, new Set<string>()]))
  const transient = new Set<string>()
  for (const event of events) {
    const { kind, op, target, program, flagged, blocked } = event
    const capability = capabilityOf(event)
    const name = program ?? target
    if (flagged && kind.startsWith('fs.')) barred.push(target)
    if (!capability || flagged || blocked || tainted.has(target) || tainted.has(name) || name.includes(REDACTED))
      continue
    if (kind === 'fs.read' && (LOOKS.test(op) || (dir !== undefined && isWithin(dir, target)))) continue
    seen.get(capability)?.add(name)
    if (kind === 'fs.write' && TRANSIENT.test(op)) transient.add(target)
  }
  const all = (capability: (typeof CAPABILITIES)[number]): string[] => [...(seen.get(capability) ?? [])].sort()
  // Allowing a folder allows all that is below it.
  const isSafe = (path: string): boolean => !path.includes('*') && !barred.some(other => isWithin(path, other))
  const scratchFolders = [...new Set([...transient].map(dirname))].filter(isSafe)
  const widened = (path: string): string => scratchFolders.find(folder => isWithin(folder, path)) ?? path
  const paths = (capability: 'fs-read' | 'fs-write'): string[] =>
    generalise(new Set(all(capability).filter(isSafe).map(widened)), barred)
  return {
    capabilities: CAPABILITIES.filter(capability => all(capability).length > 0),
    hosts: all('network').filter(host => /^[\w.:/-]+$/.test(host)),
    paths: { read: paths('fs-read'), write: paths('fs-write') },
    programs: all('subprocess'),
  }
}
