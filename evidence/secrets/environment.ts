import { harvestVariables } from './harvest.ts'
import { redact } from './redact.ts'
import { Vault } from './vault.ts'

let vault: Vault | undefined

/** Redacts where no probe is at hand: by shape, and the secrets in this process's environment. */
export function redactWithEnvironment(text: string): string {
  if (!vault) {
    vault = new Vault()
    for (const found of harvestVariables(process.env).secrets) vault.learn(found, 'the environment', true)
  }
  return redact(text, vault)
}
