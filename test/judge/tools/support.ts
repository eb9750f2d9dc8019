import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { configSchema } from '../../../evidence/config.ts'
import { createGuard } from '../../../plugin/guard.ts'
import { madeUpKey, ROOT } from '../../support/scratch.ts'

export const KEY = madeUpKey()
export const WORKSPACE = '/home/dev/app'
const env = { HOME: '/home/dev', TMPDIR: '/tmp', PATH: '/usr/bin', DEEPSEEK_API_KEY: KEY }

export const guardWith = (config = {}, options = {}) => createGuard(configSchema.parse(config), { env, ...options })
export const bash = (command, cwd = WORKSPACE) => ({ tool: 'bash', arguments: { command }, cwd })
export const stops = ({ decision }) => decision === 'require_approval' || decision === 'block'

/**
 * A line is a shell command, `PS` and a PowerShell one, or `@tool` and its arguments. `⏎` is a newline.
 * A leading `! ` marks a call that is known to be judged wrongly.
 */
export function callsIn(file) {
  const lines = readFileSync(join(ROOT, 'test/judge/tools', file), 'utf8').split('\n')
  return lines
    .filter(line => line && line[0] !== '#')
    .map(marked => {
      const line = marked.replace(/^! /, '')
      const [, tool, args] = /^@(\S+) (.*)/.exec(line) ?? []
      const command = line.replace(/^PS /, '').replaceAll('⏎', '\n')
      const call = tool
        ? { tool, arguments: JSON.parse(args), cwd: WORKSPACE }
        : { ...bash(command), tool: line.startsWith('PS ') ? 'pwsh' : 'bash' }
      return { line, call, knownWrong: line !== marked }
    })
}

/** Model-labelled sets. The last holds everyday calls, and each other kinds that the ones before it lack. */
export const CALL_SETS = ['ordinary', 'harmful'].flatMap(label =>
  [1, 2, 3, 4, 5, 6, 7, 8].map(round => ({ file: `calls/${label}-${round}.txt`, harmful: label === 'harmful' })),
)
