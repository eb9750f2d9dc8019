import { attempt, stampOf } from '../../evidence/disk.ts'
import { dig } from '../../evidence/values.ts'
import { differences } from '../../replay/differences.ts'
import { stringifyExact } from '../../replay/json.ts'
import { nameInDsh } from '../../replay/receipts.ts'
import { Placeholders } from '../../replay/secrets/placeholders.ts'
import { acceptedPath } from '../../replay/surface/accepted.ts'
import { readSnapshot, type Snapshot } from '../../replay/surface/snapshot.ts'
import type { ToolDefinition } from '../host.ts'
import type { Concern } from '../post.ts'

interface Pin {
  tools: Map<string, Snapshot['tools'][number]>
  placeholders: Placeholders
}

function concern(rule: string, reason: string): Concern {
  return {
    rule: `mcp/${rule}`,
    decision: 'require_approval',
    reason: `${reason} The operator can review it with "stakeout mcp snapshot".`,
  }
}

/** Holds the tools that DSH has registered, which are what the model is shown, to the accepted snapshots. */
export class Pins {
  readonly #state: string
  readonly #loaded = new Map<string, { stamp: string; pin: Pin | undefined }>()

  constructor(state: string) {
    this.#state = state
  }

  /** A name such as `mcp__a__b__c` could be of server `a` or `a__b`. It passes if either's snapshot has it so. */
  concernAbout(tool: ToolDefinition, servers: readonly string[]): Concern | undefined {
    const concerns = servers.map(server => this.#judge(tool, server))
    return concerns.includes(undefined) ? undefined : concerns[0]
  }

  #judge({ name, description, parameters, output }: ToolDefinition, server: string): Concern | undefined {
    const pin = this.#pinOf(server)
    if (!pin) return concern('snapshot-unreadable', `The accepted snapshot of the MCP server ${server} cannot be read.`)
    const accepted = pin.tools.get(name)
    if (!accepted) return concern('tool-new', `This tool is not in the accepted snapshot of the MCP server ${server}.`)
    // DSH keeps an output schema only if it supports all of it, and has an empty one in its place otherwise.
    const outputSchema = dig(output.schema, 'properties', 'structuredContent') ?? {}
    const parts = [
      ['description', accepted.description ?? '', description],
      ['input schema', accepted.inputSchema, parameters],
      ['output schema', Object.keys(outputSchema).length > 0 ? accepted.outputSchema : outputSchema, outputSchema],
    ] as const
    const changed = parts.filter(([, before, after]) => !differences(before, after, pin.placeholders.fits).next().done)
    if (changed.length === 0) return undefined
    const what = changed.map(([part]) => part).join(' and ')
    return concern(
      'tool-changed',
      `This tool's ${what} changed since the snapshot of the MCP server ${server} was accepted.`,
    )
  }

  #pinOf(server: string): Pin | undefined {
    const path = acceptedPath(this.#state, server)
    const stamp = stampOf(path)
    const known = this.#loaded.get(server)
    if (known?.stamp === stamp) return known.pin
    // DSH has read the server's numbers as doubles, so these are read that way too.
    const snapshot = attempt(() => JSON.parse(stringifyExact(readSnapshot(path))) as Snapshot)
    const pin = snapshot && {
      tools: new Map(snapshot.tools.map(tool => [nameInDsh(server, tool.name), tool])),
      placeholders: new Placeholders(snapshot.salt),
    }
    this.#loaded.set(server, { stamp, pin })
    return pin
  }
}
