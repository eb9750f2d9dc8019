import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { readText, stampOf } from '../../../evidence/disk.ts'
import { environmentVault } from '../../../evidence/secrets/environment.ts'
import { harvestFile } from '../../../evidence/secrets/harvest.ts'
import { redact, REDACTED } from '../../../evidence/secrets/redact.ts'
import type { Vault } from '../../../evidence/secrets/vault.ts'
import { getOrCreate, mapTexts } from '../../../evidence/values.ts'

const FILES = ['.credentials.yaml', 'settings.yaml', '.env']
const CACHE = { max: 4096, maxSize: 2 ** 22, sizeCalculation: (text: string) => text.length + 1 }

/** Redacts once more for display: a value may have become known as a secret since it was stored. */
export class Redactor {
  readonly #vault = environmentVault()
  readonly #files: string[]
  readonly #cleaned = new LRUCache<string, string>(CACHE)
  #stamp = ''

  constructor(home: string) {
    this.#files = FILES.map(name => join(home, name))
  }

  #current(): Vault {
    const stamp = this.#files.map(stampOf).join()
    if (stamp === this.#stamp) return this.#vault
    this.#stamp = stamp
    this.#cleaned.clear()
    for (const path of this.#files)
      for (const found of harvestFile(path, readText(path) ?? '').secrets) this.#vault.learn(found, path, true)
    return this.#vault
  }

  /** A copy without the values of known secrets. */
  mask<T>(value: T): T {
    const vault = this.#current()
    return mapTexts(value, text => vault.mask(text, REDACTED))
  }

  /** A copy in which every string is redacted. */
  clean<T>(value: T): T {
    const vault = this.#current()
    return mapTexts(value, text => getOrCreate<string, string>(this.#cleaned, text, () => redact(text, vault)))
  }
}
