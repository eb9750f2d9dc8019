/** The work of `stakeout check`. */
import { createInterface } from 'node:readline'
import * as z from 'zod/mini'
import { attempt, disk, readText } from '../../evidence/disk.ts'
import { dshHome } from '../../evidence/home.ts'
import { operatorLayers, profileDir } from '../../evidence/layout.ts'
import { configOf, ownRowOf } from '../../evidence/own-row.ts'
import { printable, printableJson } from '../../evidence/text.ts'
import { validate } from '../../evidence/validate.ts'
import { messageOf, rankOf, UserError } from '../../evidence/words.ts'
import { createGuard, type Guard, type ToolCall, type Verdict } from '../../plugin/guard.ts'
import { printLines } from '../reading.ts'

export interface CheckOptions {
  shell: string
  cwd?: string
  profile?: string
  format: 'text' | 'jsonl'
}

const callSchema = z.object({
  tool: z.string(),
  arguments: z.record(z.string(), z.unknown()),
  cwd: z.optional(z.string()),
})

function textOf({ decision, rule, reason, instead, rules }: Verdict): string {
  const also = rules.slice(1).join(', ')
  const lines = [
    rule ? `${decision}: ${rule}` : decision,
    reason,
    instead && `Safer: ${instead}`,
    also && `Also: ${also}`,
  ]
  return lines.filter(Boolean).join('\n  ')
}

function callIn(line: string, origin: string): ToolCall {
  const json: unknown = attempt(() => JSON.parse(line))
  if (json === undefined) throw new UserError(`${origin} is not valid JSON`)
  return validate(callSchema, json, origin)
}

/** A bad line is answered too, so that answers stay in step with calls. */
async function* judgeLines(guard: Guard, cwd: string | undefined): AsyncGenerator<Verdict> {
  let number = 0
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    number++
    // `trim` takes a byte-order mark too.
    if (line.trim() === '') continue
    try {
      yield await guard.judge({ cwd, ...callIn(line.trim(), `line ${number}`) })
    } catch (error) {
      console.error(`stakeout: ${printable(messageOf(error))}`)
      process.exitCode = 2
      yield { decision: 'block', rule: 'guard/bad-input', reason: messageOf(error), rules: ['guard/bad-input'] }
    }
  }
}

export async function check(command: string | undefined, { shell, cwd, profile, format }: CheckOptions): Promise<void> {
  if (command === undefined && format === 'text')
    throw new UserError('Give a command in quotes, or --format jsonl to read calls from the input.')
  const home = dshHome()
  if (profile !== undefined && !disk.existsSync(profileDir(home, profile)))
    throw new UserError(`There is no profile ${profile} in ${home}.`)
  const guard = createGuard(
    configOf(ownRowOf(operatorLayers(home, profile).map(path => ({ path, text: readText(path) })))),
  )
  const print = (verdict: Verdict): Promise<number> =>
    printLines([format === 'text' ? textOf(verdict) : printableJson(verdict)])
  try {
    if (command === undefined) for await (const verdict of judgeLines(guard, cwd)) await print(verdict)
    else {
      const verdict = await guard.judge({ tool: shell, arguments: { command }, cwd })
      await print(verdict)
      if (rankOf(verdict.decision) > rankOf('warn')) process.exitCode = 1
    }
  } finally {
    guard.close()
  }
}
