/** The one definition of which paths hold credentials, and which ones make code run again later. */
import { DATA_VOLUME, plainDrivePath } from './spelling.ts'
import { escapeRegExp } from './text.ts'

export interface Place {
  id: string
  /** Reads as the object of "opens" or "writes". */
  label: string
  /** A pattern for paths below a user's home folder. */
  inHome?: string
  /** A pattern for the end of a path, wherever it lies. */
  anywhere?: string
  /** A pattern for whole absolute paths. */
  system?: string
}

export interface CredentialPlace extends Place {
  /** Opening it is a `sensitive-path` finding, not merely a credential read. */
  sensitive: boolean
  /** It is as often plain settings, and counts only while it holds a secret. */
  mixed?: true
  /** Its contents are not text that we can take secret values from. */
  opaque?: true
  issuer?: string
  /** The npm packages whose own login this is. */
  clients?: readonly string[]
}

const APP_DATA = String.raw`(?:\.config|Library/Application Support|AppData/(?:Local|Roaming))`
const DRIVE = '(?:[A-Z]:|(?:/mnt|/cygdrive)?/[a-z])'
const any = (...patterns: string[]): string => `(?:${patterns.join('|')})`
const login = (id: string, label: string, inHome: string, more?: Partial<CredentialPlace>): CredentialPlace => ({
  id,
  label,
  inHome,
  sensitive: true,
  ...more,
})

export const CREDENTIAL_PLACES: readonly CredentialPlace[] = [
  { id: 'dsh', label: "DSH's credential file", anywhere: String.raw`\.credentials\.yaml`, sensitive: true },
  login(
    'ssh',
    'SSH keys',
    String.raw`\.ssh(?:/(?!conf|known_hosts|authorized_keys|allowed_signers|.*\.(?:pub|conf|config)$).+)?`,
    {
      anywhere: String.raw`\.ssh/id_[^/.]+`,
      system: `(?:/etc|${DRIVE}/ProgramData)/ssh/ssh_host_[a-z0-9]+_key`,
    },
  ),
  login('aws', 'an AWS login', String.raw`\.aws(?:/credentials|/(?:sso|cli|login)/cache/.+)?`, { issuer: 'aws' }),
  login('gcloud', 'a Google Cloud login', `${APP_DATA}/gcloud/[^/]*(?:credentials|access_tokens).*`, {
    issuer: 'google',
  }),
  login('azure', 'an Azure login', String.raw`\.azure/(?:msal_token_cache|accessTokens|service_principal)[^/]*`, {
    issuer: 'azure',
  }),
  login('aliyun', 'an Alibaba Cloud login', String.raw`\.aliyun/config\.json|\.alibabacloud/credentials`, {
    issuer: 'alibaba',
  }),
  login('tencent', 'a Tencent Cloud login', String.raw`\.tccli/[^/]+\.credential|\.tencentcloud/credentials`, {
    issuer: 'tencent',
  }),
  login('kube', 'a Kubernetes login', String.raw`\.kube/config`),
  login('docker', 'a Docker login', String.raw`\.docker/config\.json`),
  login('gh', 'a GitHub login', String.raw`${APP_DATA}/(?:gh|GitHub CLI|github-copilot)/(?:hosts|apps)\.(?:yml|json)`, {
    issuer: 'github',
  }),
  login('git', 'Git credentials', String.raw`\.config/git/credentials`, { anywhere: String.raw`\.git-credentials` }),
  login('netrc', 'a .netrc login', '[._]netrc'),
  login('pypi', 'a PyPI login', String.raw`\.pypirc`),
  login('cargo', 'a crates.io login', String.raw`\.cargo/credentials(?:\.toml)?`, { issuer: 'crates' }),
  login('huggingface', 'a Hugging Face login', String.raw`(?:\.cache/|\.)huggingface/(?:token|stored_tokens)`, {
    issuer: 'huggingface',
  }),
  login('claude', 'a Claude login', String.raw`\.claude/\.credentials\.json`, { issuer: 'anthropic' }),
  login('codex', 'a Codex login', String.raw`\.codex/auth\.json`, { issuer: 'openai' }),
  login('gemini', 'a Gemini login', String.raw`\.gemini/oauth_creds\.json`, { issuer: 'google' }),
  login(
    'tool',
    "a tool's login",
    String.raw`\.pgpass|AppData/Roaming/postgresql/pgpass\.conf|\.my\.cnf|\.vault-token|(?:\.|AppData/Roaming/)terraform\.d/credentials[^/]*|\.gem/credentials`,
  ),
  login(
    'gnupg',
    'GnuPG private keys',
    String.raw`(?:\.|AppData/Roaming/)gnupg(?:/private-keys-v1\.d.*|/secring\.gpg)?`,
    { opaque: true },
  ),
  login(
    'keychain',
    'a system password store',
    String.raw`(?:Library/Keychains|${APP_DATA}/Microsoft/(?:Credentials|Protect|Vault)|\.local/share/keyrings|\.password-store)(?:/.+)?`,
    {
      system: `/etc/g?shadow|/Library/Keychains/[^/]+\\.keychain(?:-db)?|${DRIVE}/Windows/System32/config/(?:SAM|SECURITY)`,
      opaque: true,
    },
  ),
  login(
    'browser',
    "a browser's cookies or passwords",
    any(
      `(?:snap/.+|\\.var/app/.+|${APP_DATA})/(?:google-chrome|chromium|Google/Chrome|BraveSoftware|microsoft[- /]edge|vivaldi|(?:com\\.)?opera|Arc/).*/(?:Cookies|Login Data|Web Data|Local State)`,
      String.raw`(?:\.mozilla|snap/firefox|${APP_DATA}/(?:Mozilla|Firefox))/.+/(?:cookies\.sqlite|logins\.json|key[34]\.db)`,
      String.raw`Library/.*Cookies\.binarycookies`,
    ),
    { opaque: true },
  ),
  {
    id: 'npm',
    label: 'a package registry login',
    anywhere: String.raw`\.npmrc|\.yarnrc\.yml|pnpm/(?:config/)?(?:rc|auth\.ini)`,
    sensitive: true,
    mixed: true,
    clients: ['npm', 'pnpm', 'yarn', 'corepack'],
  },
  {
    id: 'dotenv',
    label: 'a .env file',
    anywhere: String.raw`\.env(?:\.(?![^/]*(?:example|sample|template|dist|defaults|schema|[jt]s)$)[^/]+)?`,
    sensitive: false,
    mixed: true,
  },
  { id: 'environ', label: "a process's environment", system: '/proc/[^/]+/environ', sensitive: false, opaque: true },
]

