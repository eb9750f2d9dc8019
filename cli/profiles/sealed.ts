/** Stores each content once, encrypted: a patch layer, a lockfile or a plugin's code may hold a secret. */
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { attempt, writeAtomically } from '../../evidence/disk.ts'
import { UserError } from '../../evidence/words.ts'

const CIPHER = 'aes-256-gcm'
const KEY_LINE = /^stakeout-key-1 ([\da-f]{64})([\da-f]{64})\s*$/
const NONCE_BYTES = 12
const TAG_BYTES = 16

export class SealedObjects {
  readonly #folder: string
  readonly #keyFile: string
  readonly #namingKey: Buffer
  readonly #sealingKey: Buffer

  constructor(folder: string, keyFile: string) {
    this.#folder = folder
    this.#keyFile = keyFile
    // Another profile's first snapshot may make the key at the same moment, so the file decides.
    if (!existsSync(keyFile))
      attempt(() =>
        writeFileSync(keyFile, `stakeout-key-1 ${randomBytes(64).toString('hex')}\n`, {
          flag: 'wx',
          mode: 0o600,
          flush: true,
        }),
      )
    const [, naming, sealing] = KEY_LINE.exec(readFileSync(keyFile, 'utf8')) ?? []
    if (!naming || !sealing)
      throw new UserError(`${keyFile} is damaged. Bring it back, or delete it and give up the snapshots taken so far.`)
    this.#namingKey = Buffer.from(naming, 'hex')
    this.#sealingKey = Buffer.from(sealing, 'hex')
  }

  /** Keyed, since a plain hash would let a short password be guessed. */
  nameOf(content: Buffer): string {
    return createHmac('sha256', this.#namingKey).update(content).digest('hex').slice(0, 32)
  }

  put(content: Buffer): string {
    const name = this.nameOf(content)
    // A damaged object must not pass its damage on to a new snapshot.
    if (attempt(() => this.get(name))) return name
    const nonce = randomBytes(NONCE_BYTES)
    const cipher = createCipheriv(CIPHER, this.#sealingKey, nonce).setAAD(Buffer.from(name))
    const sealed = [nonce, cipher.update(content), cipher.final(), cipher.getAuthTag()]
    writeAtomically(join(this.#folder, name), Buffer.concat(sealed))
    return name
  }

  get(name: string): Buffer {
    const content = attempt(() => {
      const sealed = readFileSync(join(this.#folder, name))
      const decipher = createDecipheriv(CIPHER, this.#sealingKey, sealed.subarray(0, NONCE_BYTES))
      decipher.setAAD(Buffer.from(name)).setAuthTag(sealed.subarray(-TAG_BYTES))
      const opened = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES))
      decipher.final()
      return opened
    })
    if (content) return content
    throw new UserError(`The snapshot is damaged, or ${this.#keyFile} is not the key that it was taken with.`)
  }

  keepOnly(names: ReadonlySet<string>): void {
    for (const name of attempt(() => readdirSync(this.#folder)) ?? [])
      if (!names.has(name)) rmSync(join(this.#folder, name))
  }
}
