/** Keeps the findings of a file that is rotated out, so that no run of repeats pushes one out of the journal. */
import { attempt, writeAtomically } from '../disk.ts'
import { rankOf } from '../words.ts'
import { LineFile } from './line-file.ts'
import { JournalReader, mergeLine } from './reader.ts'
import { type Finding, JOURNAL_VERSION } from './records.ts'

function linesOf({ cleared: _cleared, lastTime, ...finding }: Finding): string {
  const { run, id, time } = finding
  const last = lastTime > time ? [{ type: 'repeat', run, id, time: lastTime, count: 0 }] : []
  return [{ type: 'finding', ...finding }, ...last]
    .map(line => `${JSON.stringify({ v: JOURNAL_VERSION, ...line })}\n`)
    .join('')
}

/** Each finding takes a line or two, whatever its count. Past `maxBytes`, the mildest and then the oldest are dropped. */
export function archiveFindings(leaving: string, archive: string, maxBytes: number): void {
  const reader = new JournalReader('')
  const merged = new Map<string, Finding>()
  for (const path of [archive, leaving]) {
    const file = new LineFile(path)
    for (let texts; (texts = attempt(() => file.next()));) {
      for (const line of texts.flatMap(text => reader.parse('findings', text) ?? [])) mergeLine(merged, line)
    }
  }
  let room = maxBytes
  const kept = [...merged.values()]
    .sort((a, b) => rankOf(b.decision) - rankOf(a.decision) || b.lastTime - a.lastTime)
    .filter(finding => (room -= Buffer.byteLength(linesOf(finding))) >= 0)
  writeAtomically(
    archive,
    kept
      .sort((a, b) => a.time - b.time)
      .map(linesOf)
      .join(''),
  )
}
