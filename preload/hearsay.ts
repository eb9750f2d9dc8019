/** Knows which secrets a plugin may have met in a conversation. Asked only when a call would otherwise be a finding. */
import type { Secret, Vault } from '../evidence/secrets/vault.ts'
import { getOrCreate } from '../evidence/values.ts'
import { conversations } from '../probe/host/conversations.ts'
import { seams } from '../probe/host/fibers.ts'
import type { Owner } from '../probe/owners.ts'

interface Search {
  found: boolean
  /** DSH's events never change, so a plugin that retries a leak costs one reading of each. */
  searched: WeakSet<object>
}

export class Hearsay {
  readonly #vault: () => Vault
  readonly #searches = new WeakMap<Owner, WeakMap<Secret, Search>>()

  constructor(vault: () => Vault) {
    this.#vault = vault
  }

  holds(plugin: Owner, secret: Secret): boolean {
    const searches = getOrCreate(this.#searches, plugin, () => new WeakMap<Secret, Search>())
    const search = getOrCreate(searches, secret, () => ({ found: false, searched: new WeakSet() }))
    if (search.found) return true
    const vault = this.#vault()
    for (const event of conversations(seams.root, plugin)) {
      if (search.searched.has(event)) continue
      search.searched.add(event)
      if (vault.scan(JSON.stringify(event)).some(sighting => sighting.secret === secret)) return (search.found = true)
    }
    return false
  }
}
