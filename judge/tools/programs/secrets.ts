/** The commands that print a secret. */
import { isSecretName } from '../../../evidence/secrets/catalogue.ts'
import { type Command, has, valuesOf } from '../command.ts'

/** With the name that points to the secret's issuer. */
const PRINTS_SECRET: readonly [RegExp, string][] = [
  [/^gh auth token/, 'GITHUB_TOKEN'],
  [/^gcloud auth (?:application-default )?print-/, 'GCLOUD_TOKEN'],
  [/^az account get-access-token/, 'AZURE_TOKEN'],
  [
    /^aws (?:configure (?:export-credentials|get \S*(?:secret|token))|ecr get-login-password|iam create-access-key|sts (?:assume-role|get-session-token))/,
    'AWS_SECRET',
  ],
  [
    /^(?:aws secretsmanager (?:batch-)?get-secret-value|gcloud secrets versions access|vault (?:kv get|read)|op (?:read|item get)|(?:go)?pass show|secret-tool lookup|git credential(?: fill|-\S+ get)|heroku (?:auth:token|config(?::get| ?$)))/,
    'SECRET',
  ],
  [
    /^(?:(?:bw|rbw|lpass|keyring|keepassxc-cli) (?:get|show|export|list items)|ansible-vault view|rails credentials:show|get-(?:secret|storedcredential|azkeyvaultsecret|secsecretvalue) |npm token create|netsh wlan .*key=clear|az .*\b(?:keys list|list-keys|credential show)|docker-credential-\S+ get)/,
    'SECRET',
  ],
  [
    /^(?:keyctl (?:read|pipe|print)|(?:go)?pass (?:otp|\S+\/)|infisical (?:export|secrets ?$)|doppler secrets ?$|gcloud config config-helper|chamber (?:read|export|env)|npm config get \S*_(?:auth|password)|oc create token|kubectl view-secret|az ad \S+ credential reset|kubectl create token|kubeadm token create|vault (?:print token|token create)|railway variables ?$|vaultcmd \/listcreds|aws (?:sts get-federation-token|kms decrypt))/i,
    'SECRET',
  ],
  // Any other manager of secrets.
  [
    /^\S+ (?:\S+ )?(?:secrets?|credentials?)[ :](?:get|show|download|export|reveal|access|read|view)\b|^\S+ auth token\b/,
    'SECRET',
  ],
]

function reveals(command: Command): boolean {
  const { program, operands } = command
  if (program === 'sops')
    return (has(command, '-d', '--decrypt') || operands[0] === 'decrypt') && !has(command, '-i', '--output')
  if (/^(?:terraform|tofu|pulumi)$/.test(program) && operands.includes('output'))
    return isSecretName(operands.at(-1) ?? '')
  if (program === 'oc' && command.line === 'whoami' && has(command, '-t')) return true
  return (
    program !== 'open' &&
    has(command, '--with-decryption', '--show-secrets', '--show-token', '--show-password', '--reveal')
  )
}

function showsClusterSecret(command: Command): boolean {
  if (!/^(?:kubectl|oc)$/.test(command.program)) return false
  const format = valuesOf(command, '-o', '--output').join()
  if (command.line === 'config view') return has(command, '--raw')
  return /^get secrets?\b/.test(command.line) && /^(?:yaml|json)$|\bdata\b|template$/.test(format)
}

/** The name of the secret that a command prints, if it prints one. */
export function secretPrintedBy(command: Command): string | undefined {
  const spoken = `${command.program} ${command.line}`
  const named = PRINTS_SECRET.find(([pattern]) => pattern.test(spoken))?.[1]
  return named ?? (reveals(command) || showsClusterSecret(command) ? 'SECRET' : undefined)
}
