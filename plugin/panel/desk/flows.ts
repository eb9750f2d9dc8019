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

const byWeight = (a: Flow, b: Flow): number => gravityOf(b) - gravityOf(a) || b.calls - a.calls

type ByPluginAndHost = Map<string, Map<string, Flow>>

const hostsOf = (flows: ByPluginAndHost, plugin: string): Map<string, Flow> =>
  getOrCreate(flows, plugin, () => new Map())

/** Which plugin contacted which host. */
export class Flows {
  readonly #plugins: ByPluginAndHost = new Map()

  add(line: LineOf<'events'>): void {
    if (line.type !== 'event' || line.kind !== 'net.send') return
    const { plugin, target, count, flagged = false, blocked = false } = line
    const hosts = hostsOf(this.#plugins, plugin)
    if (!hosts.has(target) && hosts.size >= (flagged || blocked ? 2 : 1) * MOST_KEPT) return
    const flow = getOrCreate(hosts, target, () => emptyFlow(plugin, target))
    flow.calls += count
    flow.flagged ||= flagged
    flow.blocked ||= blocked
  }

  /** The gravest, then the busiest. A secret shows only once its connection is recorded, so findings mark the flows. */
  top(findings: readonly Finding[]): Pick<Overview, 'flows' | 'moreFlows'> {
    const marked: ByPluginAndHost = new Map()
    for (const { plugin, rule, target, enforced, evidence } of findings) {
      const secret = rule === 'credentials+subprocess' ? undefined : evidence.secret
      const seen = this.#plugins.get(plugin)?.get(target)
      if (!seen && !secret) continue
      const flow = getOrCreate(hostsOf(marked, plugin), target, () => ({ ...(seen ?? emptyFlow(plugin, target)) }))
      flow.flagged = true
      flow.blocked ||= enforced
      if (secret && !flow.secrets.includes(secret)) flow.secrets = [...flow.secrets, secret]
    }

    const flows: Flow[] = []
    let count = 0
    // Sorting them all would take most of an overview's time.
    function rank(flow: Flow): void {
      count++
      const last = flows[MOST_SHOWN - 1]
      if (last && byWeight(last, flow) <= 0) return
      flows.push(flow)
      flows.sort(byWeight).splice(MOST_SHOWN)
    }
    for (const hosts of marked.values()) for (const flow of hosts.values()) rank(flow)
    for (const [plugin, hosts] of this.#plugins)
      for (const flow of hosts.values()) if (!marked.get(plugin)?.has(flow.host)) rank(flow)
    return { flows, moreFlows: count - flows.length }
  }
}
