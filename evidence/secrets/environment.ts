import { harvestVariables } from './harvest.ts'
import { redact } from './redact.ts'
import { Vault } from './vault.ts'

/** A new vault that knows the secrets in this process's environment. */
export function environmentVault(): Vault {
  const vault = new Vault()
  for (const found of harvestVariables(process.env).secrets) vault.learn(found, 'the environment', true)
  return vault
}

let shared: Vault | undefined

/** Redacts where no probe is at hand. */
export const redactWithEnvironment = (text: string): string => redact(text, (shared ??= environmentVault()))
