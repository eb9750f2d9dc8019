/** We cannot watch `curl` read a file. So where a command has a remote URL, the credentials that it names count as read. */
import { resolve } from 'node:path'
import { readText } from '../evidence/disk.ts'
import { expandHome } from '../evidence/home.ts'
import type { Actor } from './attribution.ts'
import { describeTouch } from './files.ts'
import { probe, reportStep } from './observer.ts'

/** How curl, wget and HTTPie are told to send a file. */
const UPLOAD_FLAG = /^(?:-T|--(?:upload|post|body)-file)$/
const UPLOAD_WORD = /^(?:[^@]*@|--(?:upload|post|body)-file=)([^;]+)/
const SUBSTITUTION = /(?:\$\(|`)(?:cat |base64 |<) *([^)`]+)/
const MAX_WORDS = 256

/** Has each credential file among the words judged, and gives the text of the files that will be sent. */
export function readNamedFiles(actor: Actor, words: readonly string[], cwd: string, home?: string): string[] {
  return words.slice(0, MAX_WORDS).flatMap((word, at) => {
    const sent = UPLOAD_FLAG.test(words[at - 1] ?? '') ? word : UPLOAD_WORD.exec(word)?.[1]
    const path = resolve(cwd, expandHome(sent ?? SUBSTITUTION.exec(word)?.[1] ?? word, home))
    const read = describeTouch('spawn', { access: 'read', path })
    if (read && probe.observer.watches(read)) reportStep(actor, read)
    return sent === undefined ? [] : (readText(path) ?? [])
  })
}
