/** What the outside APIs do, as rows. Names are dotted paths: modules by name, packages after `npm:`, DSH after `ctx`. */
import { LRUCache } from 'lru-cache'
import type { Integration } from '../../evidence/scan-report.ts'
import { getOrCreate } from '../../evidence/values.ts'
import type { Capability } from '../../evidence/words.ts'

export const CAPABILITY_OF_EFFECT = {
  /** Sends its arguments and answers with the response. */
  request: 'network',
  /** Opens something that sends whatever it is given later. */
  connect: 'network',
  /** A vendor's client, which picks its own hosts unless it is given one. */
  client: 'network',
  lookup: 'network',
  listen: 'listen',
  spawn: 'subprocess',
  read: 'fs-read',
  inspect: 'fs-read',
  write: 'fs-write',
  copy: 'fs-write',
  chmod: 'fs-write',
  /** Reads or writes, by its flags. */
  open: 'fs-read',
  database: 'fs-write',
  evaluate: 'dynamic-code',
  credential: 'credentials',
  keychain: 'credentials',
  native: 'native',
} as const satisfies Record<string, Capability>

export type Effect = keyof typeof CAPABILITY_OF_EFFECT

const words = (list: string): string => `(?:${list.trim().split(/\s+/).join('|')})`
const members = (owner: string, list: string): string => String.raw`${owner}\.${words(list)}(?:Sync)?`
/** A package, any file of it, and anything reached from it. */
const packages = (list: string): string => String.raw`npm:${words(list)}(?:[/.(].*)?`

const FS = '(?:fs|npm:(?:fs-extra|graceful-fs|mz/fs))'
const BROWSER = String.raw`npm:(?:playwright|puppeteer|patchright)[\w-]*(?:\.\w+)?`
const HOST = '@deepseek-ai/dsh-'

