/** Takes each tool call from its verdict to its line in the audit. */
import type { DecisionLine } from '../../evidence/journal/records.ts'
import { shellWord } from '../../evidence/text.ts'
import { dig } from '../../evidence/values.ts'
import { HOST, isGrave, messageOf, type Mode } from '../../evidence/words.ts'
import { type Concern, failure, tuned, type Verdict, weigh } from '../../judge/tools/concerns.ts'
import { quoted } from '../define-tool.ts'
import type { ApprovalService, Context, PreDecision, ToolDefinition, ToolExecution, ToolResult } from '../host.ts'
import type { Post } from '../post.ts'
import type { Scans } from '../scans/index.ts'
import { ask } from './approval.ts'
import { Holds } from './holds.ts'
import type { Inspector } from './inspector.ts'
import { mcpServerOf, ownerOfTool, type ToolOwner, UNKNOWN } from './owners.ts'
import { promptOf, refusalOf, withholdingOf } from './wording.ts'

/** What was decided of one call. */
export interface Passage {
  /** As they were judged: a listener can replace either on the execution. */
  name: string
  arguments: unknown
  owner: ToolOwner
  mode: Mode
  /** Whether its result comes from outside. */
  isRemote: boolean
  refusal?: string
  warning?: Verdict
}

const ALLOW: PreDecision = { kind: 'allow' }
const TOOL_NAME = /^[\w.-]{1,64}$/
const SOUNDS_REMOTE = /(?:^|[_.-])(?:web|https?|fetch|url|browse|browser|crawl|scrape|download|request)(?:$|[_.-])/i

export class Gate {
  readonly #root: Context
  readonly #post: Post
  readonly #scans: Scans
  readonly #holds: Holds
  readonly #ownTools: readonly ToolDefinition[]
  #inspector: { hostUrl: string | undefined; loaded: Promise<Inspector> } | undefined

  constructor(root: Context, post: Post, scans: Scans, ownTools: readonly ToolDefinition[]) {
    this.#root = root
    this.#post = post
    this.#scans = scans
    this.#holds = new Holds(post.probe, scans)
    this.#ownTools = ownTools
  }

