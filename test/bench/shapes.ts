// State folders of several shapes, written through the journal's own rotation.
import { join } from 'node:path'
import { append, journalDir } from '../../evidence/journal/segments.ts'
import { decision, event, finding, status } from '../support/journal.ts'

const USUAL = { plugins: 10, runs: 50, events: 20_000, hosts: 50, findings: 50, calls: 2000 }

export const SHAPES = {
  empty: { plugins: 1, runs: 0, events: 0, hosts: 0, findings: 0, calls: 0 },
  small: { plugins: 4, runs: 3, events: 100, hosts: 5, findings: 3, calls: 20 },
  usual: USUAL,
  'many runs': { ...USUAL, runs: 20_000, events: 200_000, calls: 20_000 },
  'many plugins': { ...USUAL, plugins: 500, events: 200_000, hosts: 500, findings: 500 },
  'many findings': { ...USUAL, findings: 60_000 },
  'many hosts': { ...USUAL, plugins: 100, events: 200_000, hosts: 100_000 },
}

/** `BENCH_ONLY` names some of them. */
export const chosenShapes = () =>
  Object.entries(SHAPES).filter(([name]) => process.env.BENCH_ONLY?.split(',').includes(name) ?? true)

const WEEK = 7 * 86_400_000

/** A week of work by `plugin-0`, `plugin-1`…, each with a folder and a manifest that declares limits. */
export function fill(user, { plugins, runs, events, hosts, findings, calls }) {
  const start = Date.now() - WEEK
  const nameOf = at => `plugin-${at % plugins}`
  const hostOf = at => `host-${at % hosts}.example.net`
  const watched = Array.from({ length: plugins }, (_, at) => ({
    name: nameOf(at),
    dir: user.plugin(nameOf(at), '', { stakeout: { capabilities: ['fs-read', 'network'] } }),
  }))

  function write(stream, count, lineAt, batch = 1000) {
    for (let from = 0; from < count; from += batch) {
      const lines = Array.from({ length: Math.min(batch, count - from) }, (_, offset) => {
        const share = (from + offset) / count
        const when = { run: `run-${Math.floor(share * runs)}`, time: start + Math.floor(share * WEEK) }
        return `${JSON.stringify({ ...lineAt(from + offset), ...when })}\n`
      })
      append(journalDir(user.state), stream, lines.join(''))
    }
  }

  write('runs', runs, () => status({ plugins: watched, profile: 'headless' }), 1)
  write('events', events, at =>
    at % 2
      ? event({ plugin: nameOf(at >> 1), kind: 'net.send', op: 'request', target: hostOf(at >> 1), port: 443 })
      : event({ plugin: nameOf(at >> 1), target: join(user.work, `part-${at % 97}`, `file-${at}.md`) }),
  )
  write('findings', findings, at => {
    const [plugin, target] = [nameOf(at), `elsewhere-${at}.example.org`]
    const evidence = {
      summary: `contacts ${target}, which its contract does not list`,
      site: `${watched[at % plugins].dir}/index.js:${1 + (at % 200)}`,
      allow: `stakeout contract allow ${plugin} --host ${target}`,
    }
    return finding({ id: at.toString(16).padStart(10, '0'), plugin, target, rule: 'undeclared-destination', evidence })
  })
  write('calls', calls, at =>
    decision({
      session: `session-${at >> 4}`,
      callId: `call-${at}`,
      ...(at % 20 === 0 && { decision: 'warn', rules: ['git/force-push'], reason: 'Overwrites remote commits.' }),
    }),
  )
  return user
}
