/** Answers the page's requests from a DSH home. It needs no host, and inside one it runs on a thread of its own. */
import { createHash } from 'node:crypto'
import type * as z from 'zod/mini'
import { stateDir } from '../../../evidence/home.ts'
import { JournalReader } from '../../../evidence/journal/reader.ts'
import type { Finding, Status } from '../../../evidence/journal/records.ts'
import { library } from '../../../evidence/libraries.ts'
import type { Package } from '../../../evidence/profile.ts'
import { Quarantine } from '../../../evidence/quarantine.ts'
import { troublesOf } from '../../../evidence/render/status.ts'
import { standingsOf } from '../../../evidence/standing.ts'
import { validate } from '../../../evidence/validate.ts'
import { groupBy } from '../../../evidence/values.ts'
import { isGrave, PACKAGE_NAME, UserError } from '../../../evidence/words.ts'
import { allowanceIn } from '../../contracts/allowance.ts'
import { heldVerdicts } from '../../contracts/changes.ts'
import { knownPlugins } from '../../contracts/contract-file.ts'
import type { Answers, Overview, Plan, Reply } from '../answers.ts'
import { refusal } from '../channel.ts'
import { type Action, type Endpoint, type Request, REQUESTS } from '../requests.ts'
import { activityOf } from './activity.ts'
import { cassetteOf, cassettesOf } from './cassettes.ts'
import { changeFor } from './changes.ts'
import { Findings } from './findings.ts'
import { History } from './history.ts'
import { pluginViews } from './plugins.ts'
import { Redactor } from './redactor.ts'
import { reportOf } from './report.ts'

/** What the route knows about a request, and the asker cannot set. */
export interface Circumstances {
  /** From the host that the page is part of. */
  live?: { status: Status; findings: Finding[] }
  /** The operator has shown that this page is theirs. */
  proven?: boolean
}

type Handlers = {
  [E in Endpoint]: (request: Request<E>, circumstances: Circumstances) => Answers[E] | Promise<Answers[E]>
}

/** The index of a full journal is large, and the badge does not need it. */
const KEEP_HISTORY_MS = 5 * 60_000
const MOST_BADGE_IDS = 200

export class Desk {
  readonly #home: string
  readonly #state: string
  readonly #findings: Findings
  readonly #redactor: Redactor
  readonly #forget = setTimeout(() => (this.#kept = undefined), KEEP_HISTORY_MS).unref()
  #kept: History | undefined

  constructor(home: string) {
    this.#home = home
    this.#state = stateDir(home)
    this.#findings = new Findings(this.#state)
    this.#redactor = new Redactor(home)
  }

