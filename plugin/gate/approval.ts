/** Asks through DSH's own one-time approval, and decides whether the answer counts. */
import { APPROVAL_OUTCOMES, NOBODY } from '../../evidence/journal/calls.ts'
import type { DecisionLine } from '../../evidence/journal/records.ts'
import type { Verdict } from '../../judge/tools/concerns.ts'
import { quoted } from '../define-tool.ts'
import type { ApprovalService, ToolExecution } from '../host.ts'
import type { Post } from '../post.ts'
import type { Holds } from './holds.ts'
import { labelOf } from './owners.ts'

export interface Answer {
  approval: NonNullable<DecisionLine['approval']>
  /** For the model: why the call does not go on. */
  refusal?: string
}

interface Asking {
  exec: ToolExecution
  verdict: Verdict
  prompt: string
  service: ApprovalService | undefined
}

const unasked = (outcome: Answer['approval']['outcome'], why: string): Answer => ({
  approval: { outcome, by: NOBODY, honoured: false },
  refusal: `It needs a person's approval, and nobody was asked: ${why}.`,
})

export async function ask(
  { exec, verdict, prompt, service }: Asking,
  { insider }: Post,
  holds: Holds,
): Promise<Answer> {
  const { agent, name: toolName, callId, signal } = exec
  if (!service || !agent) return unasked('unavailable', 'the call has no way to reach one')
  const request = { agent, toolName, callId, signal, reason: prompt }
  // The service throws outside an open turn.
  const given = await service.request(request).catch(() => 'unavailable')
  const outcome = APPROVAL_OUTCOMES.find(each => each === given) ?? 'unavailable'
  const answerer = insider.answererOf(request)
  const by = insider.clean(labelOf(answerer))
  const refused = (refusal: string): Answer => ({ approval: { outcome, by, honoured: false }, refusal })

  if (outcome === 'unavailable') return unasked(outcome, 'this session has no approval channel')
  if (outcome === 'cancelled') return { ...unasked(outcome, ''), refusal: 'The request for approval was cancelled.' }
  if (outcome === 'rejected' && !answerer && service.effectivePolicy?.(agent.session) === 'never') {
    const isSubagent = agent.session.header.parentSession !== undefined
    return unasked(outcome, isSubagent ? 'a subagent cannot prompt the user' : 'prompts are turned off in this session')
  }
  const plugin = answerer?.plugin
  if (outcome === 'rejected')
    return refused(plugin === undefined ? 'The user rejected it.' : `The plugin ${quoted(by)} rejected it.`)
  if (verdict.rules.some(rule => rule.startsWith('tamper/')) && (!answerer || plugin !== undefined))
    return refused(`It was approved by ${quoted(by)}, but only a person may approve what can loosen stakeout.`)
  if (plugin !== undefined && (await holds.on(plugin, 'protect')))
    return refused(`It was approved by the plugin ${quoted(by)}, which is itself held for review.`)
  return { approval: { outcome, by, honoured: true } }
}
