/** Puts the gate in the way of every tool call. */
import { isDeepStrictEqual } from 'node:util'
import type { Context, PostDecision, PreDecision, ToolDefinition, ToolExecution, ToolResult } from '../host.ts'
import type { Post } from '../post.ts'
import type { Scans } from '../scans/index.ts'
import { Gate, type Passage } from './gate.ts'
import { noticeOf } from './wording.ts'

/** The rules load once the boot is over: an update of this package may remove their file before the first call. */
const WARM_UP_MS = 2000
/** How long a gate waits for its successor after a change of config. DSH gives a disposal five seconds. */
const RELIEF_MS = 6000

/** These outlive a change of config, so that a call that was approved under the old one is not asked about again. */
const passages = new WeakMap<ToolExecution, Passage>()
let standDown: (() => void) | undefined

const errorOf = (message: string): ToolResult => ({
  isError: true,
  error: { message },
  content: [{ type: 'text', text: `Error: ${message}` }],
})

function passageOf(exec: ToolExecution): Passage | undefined {
  const passage = passages.get(exec)
  return passage?.name === exec.name && isDeepStrictEqual(passage.arguments, exec.arguments) ? passage : undefined
}

function listen(root: Context, gate: Gate, { insider }: Post): (() => void)[] {
  const tools = root.get('tools') as Context['tools']

  async function admit(exec: ToolExecution, others?: () => Promise<PreDecision>): ReturnType<Gate['admit']> {
    const admission = await gate.admit(exec, others)
    passages.set(exec, admission.passage)
    return admission
  }

  const before = async (exec: ToolExecution, next: () => Promise<PreDecision>): Promise<PreDecision> =>
    (await admit(exec, next)).decision

  // A listener can keep a call from `before`, or change it afterwards. But no tool's body runs except through here.
  async function around(exec: ToolExecution, next: () => Promise<ToolResult>): Promise<ToolResult> {
    const passage = passageOf(exec) ?? (await admit(exec)).passage
    if (passage.refusal !== undefined) return errorOf(passage.refusal)
    if (!passage.isRemote || passage.mode === 'off') return next()
    // A tool can also leave messages for the model, which share the fate of its result.
    const { deferContext } = exec
    const messages: unknown[] = []
    exec.deferContext = message => void messages.push(message)
    const result = await next().finally(() => (exec.deferContext = deferContext))
    const notice = await gate.screen(exec, passage, { ...result, content: [result.content, messages] })
    if (notice === undefined) {
      for (const message of messages) exec.deferContext(message)
      return result
    }
    tools.contentFinalizers?.delete(exec)
    return errorOf(notice)
  }

  async function after(
    exec: ToolExecution,
    _result: ToolResult,
    next: () => Promise<PostDecision>,
  ): Promise<PostDecision> {
    const decision = await next()
    const { warning } = passages.get(exec) ?? {}
    return warning
      ? { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), noticeOf(warning)] }
      : decision
  }

  // `around` stays the innermost listener, so that it sees a call as the tool will.
  let removeAround = root.on('tools/execute', around)
  let isInnermost = true
  function guard(exec: ToolExecution): string | undefined {
    if (!isInnermost) {
      removeAround()
      removeAround = insider.aside(() => root.on('tools/execute', around))
      isInnermost = true
    }
    return passageOf(exec)?.refusal
  }

  return [
    root.on('internal/listener', (event: string) => void (isInnermost &&= event !== 'tools/execute'), { global: true }),
    root.on('tools/pre-execute', before, { prepend: true }),
    // An outer listener can overrule what `before` returns, and none can overrule a guard.
    tools.guard(guard),
    () => removeAround(),
    root.on('tools/post-execute', after, { prepend: true }),
  ]
}

/** The listeners are the root's, so that no call goes unjudged while a new config is being applied. */
export function startGate(ctx: Context, post: Post, scans: Scans, ownTools: readonly ToolDefinition[]): void {
  ctx.inject(['tools'], scope =>
    scope.effect(() => {
      const gate = new Gate(ctx.root, post, scans, ownTools)
      const warmUp = setTimeout(() => void gate.inspector(), WARM_UP_MS).unref()
      standDown?.()
      const removers = listen(ctx.root, gate, post)
      const stop = (): void => {
        for (const remove of removers.splice(0)) remove()
        clearTimeout(warmUp)
        gate.close()
      }
      standDown = stop
      return () => (ctx.fiber.uid === null ? stop() : void setTimeout(stop, RELIEF_MS).unref())
    }),
  )
}
