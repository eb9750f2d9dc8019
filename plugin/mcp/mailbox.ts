import { attempt, disk, makePrivateDir, withFile } from '../../evidence/disk.ts'
import type { Insider } from '../../evidence/insider.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { callDigest, mailboxOf, parseReceipt, receiptsDir, type Reference } from '../../replay/receipts.ts'
import type { ToolExecution } from '../host.ts'

const MAX_READ = 4 * 1024 * 1024

/** Where the recorders and replays that DSH has started leave their receipts. It exists only while an MCP call runs. */
export class Mailbox {
  readonly #dir: string
  readonly #path: string
  /** Equal calls are sent, and so are served, in the order in which they began. */
  readonly #running = new Map<string, { reference?: Reference }[]>()
  readonly #quietly: (work: () => void) => void
  #read = 0

  constructor(state: string, insider: Insider) {
    this.#quietly = work => attempt(() => insider.aside(work))
    this.#dir = receiptsDir(state)
    this.#path = mailboxOf(this.#dir, process.pid)
  }

  /** Makes the call. A state folder that cannot be written costs the reference, and never the call. */
  async during<T>(
    { name, arguments: args }: ToolExecution,
    call: () => Promise<T>,
  ): Promise<{ result: T; reference?: Reference }> {
    const digest = attempt(() => callDigest(name, args)) ?? ''
    const slot: { reference?: Reference } = {}
    if (this.#running.size === 0) this.#quietly(() => this.#open())
    getOrCreate(this.#running, digest, () => []).push(slot)
    try {
      const result = await call()
      this.#quietly(() => this.#collect())
      return { result, reference: slot.reference }
    } finally {
      const others = this.#running.get(digest)?.filter(each => each !== slot) ?? []
      if (others.length > 0) this.#running.set(digest, others)
      else this.#running.delete(digest)
      if (this.#running.size === 0) this.#quietly(() => disk.unlinkSync(this.#path))
    }
  }

  #open(): void {
    this.#read = 0
    makePrivateDir(this.#dir)
    withFile(this.#path, 'w', () => {})
  }

  #collect(): void {
    const bytes = Buffer.allocUnsafe(Math.min(MAX_READ, disk.statSync(this.#path).size - this.#read))
    const length = withFile(this.#path, 'r', fd => disk.readSync(fd, bytes, 0, bytes.length, this.#read))
    const whole = bytes.subarray(0, length).lastIndexOf('\n') + 1
    this.#read += whole
    for (const line of bytes.toString('utf8', 0, whole).split('\n')) {
      const [digest = '', reference] = parseReceipt(line) ?? []
      const slot = this.#running.get(digest)?.find(each => !each.reference)
      if (slot) slot.reference = reference
    }
  }
}
