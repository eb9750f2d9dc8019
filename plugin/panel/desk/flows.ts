import type { Finding, LineOf } from '../../../evidence/journal/records.ts'
import { getOrCreate } from '../../../evidence/values.ts'
import type { Flow, Overview } from '../answers.ts'

const MOST_SHOWN = 10
/** For each plugin. Past it only flagged and blocked hosts are added, so a crawler cannot hide one. */
const MOST_KEPT = 1000

const emptyFlow = (plugin: string, host: string): Flow => ({
  plugin,
  host,
  calls: 0,
  flagged: false,
  blocked: false,
  secrets: [],
})

const gravityOf = ({ secrets, blocked, flagged }: Flow): number =>
  (secrets.length > 0 ? 4 : 0) + (blocked ? 2 : 0) + (flagged ? 1 : 0)

/** Which plugin contacted which host. */
export class Flows {
  readonly #plugins = new Map<string, Map<string, Flow>>()

  add(line: LineOf<'events'>): void {
    if (line.type !== 'event' || line.kind !== 'net.send') return
    const { plugin, target, count, flagged = false, blocked = false } = line
    const hosts = getOrCreate(this.#plugins, plugin, () => new Map<string, Flow>())
    if (!hosts.has(target) && hosts.size >= (flagged || blocked ? 2 : 1) * MOST_KEPT) return
    const flow = getOrCreate(hosts, target, () => emptyFlow(plugin, target))
    flow.calls += count
    flow.flagged ||= flagged
    flow.blocked ||= blocked
  }

  /** The gravest, then the busiest. A secret shows only once its connection is recorded, so findings mark the flows. */
  top(findings: readonly Finding[]): Pick<Overview, 'flows' | 'moreFlows'> {
    const keyOf = (plugin: string, host: string): string => `${plugin}\0${host}`
    const all = new Map<string, Flow>()
    for (const hosts of this.#plugins.values())
      for (const flow of hosts.values()) all.set(keyOf(flow.plugin, flow.host), { ...flow })
    for (const { plugin, rule, target, enforced, evidence } of findings) {
      const secret = rule === 'credentials+subprocess' ? undefined : evidence.secret
      const key = keyOf(plugin, target)
      const flow = secret ? getOrCreate(all, key, () => emptyFlow(plugin, target)) : all.get(key)
      if (!flow) continue
      flow.flagged = true
      flow.blocked ||= enforced
      if (secret && !flow.secrets.includes(secret)) flow.secrets = [...flow.secrets, secret]
    }
    const flows = [...all.values()].sort((a, b) => gravityOf(b) - gravityOf(a) || b.calls - a.calls)
    return { flows: flows.slice(0, MOST_SHOWN), moreFlows: Math.max(0, flows.length - MOST_SHOWN) }
  }
}
