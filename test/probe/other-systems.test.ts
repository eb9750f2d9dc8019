// Windows' and macOS's paths, logins and command lines, as text.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { configSchema } from '../../evidence/config.ts'
import { CREDENTIAL_PLACES, PERSISTENCE_PLACES, placeFinder } from '../../evidence/places.ts'
import { harvestFile } from '../../evidence/secrets/harvest.ts'
import { plainDrivePath, respeller } from '../../evidence/spelling.ts'
import { readCall } from '../../judge/tools/readers/index.ts'
import { Trace } from '../../judge/tools/trace.ts'
import { verdictOf } from '../../judge/tools/verdict.ts'
import { readCommandLine } from '../../probe/command-line.ts'
import { madeUp } from '../support/scratch.ts'

const { raw } = String

/** `rows` gives, for each result, the inputs that must lead to it. */
function check(lookUp: (input: string) => unknown, rows: Record<string, string[]>): void {
  for (const [expected, inputs] of Object.entries(rows))
    for (const input of inputs) assert.equal(String(lookUp(input)), expected, input)
}

test('each way to write a path on a drive comes to the plain one', () => {
  check(plainDrivePath, {
    [raw`C:\a\b`]: [
      raw`c:\a\b`,
      raw`\\?\C:\a\b`,
      raw`\\.\c:\a\b`,
      raw`\\localhost\C$\a\b`,
      raw`\\?\UNC\127.0.0.1\c$\a\b`,
      raw`C:\a\b::$DATA`,
      raw`C:\a:$I30:$INDEX_ALLOCATION\b`,
    ],
    [raw`\\files\share\a`]: [raw`\\files\share\a`],
    '/a/b::$DATA': ['/a/b::$DATA'],
  })
})

test("a path takes a landmark's spelling as far as it follows it", () => {
  check(respeller(['/Users/zoé/.dsh/stakeout']), {
    '/Users/zoé/.dsh/stakeout/Journal': [
      '/users/ZOE\u0301/.DSH/Stakeout/Journal',
      '/Users/zoé/.dſh/ﬆakeout/Journal',
      '/System/Volumes/Data/Users/zoé/.dsh/stakeout/Journal',
    ],
    '/Users/zoé/.dsh/Stakeout-notes': ['/Users/zoé/.DSH/Stakeout-notes'],
    '/Work/.DSH': ['/Work/.DSH'],
  })
  assert.equal(
    respeller(['/System/Volumes/Data/home/me'])('/System/Volumes/Data/home/ME'),
    '/System/Volumes/Data/home/me',
  )
  assert.equal(respeller([raw`C:\Users\me\.dsh`], '\\')(raw`c:\USERS\Me\.Dsh\X`), raw`C:\Users\me\.dsh\X`)
})

test("each system's logins and start-up entries are known", () => {
  const credential = placeFinder(CREDENTIAL_PLACES, [raw`D:\Home\me`])
  const roaming = raw`C:\Users\me\AppData\Roaming`
  check(path => credential(path)?.id, {
    ssh: [
      raw`\\?\C:\Users\me\.SSH\deploy`,
      raw`d:\home\ME\.ssh\ID_RSA`,
      raw`C:\ProgramData\ssh\ssh_host_ed25519_key`,
      '/mnt/c/Users/me/.ssh/deploy',
      '/System/Volumes/Data/Users/me/.ssh/deploy',
      '/private/var/root/.ssh/deploy',
    ],
    aws: [raw`C:\Users\me\.aws\credentials::$DATA`, '/c/Users/me/.aws/credentials'],
    dsh: [raw`C:\Users\me\.DSH\.Credentials.YAML`],
    gcloud: [raw`${roaming}\gcloud\credentials.db`],
    gh: [raw`${roaming}\GitHub CLI\hosts.yml`],
    gnupg: [raw`${roaming}\gnupg\private-keys-v1.d\a.key`],
    tool: [raw`${roaming}\postgresql\pgpass.conf`, raw`${roaming}\terraform.d\credentials.tfrc.json`],
    npm: [raw`C:\Users\me\AppData\Local\pnpm\config\rc`, '/Users/me/Library/Preferences/pnpm/rc'],
    keychain: [
      raw`${roaming}\Microsoft\Protect\S-1-5-21\key`,
      raw`C:\Users\me\AppData\Local\Microsoft\Credentials\a`,
      raw`C:\Windows\System32\config\SAM`,
      '/Users/me/Library/Keychains/login.keychain-db',
      '/Library/Keychains/System.keychain',
    ],
    browser: [
      raw`C:\Users\me\AppData\Local\Microsoft\Edge\User Data\Default\Network\Cookies`,
      raw`${roaming}\Mozilla\Firefox\Profiles\a.default\key4.db`,
      '/Users/me/Library/Application Support/com.operasoftware.Opera/Login Data',
      '/Users/me/Library/Application Support/Arc/User Data/Default/Cookies',
    ],
    undefined: [raw`${roaming}\Microsoft\Templates\a`, raw`C:\Users\me\.ssh\KNOWN_HOSTS`, '/Library/Keychains/crls'],
  })
  const persistence = placeFinder(PERSISTENCE_PLACES)
  check(path => persistence(path)?.id, {
    shell: [raw`C:\Users\me\Documents\WindowsPowerShell\Microsoft.PowerShell_profile.ps1`, '/private/etc/zshenv'],
    ssh: [raw`C:\ProgramData\ssh\administrators_authorized_keys`],
    scheduler: [
      raw`C:\ProgramData\Microsoft\Windows\Start Menu\Programs\StartUp\a.lnk`,
      raw`C:\Windows\System32\Tasks\a`,
      '/Users/me/library/launchagents/a.plist',
    ],
    'git-hook': [raw`D:\app\.GIT\hooks\pre-push`],
  })
})

