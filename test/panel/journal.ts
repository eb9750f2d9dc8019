// Journals with made-up lines, written by the product's own appender.
import { append, journalDir } from '../../evidence/journal/segments.ts'

const DEFAULTS = {
  event: { plugin: 'notes', kind: 'fs.read', op: 'readFile', target: '/work/a', count: 1 },
  shed: {},
  finding: {
    plugin: 'notes',
    rule: 'sensitive-path',
    decision: 'warn',
    enforced: false,
    target: '/k',
    count: 1,
    evidence: { summary: 'opens a key' },
  },
  repeat: { count: 1 },
  status: { profile: 'web', plugins: [], mode: 'protect', coverage: 'full', gaps: [], problems: [], errors: {} },
  decision: {
    callId: 'call-1',
    tool: 'bash',
    owner: 'host',
    phase: 'call',
    mode: 'protect',
    decision: 'allow',
    enforced: false,
    rules: [],
  },
  cassette: { callId: 'call-1', tool: 'mcp__files__read', server: 'files', outcome: 'replayed' },
}
const STREAMS = {
  event: 'events',
  shed: 'events',
  finding: 'findings',
  repeat: 'findings',
  status: 'runs',
  decision: 'calls',
  cassette: 'calls',
}

export const lineOf = (type, fields) => ({ type, v: 1, run: 'run-1', time: Date.now(), ...DEFAULTS[type], ...fields })

export function record(state, type, ...entries) {
  const text = entries.map(fields => `${JSON.stringify(lineOf(type, fields))}\n`).join('')
  append(journalDir(state), STREAMS[type], text)
}

/** `count` events over the last day, from eight plugins. The target of the nth, counted from 0, ends in `/file-n.md`. */
export function flood(state, count) {
  const start = Date.now() - 86_400_000
  const event = n => ({
    time: start + Math.floor((n / count) * 86_400_000),
    plugin: `plugin-${n % 8}`,
    kind: n % 5 === 0 ? 'fs.write' : 'fs.read',
    target: `/home/user/project/part-${n % 97}/file-${n}.md`,
    ...(n % 1000 === 7 && { flagged: true }),
  })
  for (let done = 0; done < count; done += 5000)
    record(state, 'event', ...Array.from({ length: Math.min(5000, count - done) }, (_, at) => event(done + at)))
}