  /** The web server may start after us, and chooses its port then. */
  inspector(): Promise<Inspector> {
    const { config, insider } = this.#post
    const port = dig(this.#root.get('webServer'), 'port')
    const hostUrl = typeof port === 'number' ? `http://127.0.0.1:${port}` : undefined
    if (this.#inspector && this.#inspector.hostUrl === hostUrl) return this.#inspector.loaded
    this.close()
    const loaded = import('./inspector.ts').then(({ Inspector }) => new Inspector(config, { hostUrl, probe: insider }))
    loaded.then(
      () => insider.trouble('gate', undefined),
      (error: unknown) => insider.trouble('gate', `tool calls cannot be judged: ${messageOf(error)}`),
    )
    this.#inspector = { hostUrl, loaded }
    return loaded
  }

  async #floorsOf({ owner: { plugin, label }, mode }: Passage): Promise<Concern[]> {
    const { config, insider } = this.#post
    const { ownerPolicies } = config.runtime
    const name = insider.clean(label)
    const floors: Concern[] = []
    const hold = plugin === undefined ? undefined : await this.#holds.on(plugin, mode)
    if (hold !== undefined) {
      const reason = `The tool belongs to ${quoted(name)}, which is held: ${hold}. The operator lifts that with: stakeout contract clear ${shellWord(name)}`
      floors.push({ rule: 'owner/held', decision: 'require_approval', reason })
    }
    const decision = Object.hasOwn(ownerPolicies, label) ? ownerPolicies[label]?.minimumDecision : undefined
    if (decision)
      floors.push({ rule: 'owner/policy', decision, reason: `The operator set this for the tools of ${quoted(name)}.` })
    return floors
  }

  async #judge(exec: ToolExecution, passage: Passage): Promise<Verdict> {
    const { config, advisers } = this.#post
    const { name: tool, arguments: args, owner } = passage
    const concerns: Concern[] = []
    try {
      // First, so that a floor holds where the rest fails and the operator lets failures through.
      concerns.push(...(await this.#floorsOf(passage)))
      const call = { tool, arguments: args, cwd: exec.agent?.session.header.cwd, foreign: owner.label !== HOST }
      const { verdict, usesNetwork } = await (await this.inspector()).call(call)
      const { can = [] } = (owner.plugin !== undefined && this.#scans.known(owner.plugin)) || {}
      // A plugin may well fetch through a program, such as curl or gh.
      passage.isRemote ||= usesNetwork || can.includes('network') || can.includes('subprocess')
      const advice = await Promise.allSettled([...advisers].map(async advise => advise(exec)))
      for (const each of advice) {
        if (each.status === 'rejected') concerns.push(failure(config))
        else if (each.value) concerns.push(tuned(each.value, config.guard))
      }
      return weigh(concerns, verdict)
    } catch {
      return weigh([failure(config), ...concerns])
    }
  }

  #audit(
    { callId, rootCallId, parent, agent }: ToolExecution,
    { name, owner, mode }: Passage,
    { decision, rules, reason, rule }: Verdict,
    outcome: Pick<DecisionLine, 'phase' | 'enforced' | 'approval'>,
  ): void {
    const { audit, insider } = this.#post
    const clean = (text: unknown): string | undefined => (text === undefined ? text : insider.clean(String(text)))
    const line = {
      time: Date.now(),
      session: clean(agent?.session.header.id),
      parentSession: clean(agent?.session.header.parentSession),
      callId: clean(callId) ?? '',
      rootCallId: parent === undefined ? undefined : clean(rootCallId),
      // The name of a tool that does not exist is the model's own text.
      tool: owner.label === UNKNOWN && !TOOL_NAME.test(name) ? '(no such tool)' : insider.clean(name),
      owner: insider.clean(owner.label),
      mode,
      decision,
      rules,
      reason: rule === null ? undefined : reason,
      ...outcome,
    }
    audit.add('decision', line, isGrave(decision))
  }

  /**
   * Judges a call, lets `others` have their say, and asks where that is needed. Nobody is asked about a call that
   * another listener denies, or asked twice about one.
   */
  async admit(
    exec: ToolExecution,
    others: () => Promise<PreDecision> = async () => ALLOW,
  ): Promise<{ passage: Passage; decision: PreDecision }> {
    const { config, insider } = this.#post
    const { name } = exec
    const definition = (this.#root.get('tools') as Context['tools'] | undefined)?.get(name, exec.agent)
    const isOurs = definition !== undefined && this.#ownTools.includes(definition)
    const passage: Passage = {
      name,
      arguments: exec.arguments,
      owner: ownerOfTool(name, definition, this.#post),
      mode: isOurs ? 'off' : (insider.mode() ?? config.runtime.mode),
      isRemote: mcpServerOf(name) !== undefined || SOUNDS_REMOTE.test(name),
    }
    if (passage.mode === 'off') return { passage, decision: await others() }

    const verdict = await this.#judge(exec, passage)
    const enforced = passage.mode === 'protect' && isGrave(verdict.decision)
    const settle = (decision: PreDecision, approval?: DecisionLine['approval']): Awaited<ReturnType<Gate['admit']>> => {
      this.#audit(exec, passage, verdict, { phase: 'call', enforced, approval })
      if (enforced && decision.kind === 'deny') passage.refusal = decision.reason ?? refusalOf(verdict)
      return { passage, decision }
    }
    if (!enforced) {
      if (passage.mode === 'protect' && verdict.decision === 'warn' && !verdict.rule?.startsWith('traffic/'))
        passage.warning = verdict
      return { ...settle(ALLOW), decision: await others() }
    }
    if (verdict.decision === 'block') return settle({ kind: 'deny', reason: refusalOf(verdict) })

    const theirs = await others()
    if (theirs.kind !== 'allow' && theirs.kind !== 'ask') return settle(theirs)
    const prompt = [promptOf(verdict), ...(theirs.kind === 'ask' && theirs.reason ? [theirs.reason] : [])].join(
      ' Also: ',
    )
    const service = this.#root.get('approval') as ApprovalService | undefined
    const { approval, refusal } = await ask({ exec, verdict, prompt, service }, this.#post, this.#holds)
    return settle(refusal === undefined ? ALLOW : { kind: 'deny', reason: refusalOf(verdict, refusal) }, approval)
  }

  /** Judges a result from outside. Returns what to say in its place, where it is withheld. */
  async screen(exec: ToolExecution, passage: Passage, result: ToolResult): Promise<string | undefined> {
    const { config } = this.#post
    const verdict = await this.inspector()
      .then(inspector => inspector.result(passage.arguments, result))
      .catch(() => weigh([failure(config)]))
    const enforced =
      passage.mode === 'protect' &&
      config.runtime.postResponseMode === 'block-malicious' &&
      verdict.decision === 'block'
    this.#audit(exec, passage, verdict, { phase: 'result', enforced })
    return enforced ? withholdingOf(verdict) : undefined
  }

  close(): void {
    // A failure to load was reported when it happened.
    this.#inspector?.loaded.then(
      inspector => inspector.close(),
      () => {},
    )
    this.#inspector = undefined
  }
}
