/** What the scan of an installed plugin found, in the short form that the runtime and the guard use. */
import { join } from 'node:path'
import * as z from 'zod/mini'
import { attempt, readText, writeAtomically } from './disk.ts'
import type { Package } from './profile.ts'
import { fileNameFor } from './text.ts'
import { CAPABILITIES } from './words.ts'

const FOOTPRINT_VERSION = 1
const KEPT_PER_PLUGIN = 16

const suspicion = z.object({ rule: z.string(), file: z.string(), line: z.number(), message: z.string() })

const footprint = z.object({
  /** Over the plugin's files and its dependencies' manifests. */
  hash: z.string(),
  version: z.optional(z.string()),
  verdict: z.enum(['pass', 'warn', 'block']),
  complete: z.boolean(),
  /** Its own code's, its dependencies', and those of the host services that it calls. */
  can: z.array(z.enum(CAPABILITIES)),
  /** The dependencies that were read. */
  libraries: z.array(z.string()),
  /** The findings that warn or block, worst first. */
  suspicions: z.array(suspicion),
})

const installation = z.object({
  profile: z.optional(z.string()),
  dir: z.string(),
  /** Changes whenever a file does, and costs no read of one. */
  stamp: z.string(),
  /** The release that made the scan. */
  scanner: z.string(),
  /** No run has announced this content yet. */
  unseen: z.optional(z.boolean()),
  footprint,
})

const fileSchema = z.object({ version: z.literal(FOOTPRINT_VERSION), installations: z.array(installation) })

export type Suspicion = z.output<typeof suspicion>
export type Footprint = z.output<typeof footprint>
export type Installation = z.output<typeof installation>

const pathOf = (state: string, plugin: string): string => join(state, 'footprints', `${fileNameFor(plugin)}.json`)

/** Newest first. A damaged file holds none, so the plugin is scanned again. */
export function installationsOf(state: string, plugin: string): Installation[] {
  const json: unknown = attempt(() => JSON.parse(readText(pathOf(state, plugin)) ?? ''))
  return fileSchema.safeParse(json).data?.installations ?? []
}

export function keepInstallation(state: string, plugin: string, latest: Installation): void {
  const others = installationsOf(state, plugin).filter(
    ({ dir, profile, footprint: { hash } }) =>
      dir !== latest.dir || profile !== latest.profile || hash !== latest.footprint.hash,
  )
  const installations = [latest, ...others].slice(0, KEPT_PER_PLUGIN)
  writeAtomically(pathOf(state, plugin), `${JSON.stringify({ version: FOOTPRINT_VERSION, installations })}\n`)
}

/** The latest scan of the plugin in that folder. */
export function footprintOf(state: string, { name, dir }: Package): Footprint | undefined {
  return installationsOf(state, name).find(each => each.dir === dir)?.footprint
}

/** The id under which the operator clears a verdict. It lapses when the plugin's content changes. */
export const verdictId = ({ hash }: Footprint): string => `scan-${hash.slice(0, 16)}`