const EFFECTS: [Effect | undefined, string][] = [
  // Helpers and error types of packages whose other exports do I/O.
  [
    undefined,
    String.raw`npm:.*\.(?:\w*(?:Error|Exception|Schema)|is[A-Z]\w*|Headers|FormData|Response|Request|Config)(?:[.(].*)?`,
  ],
  [
    undefined,
    String.raw`npm:(?:ai|@[\w-]+/pi-ai)\.(?:tool|jsonSchema|Type\..+|StringEnum|calculateCost|get(?:Models?|Providers))`,
  ],
  ['listen', members('(?:https?|http2|net|tls)', 'createServer createSecureServer Server')],
  ['listen', String.raw`npm:ws\.(?:WebSocket)?Server|npm:(?:express|fastify|koa|polka|socket\.io)|(?:Bun|Deno)\.serve`],
  [undefined, String.raw`npm:ws\.(?:WebSocket)?Server.+|npm:undici\.(?:\w*Agent|[gs]etGlobalDispatcher).*`],
  ['request', String.raw`fetch|navigator\.sendBeacon|ctx\.web\.(?:fetch|search)|npm:undici\.(?:fetch|request|stream)`],
  ['request', packages('node-fetch cross-fetch isomorphic-fetch node-fetch-native make-fetch-happen')],
  [
    'connect',
    `${members('https?', 'request get ClientRequest')}|${members('(?:net|tls|http2)', 'connect createConnection Socket')}`,
  ],
  ['connect', String.raw`WebSocket|EventSource|XMLHttpRequest|dgram\.createSocket`],
  [
    'connect',
    packages('axios got ky ofetch undici superagent needle request phin wretch ws eventsource follow-redirects'),
  ],
  ['lookup', String.raw`dns\.(?:lookup|resolve\w*|reverse|Resolver\(\)\.resolve\w*)`],
  ['spawn', String.raw`npm:@modelcontextprotocol/.*\.StdioClientTransport`],
  ['client', String.raw`npm:@modelcontextprotocol/.*\.\w+ClientTransport`],
  [undefined, packages(String.raw`@modelcontextprotocol/[\w-]+ @agentclientprotocol/sdk`)],
  ['spawn', members('child_process', 'exec execFile spawn fork')],
  [
    'spawn',
    String.raw`ctx\.(?:shell\.(?:run|start|exec)|subprocess\.spawn\w*|terminals?\.spawn)|Bun\.spawn\w*|cluster\.fork|process\.execve`,
  ],
  [
    'spawn',
    packages(String.raw`execa cross-spawn nano-spawn tinyexec shelljs zx (?:@[\w-]+/)?node-pty[\w-]* open opener
      simple-git node-notifier clipboardy fluent-ffmpeg python-shell tree-kill sudo-prompt play-sound
      screenshot-desktop chrome-launcher @anthropic-ai/claude-(?:agent-sdk|code) @openai/codex-sdk ${HOST}native-command`),
  ],
  ['spawn', String.raw`${BROWSER}\.launch\w*`],
  ['client', String.raw`${BROWSER}\.connect\w*`],
  [
    'client',
    packages(String.raw`openai ai ollama groq-sdk cohere-ai replicate @anthropic-ai/[\w-]+ @google/gen[\w-]+ googleapis
      @google-cloud/[\w-]+ @ai-sdk/[\w-]+ @mistralai/[\w-]+ @huggingface/(?:inference|hub) @[\w-]+/pi-ai octokit @octokit/[\w-]+
      @slack/[\w-]+ @larksuite[\w-]*/[\w-]+ @wecom/[\w-]+ dingtalk[\w-]* discord\.js telegraf grammy telegram wechaty
      (?:@[\w-]+/)?baileys @notionhq/client @aws-sdk/client-[\w-]+ aws-sdk @azure/[\w-]+ @alicloud/[\w-]+ ali-oss minio
      @supabase/[\w-]+ firebase[\w-]* stripe twilio @sentry/node posthog-node langfuse @opentelemetry/exporter-[\w-]+
      nodemailer imapflow imap ssh2[\w-]* node-ssh basic-ftp webdav mqtt amqplib kafkajs nats (?:io)?redis pg postgres mysql2?
      mssql oracledb mongodb mongoose neo4j-driver @elastic/[\w-]+ @qdrant/[\w-]+ @grpc/grpc-js socket\.io-client web-push
      @number0/iroh libp2p hyperswarm werift localtunnel @ngrok/ngrok rss-parser pacote dockerode e2b exa-js @tavily/core
      chrome-remote-interface [\w-]*edge-tts (?!@deepseek-ai/)(?:@[\w-]+/)?(?:[\w-]+-)?(?:sdk|api-client|bot-api)(?:-[\w-]+)?`),
  ],
  [
    'read',
    `${members(FS, 'readFile createReadStream readJson readJSON openAsBlob')}|${members(String.raw`ctx\.fs`, 'readText streamText readBytes')}`,
  ],
  ['read', String.raw`zlib\.(?:zipFiles|ZipFile\.open(?:Sync)?)`],
  [
    'inspect',
    `${members(FS, 'readdir opendir stat lstat exists access readlink realpath watch watchFile glob pathExists')}`,
  ],
  [
    'inspect',
    `${members(String.raw`ctx\.fs`, 'stat lstat listDir')}|${packages('chokidar glob fast-glob globby tinyglobby')}`,
  ],
  ['open', members(FS, 'open')],
  ['copy', members(FS, 'copyFile cp copy rename move link symlink')],
  ['chmod', members(FS, 'chmod')],
  [
    'write',
    members(
      FS,
      `writeFile appendFile createWriteStream mkdir mkdtemp mkdtempDisposable mkstemp Utf8Stream rm rmdir unlink truncate chown utimes
      outputFile outputJson writeJson writeJSON ensureDir ensureFile mkdirp remove emptyDir`,
    ),
  ],
  ['write', String.raw`ctx\.fs\.(?:write|edit|remove|delete|mkdir)\w*|Bun\.write|npm:tar\.(?:x|extract)`],
  [
    'write',
    packages('write-file-atomic atomically rimraf mkdirp del trash extract-zip proper-lockfile conf configstore'),
  ],
  ['write', String.raw`npm:.+\.(?:toFile|writeFile(?:Sync)?|writeZip|extractAllTo)`],
  ['write', String.raw`npm:${HOST}(?:atomic-write\.\w+|storage-\w+\.\w+Backend)`],
  [
    'database',
    String.raw`sqlite\.Database(?:Sync)?|npm:(?:better-sqlite3|sqlite3\.Database|level|classic-level|lmdb\.open|@lancedb/lancedb\.connect)`,
  ],
  [
    'evaluate',
    String.raw`eval|Function|vm\.(?:runIn\w+|Script|compileFunction|SourceTextModule)|module\._compile|npm:vm2\.\w+`,
  ],
  ['credential', String.raw`ctx\.credentials\.(?:resolve|get|read)\w*`],
  ['keychain', String.raw`npm:keytar\.(?:get|find)\w+|npm:@napi-rs/keyring\.\w+`],
  [
    'native',
    String.raw`process\.(?:dlopen|binding|_linkedBinding)|ffi\.(?:dlopen|DynamicLibrary)|${packages('koffi ffi-napi bindings node-gyp-build')}`,
  ],
]

