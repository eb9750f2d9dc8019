/** Takes snapshots of one profile and puts them back, and makes each change to it all or nothing. */
import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { readText, realPathOf, writeAtomically } from '../../evidence/disk.ts'
import { PATCH_FILE, profileDir } from '../../evidence/layout.ts'
import { installedIn, parseManifest, readManifest } from '../../evidence/profile.ts'
import { redact } from '../../evidence/secrets/redact.ts'
import { clip } from '../../evidence/text.ts'
import { UserError } from '../../evidence/words.ts'
import { textAt } from '../../static/package/manifest.ts'
import { INTERRUPTS } from '../launch.ts'
import { withLock } from './lock.ts'
import { partsOf, readPart, replaceParts } from './parts.ts'
import { snapshotKeyFile, snapshotsDir, unfinishedMark } from './places.ts'
import { Records, type Snapshot } from './records.ts'
import { SealedObjects } from './sealed.ts'
import { linkedFolders } from './sources.ts'

const MAX_AUTOMATIC = 20
const MAX_NOTE = 200

type Parts = Snapshot['parts']

interface Change {
  /** The number of the snapshot from before it. */
  before: number
  /** Only a restore writes the patch layer. During any other change, an edit to it is the user's. */
  writesPatch: boolean
}

export class History {
  readonly home: string
  readonly profile: string
  readonly dir: string
  readonly records: Records
  readonly objects: SealedObjects
  readonly #mark: string

  private constructor(home: string, profile: string) {
    this.home = home
    this.profile = profile
    this.dir = realPathOf(profileDir(home, profile))
    this.records = new Records(snapshotsDir(home, profile))
    this.objects = new SealedObjects(join(snapshotsDir(home, profile), 'objects'), snapshotKeyFile(home))
    this.#mark = unfinishedMark(home, profile)
  }

  /** Locks the profile, and first undoes a change that was cut short. */
  static open<T>(home: string, profile: string, work: (history: History) => T | Promise<T>): Promise<T> {
    return withLock(snapshotsDir(home, profile), async () => {
      const history = new History(home, profile)
      history.#undoUnfinished()
      try {
        return await work(history)
      } finally {
        history.#prune()
      }
    })
  }

  /** For a command that looks at the profile before it opens it. */
  static async settle(home: string, profile: string): Promise<void> {
    if (existsSync(unfinishedMark(home, profile))) await History.open(home, profile, () => {})
  }

  #undoUnfinished(): void {
    if (!existsSync(this.#mark)) return
    const found = this.take('before undoing a change that was cut short', { automatic: true, partial: true })
    try {
      const { before, writesPatch } = parseManifest(readText(this.#mark)) ?? {}
      this.#undo({ before: Number(before), writesPatch: writesPatch !== false }, found.parts)
      console.error(
        `stakeout: a change to profile ${this.profile} was cut short, and is undone. Snapshot ${found.id} holds what it left.`,
      )
    } catch (error) {
      // Any other snapshot can still be restored.
      if (!(error instanceof UserError)) throw error
      console.error(
        `stakeout: a change to profile ${this.profile} was cut short, and cannot be undone. ${error.message}`,
      )
    }
    rmSync(this.#mark)
  }

  #undo({ before, writesPatch }: Change, present = this.#parts(content => this.objects.nameOf(content))): void {
    const { parts } = this.records.read(before)
    const patch = !writesPatch && PATCH_FILE in parts && present[PATCH_FILE]
    this.putBack(patch ? { ...parts, [PATCH_FILE]: patch } : parts, present)
  }

  #prune(): void {
    const { snapshots, problems } = this.records.list()
    const old = snapshots.filter(({ automatic }) => automatic).slice(0, -MAX_AUTOMATIC)
    for (const snapshot of old) this.records.remove(snapshot)
    // A record that we cannot read may need any object.
    if (problems.length > 0) return
    const kept = snapshots.filter(snapshot => !old.includes(snapshot))
    this.objects.keepOnly(new Set(kept.flatMap(({ parts, linked }) => [parts, linked].flatMap(Object.values))))
  }

  #parts(name: (content: Buffer) => string): Parts {
    return Object.fromEntries(partsOf(this.dir).map(part => [part, name(readPart(this.dir, part))]))
  }

  take(note: string, kind: Pick<Snapshot, 'automatic' | 'partial'>): Snapshot {
    const clean = (text: string): string => clip(redact(text), MAX_NOTE)
    return this.records.add({
      ...kind,
      note: clean(note),
      plugins: installedIn(this.dir).map(({ name, dir }) => ({
        name: clean(name),
        version: clean(textAt(readManifest(dir), 'version') ?? ''),
      })),
      parts: this.#parts(content => this.objects.put(content)),
      linked: Object.fromEntries(linkedFolders(this.dir).map(({ name, tarball }) => [name, this.objects.put(tarball)])),
    })
  }

  /** Needs no pnpm, network or source, and writes only the parts that differ. */
  putBack(parts: Parts, present: Parts = this.#parts(content => this.objects.nameOf(content))): void {
    const changed = Object.entries(parts).filter(([part, object]) => present[part] !== object)
    replaceParts(
      this.dir,
      new Map(changed.map(([part, object]) => [part, () => this.objects.get(object)])),
      Object.keys(present).filter(part => !Object.hasOwn(parts, part)),
    )
  }

  /** Snapshots the profile and runs `work`. If that fails the profile is put back, and if it is killed the next `open` does so. */
  async change(
    note: string,
    work: (before: Snapshot) => void | Promise<void>,
    { writesPatch = false } = {},
  ): Promise<Snapshot> {
    const before = this.take(note, { automatic: true })
    const change: Change = { before: before.id, writesPatch }
    writeAtomically(this.#mark, `${JSON.stringify({ v: 1, ...change })}\n`)
    // Ctrl-C stops pnpm, and we stay to clear up after it.
    let isInterrupted = false
    const stay = (): void => void (isInterrupted = true)
    for (const signal of INTERRUPTS) process.on(signal, stay)
    try {
      await work(before)
      // A signal that came during synchronous work is heard when the loop has polled, which the first turn may be past.
      await nextTurn().then(() => nextTurn())
      if (isInterrupted) throw new UserError('It was interrupted.')
    } catch (error) {
      this.#undo(change)
      rmSync(this.#mark)
      // It equals the profile, and a row of failures would push the useful snapshots out.
      this.records.remove(before)
      if (error instanceof Error) error.message = `${error.message} Profile ${this.profile} is as it was.`
      throw error
    } finally {
      for (const signal of INTERRUPTS) process.off(signal, stay)
    }
    rmSync(this.#mark)
    return before
  }
}
