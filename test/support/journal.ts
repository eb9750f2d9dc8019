// Journals written line by line, in the stored form.
import { append, journalDir } from '../../evidence/journal/segments.ts'
import { scratchDir } from './scratch.ts'

export const START = Date.UTC(2026, 4, 1)
export const HOUR = 3_600_000

const line =
  (type, usual) =>
  (more = {}) => ({ type, v: 1, run: 'run-1', time: START, ...usual, ...more })

export const event = line('event', { plugin: 'p', kind: 'fs.read', op: 'readFile', target: '/work/a.txt', count: 1 })
export const shed = line('shed', { plugin: 'p', count: 1 })
export const repeat = line('repeat', { id: 'f1', count: 1 })
export const finding = line('finding', {
  ...{ id: 'f1', plugin: 'p', rule: 'persistence', decision: 'warn', enforced: false },
  ...{ target: '/home/me/.bashrc', count: 1, evidence: { summary: 'changes a start-up file' } },
})
export const status = line('status', {
  ...{ profile: 'web', plugins: [], mode: 'protect', coverage: 'full' },
  ...{ gaps: [], problems: [], errors: {} },
})
export const decision = line('decision', {
  ...{ session: 'session-1', callId: 'call-1', tool: 'bash', owner: 'host', phase: 'call' },
  ...{ mode: 'protect', decision: 'allow', enforced: false, rules: [] },
})

const STREAMS = { event: 'events', shed: 'events', finding: 'findings', repeat: 'findings', status: 'runs' }

/** Appends each line to its stream, and gives the state folder. */
export function journal(lines, state = scratchDir(), cap?) {
  for (const each of lines) append(journalDir(state), STREAMS[each.type] ?? 'calls', `${JSON.stringify(each)}\n`, cap)
  return state
}

const KINDS = ['fs.read', 'fs.read', 'fs.read', 'fs.read', 'fs.read', 'fs.write', 'net.send', 'process.spawn']

/** A long journal through the writer's own rotation: 12 plugins, a new path for each file event, 20 events a second. */
export function longJournal(count, state = scratchDir(), machine = 'a') {
  for (let from = 0; from < count; from += 5000) {
    const lines = Array.from({ length: Math.min(5000, count - from) }, (_, offset) => {
      const at = from + offset
      const kind = KINDS[at % KINDS.length]
      const details = {
        'net.send': { op: 'request', target: `api-${at % 97}.example.net`, port: 443 },
        'process.spawn': { op: 'spawn', target: `git log -n ${at} --format="%h, %s"`, program: 'git' },
      }[kind] ?? { target: `/home/someone/projects/shop/packages/module-${at % 977}/src/components/file-${at}.ts` }
      const run = `mjk3x9q0-${machine}${Math.floor(at / 50_000)}`
      return `${JSON.stringify(event({ run, time: START + at * 50, plugin: `dsh-plugin-${at % 12}`, kind, ...details }))}\n`
    })
    append(journalDir(state), 'events', lines.join(''))
  }
  return state
}
