// A small journal, and the ways to render and read its report.
import { cpSync } from 'node:fs'
import * as fc from 'fast-check'
import { renderReport } from '../../evidence/report/index.ts'
import { decision, event, finding, HOUR, journal, repeat, shed, START, status } from '../support/journal.ts'
import { scratchDir } from '../support/scratch.ts'

export const render = (states, format, filter = {}, medium = 'pipe') =>
  [...renderReport([states].flat(), filter, format, medium)].join('')
export const data = (states, filter?) => JSON.parse(render(states, 'json', filter))
export const check = (property, numRuns = 60) => fc.assert(property, { seed: 7, numRuns })
export const copyOf = state => {
  const copy = scratchDir()
  cpSync(state, copy, { recursive: true })
  return copy
}

/** Rows as a spreadsheet reads them, where a quote counts only at the start of a cell. */
export function cellsOf(csv, separator = ',') {
  const cell = new RegExp(`(?:^|${separator})(?:"((?:[^"]|"")*)")?([^${separator}]*)`, 'g')
  return csv
    .trimEnd()
    .split('\n')
    .map(row => [...row.matchAll(cell)].map(([, quoted = '', rest]) => quoted.replaceAll('""', '"') + rest))
}

export const leak = finding({
  ...{ id: 'f2', plugin: 'q', rule: 'secret-leak', decision: 'block', enforced: true, target: 'collect.example.net' },
  ...{ time: START + HOUR, run: 'run-2', evidence: { summary: 'sends A_KEY away', site: '/plugins/q/lib/a b.js:13' } },
})
export const refusal = decision({ decision: 'block', enforced: true, rules: ['files/wipe'], reason: 'Deletes it all.' })
export const usual = journal([
  ...[status(), event({ count: 3 }), shed({ count: 40 }), finding(), decision(), refusal, leak],
  status({ run: 'run-2', time: START + HOUR, plugins: [{ name: 'q', dir: '/plugins/q' }] }),
  event({ run: 'run-2', time: START + HOUR, plugin: 'q', kind: 'net.send', target: leak.target, flagged: true }),
  decision({ run: 'run-2', time: START + HOUR, session: 'session-2', callId: 'own', owner: 'q' }),
  decision({ run: 'run-2', time: START + HOUR, session: 'child', parentSession: 'session-2', callId: 'child' }),
  decision({ run: 'run-2', time: START + HOUR, session: 'grandchild', parentSession: 'child', callId: 'grandchild' }),
  decision({ run: 'run-2', time: START + HOUR, session: 'session-3', callId: 'neighbour' }),
  repeat({ time: START + 2 * HOUR, count: 5 }),
])
