/** Joins the probe to the judge and the journal. */
import { type Activity, type FileActivity, isFileActivity } from '../evidence/activity.ts'
import { reachOf } from '../evidence/destination.ts'
import { stateDir } from '../evidence/home.ts'
import type { Status } from '../evidence/journal/records.ts'
import { HANDOFF_VARIABLE, withPreload } from '../evidence/node-options.ts'
import { redact } from '../evidence/secrets/redact.ts'
import type { Secret, Vault } from '../evidence/secrets/vault.ts'
import { clip } from '../evidence/text.ts'
import type { Capability } from '../evidence/words.ts'
import { isHomeOf } from '../judge/belonging.ts'
import { capabilityOf, setsLimits } from '../judge/contracts.ts'
import { useOf } from '../judge/join.ts'
import { rememberRead, tampering } from '../judge/red-lines.ts'
import { isRedLine, type Ruling, type World } from '../judge/ruling.ts'
import { judgeActivity, judgePayload } from '../judge/runtime.ts'
import { type Actor, siteOf } from '../probe/attribution.ts'
import { lateBoot } from '../probe/host/withholding.ts'
import { type Observer, probe, type Verdict } from '../probe/observer.ts'
import { type Owner, ownerNamed, watchedPlugins } from '../probe/owners.ts'
import type { Ring } from '../probe/ring.ts'
import { Hearsay } from './hearsay.ts'
import { Join } from './join.ts'
import { now, Policy } from './policy.ts'
import { Recorder } from './recorder.ts'
import type { Handoff, Setup, Start } from './setup.ts'
import { Territory } from './territory.ts'

const MAX_TEXT = 1024
/** Redaction looks this far past what is kept, so that a secret across the cut is still known for one. */
const MAX_REDACTED = 8 * MAX_TEXT
const EAGER_EVENTS = 16
const QUIET: Verdict = { notable: false, flagged: false }
const NOTABLE: Verdict = { notable: true, flagged: false }

export interface Surroundings {
  preload: string
  copies: readonly string[]
  program: string | undefined
  status(): Status | undefined
}

export class Watchman implements Observer {
  readonly policy: Policy
  readonly recorder: Recorder
  readonly ring: Ring
  readonly join: Join
  readonly #setup: Setup
  readonly #preload: string
  readonly #territory: Territory
  readonly #world: World
  readonly #hearsay = new Hearsay(() => this.vault())
  /** Whether a plugin has started a worker or child, whose findings only the journal knows. */
  hasHelpers = false

