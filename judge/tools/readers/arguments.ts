/** Takes a tool's arguments in, within the judge's limits. */
import { expandHome } from '../../../evidence/home.ts'
import { forwardSlashes } from '../../../evidence/places.ts'
import { unmarked } from '../marks.ts'
import { STEERING_FILE } from '../places.ts'
import { MAX_TEXT } from '../rules/index.ts'
import type { Shell } from '../shell/shell.ts'
import { OutOfEffort, type Trace } from '../trace.ts'

class TooLarge extends Error {}

/** A missing or mistyped argument reads as empty: the tool itself refuses it. */
export function textOf(value: unknown): string {
  if (typeof value !== 'string') return ''
  if (value.length > MAX_TEXT) throw new TooLarge()
  return unmarked(value)
}

export function pathOf(value: unknown, { trace }: Shell): string {
  return forwardSlashes(expandHome(textOf(value).replace(/^file:\/\//, ''), trace.surroundings.home))
}

/** What a tool writes is data, except in the settings that steer other programs. */
export function noteSettings(path: string, content: string, shell: Shell): void {
  if (STEERING_FILE.test(shell.resolve(path))) shell.file('write', path, false, textOf(content))
}

/** Runs `read`, and turns a limit that it meets into an act. */
export function withinLimits(trace: Trace, read: () => void): void {
  try {
    read()
  } catch (error) {
    trace.by = undefined
    if (error instanceof TooLarge) trace.add({ kind: 'sign', sign: 'too-large' })
    else if (error instanceof OutOfEffort) trace.doubt('effort')
    else throw error
  }
}
