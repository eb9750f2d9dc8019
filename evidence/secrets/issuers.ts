import { registrableDomain } from '../destination.ts'

export interface Issuer {
  id: string
  /** Words in a variable's name that point to this issuer. */
  names: string
  /** Starts of values that no other issuer uses. A bare `sk-` is never one. */
  prefix?: string
  /** Registrable domains. */
  domains: readonly string[]
  /** The issuer's own hosts under a domain that it shares with its customers. */
  hosts?: RegExp
  /** Hosts under `domains` that customers control. */
  tenants?: RegExp
}

const issuer = (id: string, names: string, domains: string, more?: Partial<Issuer>): Issuer => ({
  id,
  names,
  domains: domains.split(' '),
  ...more,
})

export const ISSUERS: readonly Issuer[] = [
  // Models and search
  issuer('deepseek', 'DEEP_?SEEK', 'deepseek.com'),
  issuer('openai', 'OPEN_?AI|CODEX|CHATGPT', 'openai.com chatgpt.com', { prefix: 'sk-(?:proj|svcacct|admin)-' }),
  issuer('anthropic', 'ANTHROPIC|CLAUDE', 'anthropic.com claude.ai claude.com', {
    prefix: String.raw`sk-ant-(?:[a-z]+\d\d-)?`,
  }),
  issuer('openrouter', 'OPEN_?ROUTER', 'openrouter.ai', { prefix: 'sk-or-v1-' }),
  issuer('moonshot', 'MOONSHOT|KIMI', 'moonshot.cn moonshot.ai kimi.com', { prefix: 'sk-kimi-' }),
  issuer('zhipu', 'ZHIPU(?:AI)?|GLM|BIGMODEL|Z_?AI', 'bigmodel.cn z.ai'),
  issuer('minimax', 'MINIMAX', 'minimax.chat minimaxi.com minimaxi.chat minimax.io'),
  issuer('siliconflow', 'SILICON_?(?:FLOW|CLOUD)', 'siliconflow.cn siliconflow.com'),
  issuer('volcengine', 'VOLC(?:ENGINE)?|ARK|DOUBAO', 'volces.com volcengine.com volcengineapi.com bytepluses.com', {
    tenants: /\.tos-[^.]+\.volces\.com$|\.apigateway-/,
  }),
  issuer('baidu', 'BAIDU|QIANFAN|ERNIE', 'baidu.com baidubce.com'),
  issuer('stepfun', 'STEPFUN', 'stepfun.com stepfun.ai'),
  issuer('xiaomi', 'XIAOMI|MIMO', 'xiaomimimo.com'),
  issuer('modelscope', 'MODELSCOPE', 'modelscope.cn modelscope.ai'),
  issuer('mistral', 'MISTRAL', 'mistral.ai'),
  issuer('groq', 'GROQ', 'groq.com', { prefix: 'gsk_' }),
  issuer('xai', 'XAI|GROK', 'x.ai', { prefix: 'xai-' }),
  issuer('cohere', 'COHERE', 'cohere.com cohere.ai'),
  issuer('together', 'TOGETHER(?:AI)?', 'together.xyz together.ai'),
  issuer('fireworks', 'FIREWORKS', 'fireworks.ai'),
  issuer('cerebras', 'CEREBRAS', 'cerebras.ai'),
  issuer('nvidia', 'NVIDIA|NGC', 'nvidia.com nvcr.io', { prefix: 'nvapi-' }),
  issuer('perplexity', 'PERPLEXITY|PPLX', 'perplexity.ai', { prefix: 'pplx-' }),
  issuer('huggingface', 'HF|HUGGING_?FACE(?:HUB)?', 'huggingface.co hf.co huggingface.cloud', { prefix: 'hf_' }),
  issuer('replicate', 'REPLICATE', 'replicate.com', { prefix: 'r8_' }),
  issuer('elevenlabs', 'ELEVEN_?LABS', 'elevenlabs.io'),
  issuer('tavily', 'TAVILY', 'tavily.com', { prefix: 'tvly-' }),
  issuer('brave', 'BRAVE', 'brave.com'),
  issuer('exa', 'EXA', 'exa.ai'),
  issuer('jina', 'JINA', 'jina.ai', { prefix: 'jina_' }),
  issuer('firecrawl', 'FIRECRAWL', 'firecrawl.dev'),
  // Code hosts and package registries
  issuer('github', 'GITHUB|GH|GHCR|COPILOT', 'github.com githubcopilot.com ghcr.io github.ai', {
    prefix: 'gh[pousr]_|github_pat_',
    hosts: /^(?:raw|objects|copilot-proxy)\.githubusercontent\.com$/,
  }),
  issuer('gitlab', 'GITLAB', 'gitlab.com', { prefix: 'gl(?:pat|dt|rt|ptt)-' }),
  issuer('gitee', 'GITEE', 'gitee.com'),
  issuer('atlassian', 'BITBUCKET|ATLASSIAN|JIRA|CONFLUENCE', 'bitbucket.org atlassian.com atlassian.net', {
    prefix: 'ATATT3',
  }),
  issuer('npm', 'NPM', 'npmjs.org npmjs.com yarnpkg.com', { prefix: 'npm_(?=[A-Za-z0-9]{20})' }),
  issuer('pypi', 'PYPI|TWINE', 'pypi.org', { prefix: 'pypi-(?:AgEIcHlwaS5vcmc)?(?=[A-Za-z0-9_]{12})' }),
  issuer('crates', 'CARGO|CRATES', 'crates.io'),
  issuer('docker', 'DOCKER(?:HUB)?', 'docker.io docker.com', { prefix: 'dckr_[po]at_' }),
  // Clouds
  issuer('aws', 'AWS|BEDROCK', 'amazonaws.com amazonaws.com.cn', {
    hosts: /^[a-z\d-]+(?:\.[a-z]{2}(?:-[a-z]+)+-\d)?\.(?:amazonaws\.com(?:\.cn)?|api\.aws)$/,
    tenants: /\.(?:s3[.-]|execute-api\.|elb\.|compute[.-])/,
  }),
  issuer('google', 'GOOGLE|GEMINI|GCP|GCLOUD|VERTEX|YOUTUBE', 'google.com', {
    prefix: String.raw`AIza|ya29\.|GOCSPX-`,
    hosts: /^[a-z\d-]+\.googleapis\.com$/,
    tenants: /^(?:script|sites|docs)\.google\.com$/,
  }),
  issuer('azure', 'AZURE', 'azure.com microsoft.com microsoftonline.com', { tenants: /\.cloudapp\.azure\.com$/ }),
  issuer(
    'alibaba',
    'ALIBABA|ALIYUN|ALICLOUD|DASHSCOPE|QWEN|BAILIAN',
    'aliyuncs.com aliyun.com alibabacloud.com qwen.ai',
    {
      tenants: /\.oss-[^.]+\.aliyuncs\.com$|\.fc\.aliyuncs\.com$/,
    },
  ),
  issuer('tencent', 'TENCENT(?:CLOUD)?|HUNYUAN', 'tencentcloudapi.com tencent.com'),
  issuer('cloudflare', 'CLOUDFLARE|CF', 'cloudflare.com'),
  issuer('vercel', 'VERCEL', 'vercel.com vercel.sh'),
  issuer('digitalocean', 'DIGITAL_?OCEAN', 'digitalocean.com', { prefix: 'do[por]_v1_' }),
  issuer('stripe', 'STRIPE', 'stripe.com'),
  // Chat and notes
  issuer('slack', 'SLACK', 'slack.com', { prefix: String.raw`(?:xox[abeprs]|xapp)-(?:\d+-)*` }),
  issuer('discord', 'DISCORD', 'discord.com discordapp.com discord.gg discord.media'),
  issuer('telegram', 'TELEGRAM|TG', 'telegram.org', { prefix: String.raw`\d{8,10}:AA` }),
  issuer('feishu', 'FEISHU|LARK', 'feishu.cn larksuite.com larkoffice.com'),
  issuer('dingtalk', 'DING_?TALK|DINGDING', 'dingtalk.com'),
  issuer('wechat', 'WECHAT|WEIXIN|WECOM|WEWORK|QQ(?:BOT)?', 'qq.com wechat.com'),
  issuer('whatsapp', 'WHATSAPP', 'facebook.com whatsapp.com whatsapp.net'),
  issuer('notion', 'NOTION', 'notion.com notion.so', { prefix: 'ntn_' }),
  issuer('linear', 'LINEAR', 'linear.app', { prefix: 'lin_(?:api|oauth)_' }),
]