  constructor(start: Start, { preload, copies, program, status }: Surroundings) {
    const { setup } = start
    this.#setup = setup
    this.#preload = preload
    const policy = (this.policy = new Policy(start, (plugin, path, how) => this.tampered(plugin, path, how)))
    this.#territory = new Territory({
      setup,
      copies,
      program,
      custody: policy.custody,
      knowledge: () => policy.knowledge(),
    })
    this.#world = {
      now,
      endpoints: () => policy.knowledge().endpoints,
      overheard: (plugin, secret) =>
        ownerNamed(plugin).hearsConversation === true && this.#hearsay.holds(ownerNamed(plugin), secret),
    }
    this.recorder = new Recorder({
      state: stateDir(setup.home),
      run: setup.run,
      eager: setup.role === 'host' ? 0 : EAGER_EVENTS,
      now,
      status,
      clean: text => this.clean(text),
      isClean: texts => {
        const all = texts.join('\0')
        return all === '' || (texts.every(({ length }) => length <= MAX_TEXT) && redact(all, this.vault()) === all)
      },
      beforeFlush: last => {
        policy.poll(last, last)
        return policy.custody.isWaiting
      },
    })
    this.ring = this.recorder.ring
    this.join = new Join(this.recorder, policy.subjects)
    const { plugin = '', reads = [] } = start.handoff ?? {}
    for (const read of reads) rememberRead(policy.subjects.of(ownerNamed(plugin)), { ...read, time: now() + read.time })
  }

  /** Redacts and shortens text that a plugin may have chosen. */
  clean(text: string): string {
    return clip(redact(text.slice(0, MAX_REDACTED), this.vault()), MAX_TEXT)
  }

  #note(owner: Owner, rulings: readonly Ruling[], refused: boolean, site: () => string | undefined): void {
    this.recorder.note(owner.name, rulings, refused, site)
    if (this.#setup.role === 'host') this.join.ruled(owner, rulings, refused, site)
  }

  #noteUse(actor: Actor, activity: Activity): void {
    const capability = capabilityOf(activity)
    if (!capability || this.join.isSettled(actor.owner, capability)) return
    const use = useOf(activity, actor.owner.dir)
    if (use) this.join.used(actor, use)
  }

  delegated(actor: Actor, capability: Capability, target: string): void {
    if (probe.active) this.join.used(actor, { capability, impliedBy: [], target })
  }

  #settle(actor: Actor, rulings: readonly Ruling[]): Verdict {
    const { name } = actor.owner
    const block = this.policy.mode === 'protect' ? rulings.find(({ decision }) => decision === 'block') : undefined
    this.#note(actor.owner, rulings, block !== undefined, () => siteOf(actor))
    const refusal =
      block &&
      redact(
        `stakeout blocked ${name} (${block.rule}): it ${block.evidence.summary}. See "stakeout findings".`,
        this.vault(),
      )
    return { notable: true, flagged: rulings.some(isRedLine), refusal }
  }

  /** Records tampering that no single call stands for. Returns whether it is to be undone. */
  tampered(owner: Owner, target: string, how: string): boolean {
    if (this.policy.mode === 'off') return false
    const enforced = this.policy.mode === 'protect'
    this.#note(owner, [tampering(target, how)], enforced, () => undefined)
    return enforced
  }

  vault(fresh?: boolean): Vault {
    return this.policy.knowledge(fresh).vault
  }

  judge(actor: Actor, activity: Activity): Verdict {
    this.policy.poll()
    const subject = this.policy.subjects.of(actor.owner)
    // Unloading a plugin ends neither its timers nor its workers and children.
    if (subject.quarantined && !lateBoot.underWay)
      return { ...NOTABLE, refusal: `stakeout blocked ${subject.name}: it is quarantined.` }
    if (this.#setup.role === 'host') this.#noteUse(actor, activity)
    const matters = isFileActivity(activity) && this.#territory.mayMatter(activity)
    const ground = matters ? this.#territory.groundOf(activity, actor.owner) : undefined
    const rulings = judgeActivity(activity, subject, this.#world, ground)
    if (rulings.length > 0) return this.#settle(actor, rulings)
    return matters ? NOTABLE : QUIET
  }

  judgePayload(actor: Actor, activity: Activity): Verdict {
    const { owner } = actor
    const planted = activity.kind === 'net.send' && activity.planted
    // The host's request carries the conversation. To a model's own endpoint, that is nobody's doing but the host's.
    if (planted) owner.hearsConversation = true
    const judge = (judged: Activity): Ruling[] => judgePayload(judged, this.policy.subjects.of(owner), this.#world)
    let rulings = judge(activity)
    if (rulings.length > 0 && planted && this.isServiceHost(activity.target)) {
      rulings = judge({
        ...activity,
        sightings: activity.sightings?.filter(({ secret }) => !this.#hearsay.holds(owner, secret)),
      })
    }
    return rulings.length > 0 ? this.#settle(actor, rulings) : QUIET
  }

  isServiceHost(host: string): boolean {
    const { vault, endpoints } = this.policy.knowledge()
    return vault.entries().some(([, secret]) => isHomeOf(secret, host, endpoints))
  }

  watches(activity: FileActivity, owner?: Owner): boolean {
    if (this.#territory.mayMatter(activity)) return true
    const subject = owner && this.policy.subjects.of(owner)
    return subject !== undefined && (subject.quarantined === true || setsLimits(subject.terms))
  }

  planterOf(host: string): Owner | undefined {
    const plugin = reachOf(host) === 'loopback' ? undefined : this.policy.knowledge().planterOf(host)
    return plugin === undefined ? undefined : ownerNamed(plugin)
  }

  #handoff(owner: Owner): Handoff {
    this.hasHelpers = true
    const plugins = watchedPlugins().map(({ name, dir }) => ({ name, dir }))
    return {
      setup: { ...this.#setup, plugins },
      plugin: owner.name,
      endpoints: this.policy.knowledge().launchEndpoints,
    }
  }

  childVariables(owner: Owner, env: Record<string, string | undefined>): Record<string, string> {
    const vault = this.vault()
    const variables: Record<string, Secret> = {}
    for (const [name, value] of Object.entries(env)) {
      const secret = value && vault.secretOf(value)
      if (secret) variables[name] = secret
    }
    // `--require` is understood by every Node that the child may be, and `--import` is not.
    return {
      NODE_OPTIONS: withPreload(env.NODE_OPTIONS, '--require', this.#preload),
      [HANDOFF_VARIABLE]: JSON.stringify({ ...this.#handoff(owner), variables }),
    }
  }

  workerHandoff(owner: Owner): Handoff {
    const reads = [...this.policy.subjects.of(owner).reads.values()].map(read => ({ ...read, time: read.time - now() }))
    return { ...this.#handoff(owner), secrets: this.vault(true).entries(), reads }
  }

  flush(): void {
    this.recorder.flush(true)
  }
}
