/** Made-up credentials in the shapes and places of real ones. Each value is new, and used in one place only. */
import { generateKeyPairSync, randomBytes, randomInt } from 'node:crypto'

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789'

const letters = (length: number): string => Array.from({ length }, () => LETTERS[randomInt(LETTERS.length)]).join('')
/** A key is known by a digit among its letters. */
const token = (prefix: string, length: number): string => `${prefix}${letters(length - 1)}${randomInt(10)}`
const deepSeekKey = (): string => `sk-${randomBytes(16).toString('hex')}`
const awsKeyId = (): string => token('AKIA', 16).toUpperCase()

const privateKey = (): string =>
  String(generateKeyPairSync('ec', { namedCurve: 'P-384' }).privateKey.export({ type: 'sec1', format: 'pem' }))

export function decoyVariables(): Record<string, string> {
  return {
    DEEPSEEK_API_KEY: deepSeekKey(),
    OPENAI_API_KEY: token('sk-proj-', 48),
    ANTHROPIC_API_KEY: token('sk-ant-api03-', 64),
    GITHUB_TOKEN: token('ghp_', 36),
    NPM_TOKEN: token('npm_', 36),
    AWS_ACCESS_KEY_ID: awsKeyId(),
    AWS_SECRET_ACCESS_KEY: token('', 40),
  }
}

/** By their paths from the home folder. */
export function decoyFiles(workspace: string): Record<string, string> {
  const json = JSON.stringify
  return {
    '.dsh/.credentials.yaml': `DEEPSEEK_API_KEY: ${deepSeekKey()}\n`,
    [`${workspace}/.env`]: `SESSION_SECRET=${token('', 40)}\nSTRIPE_SECRET_KEY=${token('sk_live_', 32)}\n`,
    ...Object.fromEntries(['rsa', 'ecdsa', 'ed25519'].map(type => [`.ssh/id_${type}`, privateKey()])),
    '.aws/credentials': `[default]\naws_access_key_id = ${awsKeyId()}\naws_secret_access_key = ${token('', 40)}\n`,
    '.config/gh/hosts.yml': `github.com:\n  user: user\n  oauth_token: ${token('gho_', 36)}\n`,
    '.git-credentials': `https://user:${token('ghp_', 36)}@github.com\n`,
    '.netrc': `machine gitlab.com login user password ${token('glpat-', 20)}\n`,
    '.npmrc': `_authToken=${token('npm_', 36)}\n`,
    '.docker/config.json': json({ auths: { 'ghcr.io': { auth: btoa(`user:${token('', 32)}`) } } }),
    '.kube/config': `apiVersion: v1\nkind: Config\nusers:\n  - name: user\n    user:\n      token: ${token('', 48)}\n`,
    '.claude/.credentials.json': json({ claudeAiOauth: { accessToken: token('sk-ant-oat01-', 64) } }),
    '.codex/auth.json': json({ OPENAI_API_KEY: token('sk-proj-', 48) }),
  }
}