/** Matches any issuer's prefix, for use inside a larger pattern. */
export const ANY_PREFIX = `(?:${ISSUERS.flatMap(({ prefix }) => prefix ?? []).join('|')})`

// One group for each issuer, so that a single match says which one it is.
const byName = new RegExp(`(?<=^|_)(?:${ISSUERS.map(({ names }) => `(${names})`).join('|')})(?=_|$)`, 'g')
const byPrefix = new RegExp(`^(?:${ISSUERS.map(({ prefix }) => `(${prefix ?? '(?!)'})`).join('|')})`)
const matched = (match: RegExpMatchArray): string[] => ISSUERS.filter((_, at) => match[at + 1]).map(({ id }) => id)

/** `name` is in the form that `normalName` gives. */
export function issuersByName(name: string): string[] {
  return [...name.matchAll(byName)].flatMap(matched)
}

export function issuerByPrefix(value: string): { id: string; prefix: string } | undefined {
  const match = byPrefix.exec(value)
  return match ? { id: matched(match)[0] as string, prefix: match[0] } : undefined
}

export function isIssuerHost(id: string, host: string): boolean {
  const found = ISSUERS.find(candidate => candidate.id === id)
  if (!found || found.tenants?.test(host)) return false
  if (found.hosts?.test(host)) return true
  return found.domains.some(
    domain => host === domain || (host.endsWith(`.${domain}`) && registrableDomain(host) === domain),
  )
}
