/** Says whose a tool is. */
import type { Party } from '../../evidence/insider.ts'
import { HOST } from '../../evidence/words.ts'
import type { Post } from '../post.ts'

export const UNKNOWN = 'unknown'

export interface ToolOwner extends Party {
  /** As the audit and `ownerPolicies` spell it. */
  label: string
}

/** Any package may be called `host`, and must not pass for it. */
export function labelOf(party: Party | undefined): string {
  if (!party) return UNKNOWN
  return party.plugin === HOST ? `npm:${HOST}` : (party.plugin ?? HOST)
}

export const mcpServerOf = (tool: string): string | undefined => /^mcp__([\w-]+?)__/.exec(tool)?.[1]

export function ownerOfTool(name: string, definition: object | undefined, { config, insider }: Post): ToolOwner {
  const { toolOwners } = config.runtime.attribution
  const stated = Object.hasOwn(toolOwners, name) ? toolOwners[name] : undefined
  if (stated !== undefined) return { label: stated, plugin: stated === HOST ? undefined : stated }
  // DSH keeps this name for itself, and never registers it.
  const party = name === 'run_code' ? {} : definition && insider.ownerOfTool(definition)
  const server = definition && party?.plugin === undefined ? mcpServerOf(name) : undefined
  return server === undefined ? { ...party, label: labelOf(party) } : { label: `mcp:${server}` }
}
