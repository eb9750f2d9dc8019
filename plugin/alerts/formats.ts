/** Each webhook service's request. */
import { createHmac } from 'node:crypto'
import type { AlertConfig } from '../../evidence/config.ts'
import type { Finding } from '../../evidence/journal/records.ts'
import { publicFinding, verdictWord } from '../../evidence/render/journal.ts'
import { clip, plural, printable } from '../../evidence/text.ts'

export interface Alert {
  finding: Finding
  /** How many alerts the rate limit held back since the last one. */
  suppressed: number
}

export interface Request {
  url: URL
  body: object
}

const MAX_TEXT = 2000

function textOf({ finding, suppressed }: Alert): string {
  const { plugin, rule, target, id, evidence } = finding
  const lines = [
    `stakeout ${verdictWord(finding)}: ${plugin} ${evidence.summary}`,
    `Rule ${rule}, target ${target}, finding ${id}`,
    ...(suppressed > 0 ? [`The rate limit held back ${plural(suppressed, 'other alert')}.`] : []),
  ]
  // A chat would make a link of a URL that a plugin chose, and DingTalk refuses a message with one that it distrusts.
  return clip(lines.map(printable).join('\n').replaceAll('://', '[:]//'), MAX_TEXT)
}

const sign = (key: string, data: string): string => createHmac('sha256', key).update(data).digest('base64')

export function requestFor(alert: Alert, { format, secret }: AlertConfig, address: string, now: number): Request {
  const url = new URL(address)
  const text = textOf(alert)
  switch (format) {
    case 'json':
      return {
        url,
        body: { source: 'dsh-stakeout', version: 1, ...publicFinding(alert.finding), suppressed: alert.suppressed },
      }
    case 'slack': {
      // Slack reads <…> as links and mentions, and would fetch a preview of a URL that a plugin chose.
      const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
      return { url, body: { text: escaped, mrkdwn: false, unfurl_links: false, unfurl_media: false } }
    }
    case 'dingtalk':
      if (secret) {
        url.searchParams.set('timestamp', String(now))
        url.searchParams.set('sign', sign(secret, `${now}\n${secret}`))
      }
      return { url, body: { msgtype: 'text', text: { content: text } } }
    case 'feishu': {
      const timestamp = String(Math.floor(now / 1000))
      const signature = secret ? { timestamp, sign: sign(`${timestamp}\n${secret}`, '') } : {}
      // Feishu reads <at …> in plain text as a mention, and has no escape for it.
      return { url, body: { ...signature, msg_type: 'text', content: { text: text.replaceAll('<', '‹') } } }
    }
  }
}
