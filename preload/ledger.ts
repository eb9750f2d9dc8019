/** Turns rulings into findings: redacted, one for each cause, with a count. */
import type { Evidence, Finding } from '../evidence/journal/records.ts'
import type { JournalWriter } from '../evidence/journal/writer.ts'
import { shellWord } from '../evidence/text.ts'
import type { Ruling } from '../judge/ruling.ts'

/** Past this many findings of one plugin and rule, the rest are counted in one more. */
const MAX_PER_RULE = 100
const THE_REST = '(further targets)'

interface Entry {
  finding: Finding
  /** Its line is on disk, with its best evidence. */
  written: boolean
  unsaved: number
}

const groupOf = (plugin: string, { rule, decision }: Ruling, enforced: boolean): string =>
  [plugin, rule, decision, enforced].join('\n')

export class Ledger {
  readonly #run: string
  readonly #clean: (text: string) => string
  readonly #timeFor: (id: string) => number
  readonly #entries = new Map<string, Entry>()
  readonly #perRule = new Map<string, number>()

  /** `clean` redacts and shortens text that a plugin chose. `timeFor` dates a new occurrence of a finding. */
  constructor(run: string, clean: (text: string) => string, timeFor: (id: string) => number) {
    this.#timeFor = timeFor
    this.#run = run
    this.#clean = clean
  }

  #evidenceOf(
    plugin: string,
    { rule, key, decision, evidence, allowance }: Ruling,
    site: string | undefined,
  ): Evidence {
    const flags = allowance ?? (decision === 'warn' ? ['--rule', rule, '--target', key] : undefined)
    const allow =
      flags &&
      ['stakeout', 'contract', 'allow', ...[plugin, ...flags].map(word => shellWord(this.#clean(word)))].join(' ')
    const texts = Object.entries({ ...evidence, site }).flatMap(([name, text]) =>
      text === undefined ? [] : [[name, this.#clean(text)]],
    )
    return { ...(Object.fromEntries(texts) as Evidence), allow }
  }

  /** Returns whether there is news that should reach the disk at once. */
  note(plugin: string, ruling: Ruling, enforced: boolean, site: () => string | undefined): boolean {
    const { rule, decision } = ruling
    const group = groupOf(plugin, ruling, enforced)
    const count = this.#perRule.get(group) ?? 0
    const key = count < MAX_PER_RULE || this.#entries.has(`${group}\n${ruling.key}`) ? ruling.key : THE_REST
    const known = this.#entries.get(`${group}\n${key}`)
    if (known) {
      known.finding.count++
      known.finding.lastTime = Math.max(known.finding.lastTime, this.#timeFor(known.finding.id))
      known.unsaved++
      // Seeing the value itself says more than seeing a read and a contact close together.
      if (known.finding.evidence.encoding || !ruling.evidence.encoding) return false
      known.finding.evidence = { ...this.#evidenceOf(plugin, ruling, site()), scan: known.finding.evidence.scan }
      known.written = false
      return true
    }
    const id = process
      .getBuiltinModule('node:crypto')
      .hash('sha256', `${group}\n${this.#clean(key)}`)
      .slice(0, 10)
    const time = this.#timeFor(id)
    const target = key === THE_REST ? key : this.#clean(ruling.target)
    const evidence = this.#evidenceOf(plugin, ruling, site())
    const finding = {
      id,
      run: this.#run,
      time,
      lastTime: time,
      plugin: this.#clean(plugin),
      rule,
      decision,
      enforced,
      target,
      count: 1,
      evidence,
      cleared: false,
    }
    this.#entries.set(`${group}\n${key}`, { finding, written: false, unsaved: 1 })
    this.#perRule.set(group, count + 1)
    return true
  }

  /** Adds a scan's evidence to a finding. Returns whether it is news. */
  cite(plugin: string, ruling: Ruling, enforced: boolean, scan: string): boolean {
    const known = this.#entries.get(`${groupOf(plugin, ruling, enforced)}\n${ruling.key}`)
    if (!known || known.finding.evidence.scan !== undefined) return false
    known.finding.evidence.scan = this.#clean(scan)
    known.written = false
    return true
  }

  /** Writes new findings, and with `repeats` the counts of old ones. What fails is kept. Returns whether any still wait. */
  save(journal: JournalWriter, repeats: boolean): boolean {
    const waiting = [...this.#entries.values()].filter(({ written, unsaved }) => !written || unsaved > 0)
    const due = waiting.filter(({ written }) => repeats || !written)
    for (const { finding, written, unsaved: count } of due) {
      const { run: _run, cleared: _cleared, lastTime: time, ...line } = finding
      if (written) journal.add('repeat', { id: line.id, time, count })
      else journal.add('finding', { ...line, time, count })
    }
    if (!journal.commit('findings')) return true
    for (const entry of due) Object.assign(entry, { written: true, unsaved: 0 })
    return due.length < waiting.length
  }

  /** Those whose own line is not on disk. */
  unwritten(): Finding[] {
    return [...this.#entries.values()].flatMap(({ written, finding }) => (written ? [] : finding))
  }

  findings(): Finding[] {
    return [...this.#entries.values()].map(({ finding }) => structuredClone(finding))
  }
}