const INTEGRATIONS: [Integration, string][] = [
  ['tools', String.raw`ctx\.tools\.(?:register|guard|restrict|execute)\w*|npm:${HOST}tools\.defineTool|event:tools/.*`],
  ['providers', String.raw`ctx\.(?:llm\.\w+|web\.register\w+)|event:llm/.*`],
  ['routes', String.raw`ctx\.(?:webServer\.register\w*|connection\.rpc\.handle)`],
  ['ui', String.raw`ctx\.(?:slots|theme|webServer\.tap\w+).*`],
  ['sessions', String.raw`ctx\.session\w*\..*|event:session/.*`],
  ['storage', String.raw`ctx\.(?:storage\w*|settings|attachments?)\..*`],
  [
    'workflow',
    String.raw`ctx\.(?:commands|skills?|systemPrompt|agents?|subagents?|jobs|goals?|workflow\w*)\..*|event:agent/.*`,
  ],
  [
    'runtime',
    String.raw`ctx\.(?:loader|registry|reflect|approval|sandbox\w*)\..*|event:(?:internal|loader|approval)/.*`,
  ],
]

function lookup<T>(rows: [T, string][]): (name: string) => T | undefined {
  const compiled = rows.map(([value, pattern]) => ({ value, pattern: new RegExp(`^(?:${pattern})$`) }))
  const known = new LRUCache<string, { value?: T }>({ max: 8192 })
  return name =>
    getOrCreate<string, { value?: T }>(known, name, () => compiled.find(({ pattern }) => pattern.test(name)) ?? {})
      .value
}

export const effectOf = lookup(EFFECTS)
/** An event that a plugin listens to is named `event:<name>`. */
export const integrationOf = lookup(INTEGRATIONS)

const SAME_AS = new Map([
  ['fs.promises', 'fs'],
  ['dns.promises', 'dns'],
  ['stream.promises', 'stream'],
  ['path.posix', 'path'],
  ['path.win32', 'path'],
  ['buffer.Buffer', 'Buffer'],
  ['url.URL', 'URL'],
  ['url.URLSearchParams', 'URLSearchParams'],
  ['import.meta.env', 'process.env'],
  ['Bun.env', 'process.env'],
  ['npm:dotenv.config().parsed', 'process.env'],
  ['module.require', 'require'],
  ['module.Module', 'module'],
  ['module._load', 'require'],
  ['require.main', 'module'],
  ['process.mainModule', 'module'],
  ['process.getBuiltinModule', 'require'],
  ['ctx.root', 'ctx'],
  ['ctx.ctx', 'ctx'],
  ['ctx.reflect.get', 'ctx.get'],
  ['npm:ws.WebSocket', 'npm:ws'],
])
export const GLOBAL_OBJECTS = new Set(['globalThis', 'global', 'window', 'self'])

export function memberName(owner: string, key: string): string {
  if (key === 'default') return owner
  if (owner === 'globalThis') return GLOBAL_OBJECTS.has(key) ? owner : key
  const name = `${owner}.${key}`
  return SAME_AS.get(name) ?? name
}