  /** Never rejects. */
  async answer(endpoint: string, payload: unknown, circumstances: Circumstances = {}): Promise<Reply> {
    try {
      if (!Object.hasOwn(REQUESTS, endpoint)) throw new UserError('no such request')
      const request = validate(REQUESTS[endpoint as Endpoint] as z.ZodMiniType, payload, endpoint)
      const value = await this.#handlers[endpoint as Endpoint](request as never, circumstances)
      // These are redacted field by field as they are made. Another such pass over their text would break its syntax.
      const isFormatted = endpoint === 'report' || endpoint === 'cassette'
      return { ok: true, value: isFormatted ? this.#redactor.mask(value) : this.#redactor.clean(value) }
    } catch (error) {
      return this.#redactor.clean(refusal(error))
    }
  }

  readonly #handlers: Handlers = {
    badge: (_request, { live }) => {
      const { open, latest } = this.#findings.current(live?.findings)
      const verdicts = heldVerdicts(this.#state, live?.status.plugins ?? [])
      const ids = verdicts.concat(latest)
      const grave = verdicts.length > 0 || open.some(({ decision }) => isGrave(decision))
      return { open: ids.length, grave, latest: ids.slice(0, MOST_BADGE_IDS) }
    },
    overview: (_request, circumstances) => this.#overview(circumstances),
    activity: request => activityOf(this.#history().events, this.#findings.current().all, request),
    findings: ({ plugin, reviewed, offset, limit }, { live }) => {
      const { all } = this.#findings.current(live?.findings)
      const chosen = all.filter(each => each.cleared === reviewed && (plugin ?? each.plugin) === each.plugin)
      const findings = chosen.slice(offset, offset + limit).map(each => ({ ...each, acceptable: !!allowanceIn(each) }))
      return { total: chosen.length, findings }
    },
    events: request => this.#history().events.slice(request) as Answers['events'],
    decisions: request => this.#history().decisions.slice(request) as Answers['decisions'],
    cassettes: () => cassettesOf(this.#history().cassettes),
    cassette: request => cassetteOf(this.#history().cassettes, request),
    report: request => reportOf(this.#state, request),
    plan: (action, circumstances) => this.#plan(action, circumstances).plan,
    act: ({ action, digest }, circumstances) => {
      const { plan, apply } = this.#plan(action, circumstances)
      if (plan.needsProof && !circumstances.proven)
        throw new UserError('this could loosen protection, and nothing proves that you are the one who asks')
      if (plan.digest !== digest) throw new UserError('things have changed since this was shown. Look at it again.')
      apply()
      return { did: plan.commands }
    },
  }

  #history(): History {
    this.#forget.refresh()
    this.#kept ??= new History(this.#state)
    this.#kept.catchUp()
    return this.#kept
  }

  /** By name, a plugin's copy in each profile that holds it. This host's comes first, and stands for it. */
  #copies({ live }: Circumstances): Map<string, Package[]> {
    const all = [...(live?.status.plugins ?? []), ...knownPlugins(this.#home)]
    const distinct = new Map(all.map(copy => [`${copy.name}\0${copy.dir}`, copy]))
    const copies = groupBy(distinct.values(), ({ name }) => name)
    copies.delete(PACKAGE_NAME)
    return copies
  }

  #plan(action: Action, circumstances: Circumstances): { plan: Plan; apply: () => void } {
    const { open } = this.#findings.current(circumstances.live?.findings)
    const facts = { home: this.#home, copies: this.#copies(circumstances), open }
    const { needsProof, commands, contract, ids, apply } = changeFor(action, facts)
    const shown = { commands, contract: contract && library('yaml').stringify(this.#redactor.clean(contract)) }
    const digest = createHash('sha256')
      .update(JSON.stringify([shown, ids]))
      .digest('hex')
      .slice(0, 16)
    return { plan: { ...shown, needsProof, digest }, apply }
  }

  #overview(circumstances: Circumstances): Overview {
    const { live } = circumstances
    const history = this.#history()
    const { all, open } = this.#findings.current(live?.findings)
    const last = live ? undefined : [...new JournalReader(this.#state).lines('runs')].at(-1)
    const status = live?.status ?? last
    const summaries = history.summaries(open)
    const known = [...this.#copies(circumstances).values()].flatMap(copies => copies.slice(0, 1))
    const shown = new Set([
      ...(live?.status.plugins ?? known).map(({ name }) => name),
      ...summaries.map(({ plugin }) => plugin),
      ...new Quarantine(this.#state).plugins(),
    ])
    const packages = known.filter(({ name }) => shown.has(name))
    const readers = [history.events.reader, history.decisions.reader, this.#findings.reader]
    return {
      status: status && {
        mode: status.mode,
        coverage: status.coverage,
        profile: status.profile,
        troubles: troublesOf(status),
        time: last?.time,
      },
      open: open.length,
      blocked: open.filter(({ enforced }) => enforced).length,
      plugins: pluginViews(this.#state, standingsOf(this.#state, packages, summaries), known),
      ...history.flows.top(all),
      progress: history.events.progress,
      skipped: readers.reduce((sum, { damaged, newer }) => sum + damaged + newer, 0),
      failure: readers.find(({ failure }) => failure)?.failure,
    }
  }
}
