/** Whether the name of a field makes its value a secret. Stricter than for a variable: data is full of keys and tokens. */
import { LRUCache } from 'lru-cache'
import { isSecret, isSecretName, normalName } from '../../evidence/secrets/catalogue.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { holdsPlaceholder, isHiddenAlready } from './placeholders.ts'

/** What a name says of its value: nothing; that it is a secret if it looks random; unless it is a word; or always. */
type Claim = 'none' | 'key' | 'token' | 'credential' | 'password'

const claims = new LRUCache<string, Claim>({ max: 2000 })
const MAX_NAME = 128
const WORDS = /^(?:[A-Za-z][a-z]{0,14}\W{0,2}(?: |$))+$/
const TYPE_OR_FILLER =
  /^(?:str(?:ing)?|number|bool(?:ean)?|any|undefined|null|true|false|required|optional|redacted|the|an?|your|[*.…{[(]+|x{3,}|<[\w -]+>|\$\{\w+\})\W?$/i
export const RANDOM = /^(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w+/=-]{16,}$/
export const SCHEME = /^(?:Bearer|Basic|Token|Bot) +/i

function claimOf(name: string): Claim {
  const normal = normalName(name)
  if (!isSecretName(name) || /(?:PROGRESS|PAGE|PAGINATION|NEXT|CONTINUATION|SYNC)_?TOKEN$/.test(normal)) return 'none'
  if (/PASS(?:WORD|WD|PHRASE)$/.test(normal)) return 'password'
  if (/^_?(?:TOKEN|AUTH|PASS|PAT|COOKIE)$/.test(normal)) return 'token'
  // `AUTH_SCHEME` only speaks of a secret, and `ISSUE_KEY` is another kind of key.
  const isWeak = /(?:^|_)KEY\d*$/.test(normal)
    ? !/API|ACCESS|SECRET|PRIVATE|APP|AUTH|SIGN|CRYPT|MASTER|LICEN|SESSION|TOKEN|PASS/.test(normal)
    : !isSecretName(normal.slice(normal.lastIndexOf('_') + 1)) && !/PASSW|SECRET|API_?KEY|_PWD$/.test(normal)
  return isWeak ? 'key' : 'credential'
}

export function claimBy(name: string): Claim {
  return name.length > MAX_NAME ? 'none' : getOrCreate<string, Claim>(claims, name, () => claimOf(name))
}

/** `{ key: 'PROJ-7' }` and `{ token: 'comma' }` hold no secret; `{ password: '1234' }` does. */
export function isSecretUnder(name: string, value: string): boolean {
  const claim = claimBy(name)
  if (claim === 'none' || isHiddenAlready(value) || holdsPlaceholder(value)) return false
  if (claim === 'password') return !TYPE_OR_FILLER.test(value)
  if (claim === 'key') return RANDOM.test(value)
  const isProse = value.length < 200 && (TYPE_OR_FILLER.test(value) || (claim === 'token' && WORDS.test(value)))
  return !isProse && (isSecret(name, value.slice(0, 4096)) || /^\d{8,}$/.test(value))
}
