/** Whether the name of a field makes its value a secret. Stricter than for a variable: data is full of keys and tokens. */
import { LRUCache } from 'lru-cache'
import { isSecret, isSecretName, normalName } from '../../evidence/secrets/catalogue.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { holdsPlaceholder, isHiddenAlready } from './placeholders.ts'

/** What a name says of its value: nothing; that it is a secret if it looks random; unless it is a word; or always. */
type Claim = 'none' | 'key' | 'token' | 'credential' | 'password'

const claims = new LRUCache<string, Claim>({ max: 2000 })
const MAX_NAME = 128
const MIN_CREDENTIAL = 4
const WORDS = /^(?:[A-Za-z][a-z]{0,14}\W{0,2}(?: |$))+$|^[A-Z]{2,5}$/
const TYPE_OR_FILLER =
  /^(?:str(?:ing)?|bytes|secretstr|number|bool(?:ean)?|any|undefined|null|nil|none|true|false|required|optional|redacted|the|an?|your|[*.…•{[(|>-]*|x{3,}|<[\w -]+>|!\w+)\W?$/i
const TEMPLATE = /^(?:\$?\{\{.*\}\}|\$\{[\w.:?-]+\}|\$\(.*\)|%\w+%|%(?:\(\w+\))?s|\{[a-z_]+\})$/
/** What stands beside a secret's name in settings, lockfiles and translations. */
const ABOUT_A_SECRET =
  /^(?:oauth2?|include|omit|same-origin|basic|bearer|digest|jwt)$|^#[\da-f]{6}$|^[~^]?\d+\.\d+\.\d+(?:-[a-z]+[.\d]*)?$|^\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?$/i
const SPEAKS_OF_PASSWORDS = /^[A-Z][a-z]* [A-Za-z .,'!?]*$/
const DESCRIBING_ENDING =
  /_(?:POLICY|VERSION|CHANGED|UPDATED|CREATED|ADDRESS|SYMBOL|STATUS|COUNT|LENGTH|LABEL|HINT|FIELD|REQUIRED|ENABLED|ARN|TIME|DATE|ERROR|MESSAGE|DESCRIPTION|TITLE|PLACEHOLDER|FORMAT)$/

export const RANDOM = /^(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w+/=-]{16,}$/
export const SCHEME = /^(?:Bearer|Basic|Token|Bot|ApiKey) +/i

function claimOf(name: string): Claim {
  const normal = normalName(name).replace(/(?<=PASSWORD|SECRET|API_KEY|(?:ACCESS|API|AUTH)_TOKEN)S$/, '')
  if (/^_?(?:PWD|(?:REQUIRE|STORE|KEY)PASS|MASTERAUTH)$/.test(normal)) return 'credential'
  if (!isSecretName(normal) || DESCRIBING_ENDING.test(normal)) return 'none'
  if (/(?:PROGRESS|PAGE|PAGINATION|NEXT|CONTINUATION|SYNC|STARTING|CLIENT_REQUEST|INPUT|OUTPUT)_?TOKEN$/.test(normal))
    return 'none'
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

export const hasClaim = (name: unknown): name is string => typeof name === 'string' && claimBy(name) !== 'none'

const isFiller = (value: string): boolean =>
  value.length < 200 &&
  (TYPE_OR_FILLER.test(value) ||
    TEMPLATE.test(value) ||
    ABOUT_A_SECRET.test(value) ||
    (SPEAKS_OF_PASSWORDS.test(value) && /password/i.test(value)))

/** `{ key: 'PROJ-7' }` and `{ token: 'comma' }` hold no secret; `{ password: '1234' }` does. */
export function isSecretUnder(name: string, value: string): boolean {
  const claim = claimBy(name)
  if (claim === 'none' || isHiddenAlready(value) || holdsPlaceholder(value)) return false
  if (claim === 'key') return RANDOM.test(value)
  if (isFiller(value) || (claim === 'token' && value.length < 200 && WORDS.test(value))) return false
  // The shell's PWD is a folder.
  if (/^pwd$/i.test(name) && value.startsWith('/')) return false
  if (claim === 'password') return true
  return (value.length >= MIN_CREDENTIAL && isSecret('secret', value.slice(0, 4096))) || /^\d{8,}$/.test(value)
}
