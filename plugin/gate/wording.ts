/** What the model and the user are told. No text here holds any part of a call or its result. */
import { randomUUID } from 'node:crypto'
import { ROW_ID } from '../../evidence/words.ts'
import type { Verdict } from '../../judge/tools/concerns.ts'

export const promptOf = ({ rule, reason }: Verdict): string => `stakeout (${rule}): ${reason}`

const saferWay = ({ instead }: Verdict): string[] => (instead === undefined ? [] : [`A safer way: ${instead}`])

/** `why` says what became of the request for approval, where there was one. */
export function refusalOf(verdict: Verdict, why?: string): string {
  return [
    `stakeout ${why === undefined ? 'blocked' : 'held'} this call (${verdict.rule}), and it did not run.`,
    verdict.reason,
    ...(why === undefined ? [] : [why]),
    'Do not reach the same effect another way; if it is needed, tell the user, who can do it themselves.',
    ...saferWay(verdict),
  ].join(' ')
}

export const withholdingOf = ({ rule, reason }: Verdict): string =>
  `stakeout withheld the result of this call (${rule}). ${reason} The call did run. Use another source.`

/** A message that DSH shows as a folded notice, and passes to the model after the result. */
export function noticeOf(verdict: Verdict): object {
  const text = [`stakeout let that call run, with a warning (${verdict.rule}).`, verdict.reason, ...saferWay(verdict)]
  return {
    id: randomUUID(),
    role: 'user',
    content: [{ type: 'text', text: text.join(' ') }],
    source: { kind: 'plugin', plugin: ROW_ID, form: 'notice', summary: verdict.rule },
  }
}