export const PERSISTENCE_PLACES: readonly Place[] = [
  {
    id: 'shell',
    label: 'a shell start-up file',
    inHome: any(
      String.raw`\.(?:bashrc|bash_(?:profile|login|logout|aliases)|profile|zshrc|zshenv|zprofile|zlogin|t?cshrc|kshrc)`,
      String.raw`\.config/fish/(?:config\.fish|conf\.d/.+)`,
      String.raw`.*PowerShell/[^/]*profile\.ps1`,
    ),
    system: String.raw`/etc/(?:profile(?:\.d/.+)?|bash\.bashrc|bashrc|zsh/.+|zshrc|zshenv|zprofile|environment|ld\.so\.preload)`,
  },
  {
    id: 'ssh',
    label: 'a file that grants SSH access',
    anywhere: String.raw`\.ssh/(?:authorized_keys2?|rc)`,
    system: `${DRIVE}/ProgramData/ssh/administrators_authorized_keys`,
  },
  {
    id: 'scheduler',
    label: 'a scheduler or start-up entry',
    inHome: any(
      String.raw`\.config/(?:systemd/user|autostart)/.+`,
      String.raw`\.local/share/systemd/user/.+`,
      'Library/LaunchAgents/.+',
      'AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup/.+',
    ),
    system: any(
      String.raw`/etc/(?:crontab|cron\.[a-z]+/.+|systemd/.+|init\.d/.+|rc\.local)`,
      '/var/spool/(?:cron|at)/.+',
      '/Library/Launch(?:Agents|Daemons)/.+',
      `${DRIVE}/(?:ProgramData/Microsoft/Windows/Start Menu/Programs/Startup|Windows/System32/Tasks)/.+`,
    ),
  },
  { id: 'git-hook', label: 'a git hook', anywhere: String.raw`\.git/(?:modules/.+/)?hooks/(?!.*\.sample$).+` },
]

const ANY_HOME = `~|(?:(?:/private)?/var)?/root|/home/[^/]+|(?:${DRIVE}|${DATA_VOLUME})?/Users/[^/]+`
export const forwardSlashes = (path: string): string => path.replaceAll('\\', '/')

/**
 * Builds the lookup from a path (absolute, or starting with `~/`) to its place.
 * `homes` are folders that count as a home beside the usual ones. Letter case is ignored, as two of three systems do.
 */
export function placeFinder<P extends Place>(
  places: readonly P[],
  homes: readonly string[] = [],
): (path: string) => P | undefined {
  const home = any(ANY_HOME, ...homes.map(path => escapeRegExp(forwardSlashes(path))))
  const compile = (some: readonly Place[]): RegExp => {
    const all = (key: 'inHome' | 'anywhere' | 'system'): string =>
      any('(?!)', ...some.flatMap(place => place[key] ?? []))
    return new RegExp(`^(?:${home}/${all('inHome')}|(?:/private)?${all('system')})$|(?:^|/)${all('anywhere')}$`, 'is')
  }
  // Nearly every path is ordinary, and costs the one combined test.
  const anyPlace = compile(places)
  const patterns = new Map<P, RegExp>()
  return path => {
    const slashed = path[0] === '/' ? path : forwardSlashes(plainDrivePath(path))
    if (!anyPlace.test(slashed)) return undefined
    if (patterns.size === 0) for (const place of places) patterns.set(place, compile([place]))
    return places.find(place => patterns.get(place)?.test(slashed))
  }
}