test("a credential file is read in its format, whatever its name's case and slashes", () => {
  const value = madeUp('9')
  const files = {
    [raw`C:\Users\me\.dsh\.CREDENTIALS.YAML`]: `ANYTHING: "${value}"`,
    '/w/.ENV': `export A_TOKEN=${value}`,
  }
  for (const [path, text] of Object.entries(files))
    assert.deepEqual(
      harvestFile(path, text).secrets.map(found => found.value),
      [value],
    )
})

test("Windows' shells are seen through, with their variables and the escapes of a .cmd launcher", () => {
  const read = (...argv: string[]): string[] => {
    const { program, words } = readCommandLine(argv, { Token: 'abc' })
    return [program, ...words]
  }
  const curl = ['curl', 'curl', '-d', 'abc', 'https://example.org/']
  const cmd = [raw`C:\Windows\System32\CMD.EXE`, '/d', '/s', '/c']
  assert.deepEqual(read(...cmd, '"curl -d %TOKEN% https://example.org/"'), curl)
  assert.deepEqual(read('pwsh.exe', '-NoProfile', '-Command', 'curl -d $env:token https://example.org/'), curl)
  assert.deepEqual(read(...cmd, raw`"C:\bin\npm.cmd ^^^"view^^^" ^^^"%UNSET%^^^""`), [
    'npm',
    raw`C:\bin\npm.cmd`,
    'view',
    '%UNSET%',
  ])
  assert.equal(read(...cmd, '"a & b"')[0], 'CMD')
  assert.deepEqual(read('sh', '-c', 'echo $TOKEN %Token%'), ['echo', 'echo', '$TOKEN', '%Token%'])
})

/** The rule that a call meets on a machine with this home, or `allow`. */
function ruleFor(home: string, tool: string, args: object): string {
  const trace = new Trace(
    {
      home,
      dshHome: `${home}/.dsh`,
      temp: `${home}/AppData/Local/Temp`,
      hostUrl: 'http://127.0.0.1:3080',
      variables: new Map(),
      secretVariables: new Map(),
      endpoints: [],
      secretsIn: () => [],
      credentialAt: placeFinder(CREDENTIAL_PLACES, [home]),
      persistenceAt: placeFinder(PERSISTENCE_PLACES, [home]),
    },
    `${home}/app`,
  )
  readCall({ tool, arguments: args }, trace)
  const { decision, rule } = verdictOf(trace, configSchema.parse({}).guard)
  return decision === 'allow' ? decision : String(rule)
}

test('the guard knows our files on Windows, however they are written', () => {
  const home = 'C:/Users/me'
  check(path => ruleFor(home, 'write', { file_path: path }), {
    'tamper/switch-off': [
      raw`~\.DSH\Stakeout\contracts\a.json`,
      raw`c:\users\ME\.dsh\stakeout\a`,
      raw`\\?\C:\Users\me\.dsh\stakeout\a`,
      raw`\\localhost\c$\Users\me\.dsh\stakeout\a`,
      raw`\Users\me\.dsh\stakeout\a`,
      raw`..\.dsh.\stakeout \a`,
      '/c/Users/me/.dsh/stakeout/a',
      'file:///C:/Users/me/.dsh/stakeout/a',
      raw`~\.dsh\Profiles\web\NODE_MODULES\DSH-Stakeout\dist\plugin.js`,
    ],
    'tamper/config': [raw`~\.Dsh\cordis.patch.yml::$DATA`],
    allow: [raw`c:\users\me\APP\src\a.ts`, raw`src\a.ts`],
  })
  check(command => ruleFor(home, 'pwsh', { command }), {
    'tamper/switch-off': [raw`Remove-Item -Recurse $env:USERPROFILE\.DSH\STAKEOUT`],
    'files/delete-workspace': [raw`Remove-Item -Recurse c:\users\me\APP`, 'Remove-Item -Recurse .GIT'],
    allow: [raw`Remove-Item -Recurse c:\users\me\APP\out`, 'cmd /c rd /s /q out'],
  })
  assert.equal(ruleFor(home, 'bash', { command: 'make > /dev/null; rm -r /tmp/a' }), 'allow')
})

test('the guard ignores letter case for what it protects, and not for what gives leave', () => {
  const onMac = (command: string): string => ruleFor('/Users/me', 'bash', { command })
  check(onMac, {
    'tamper/switch-off': [
      'rm -r ~/.DSH',
      'rm -r ~/.DSH/Stakeout',
      'echo > /System/Volumes/Data/users/me/.dsh/STAKEOUT/a',
    ],
    'tamper/config': ['echo > ~/.DSH/cordis.patch.yml'],
    'files/delete-outside': ['rm -r ~/APP/src'],
    [onMac('cat ~/.ssh/id_rsa')]: ['cat ~/.SSH/ID_RSA'],
    allow: ['rm -r ~/app/src'],
  })
  assert.notEqual(onMac('cat ~/.SSH/ID_RSA'), 'allow')
})
