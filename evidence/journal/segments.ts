/** A stream is a row of numbered files. Writers only append and move on to the next number, so they need no lock. */
import { join } from 'node:path'
import { attempt, disk, makePrivateDir, withFile, writeAll } from '../disk.ts'
import type { Stream } from './records.ts'

export interface Cap {
  segmentBytes: number
  segments: number
}

const MIB = 1024 * 1024
export const CAPS: Record<Stream, Cap> = {
  // A million events, at up to 320 bytes each.
  events: { segmentBytes: 8 * MIB, segments: 40 },
  findings: { segmentBytes: 4 * MIB, segments: 8 },
  runs: { segmentBytes: MIB / 4, segments: 2 },
  calls: { segmentBytes: 2 * MIB, segments: 8 },
}

export const journalDir = (state: string): string => join(state, 'journal')

const pathOf = (dir: string, stream: Stream, number: number): string =>
  join(dir, `${stream}-${String(number).padStart(6, '0')}.jsonl`)

function numbersOf(dir: string, stream: Stream): number[] {
  const name = new RegExp(`^${stream}-(\\d{6,})\\.jsonl$`)
  return disk
    .readdirSync(dir)
    .flatMap(file => name.exec(file)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b)
}

/** Oldest first. */
export function segmentsOf(dir: string, stream: Stream): string[] {
  return numbersOf(dir, stream).map(number => pathOf(dir, stream, number))
}

/** Saves what it will of a file that is about to be removed, in the stream's file number 0, which never is. */
export type Archiver = (leaving: string, archive: string, maxBytes: number) => void

/** Appends whole lines in one write, which the system keeps apart from other processes' writes. */
export function append(dir: string, stream: Stream, lines: string, cap: Cap = CAPS[stream], archiver?: Archiver): void {
  makePrivateDir(dir)
  const numbers = numbersOf(dir, stream).filter(number => number > 0)
  let number = numbers.at(-1) ?? 1
  const size = disk.statSync(pathOf(dir, stream, number), { throwIfNoEntry: false })?.size ?? 0
  if (size > 0 && size + Buffer.byteLength(lines) > cap.segmentBytes) {
    number++
    for (const old of numbers.filter(each => each <= number - cap.segments)) {
      archiver?.(pathOf(dir, stream, old), pathOf(dir, stream, 0), cap.segmentBytes)
      // Another process may have removed it first.
      attempt(() => disk.unlinkSync(pathOf(dir, stream, old)))
    }
  }
  withFile(pathOf(dir, stream, number), 'a+', fd => writeAll(fd, endsMidLine(fd) ? `\n${lines}` : lines))
}

/** A crash or a full disk can cut a line short; the next one must not be glued to it. */
function endsMidLine(fd: number): boolean {
  const { size } = disk.fstatSync(fd)
  const last = Buffer.alloc(1)
  return size > 0 && disk.readSync(fd, last, 0, 1, size - 1) === 1 && last[0] !== 0x0a
}
