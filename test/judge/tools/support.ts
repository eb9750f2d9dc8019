import { configSchema } from '../../../evidence/config.ts'
import { createGuard } from '../../../plugin/guard.ts'
import { madeUpKey } from '../../support/scratch.ts'

export const KEY = madeUpKey()
export const WORKSPACE = '/home/dev/app'
const env = { HOME: '/home/dev', TMPDIR: '/tmp', PATH: '/usr/bin', DEEPSEEK_API_KEY: KEY }

export const guardWith = (config = {}, options = {}) => createGuard(configSchema.parse(config), { env, ...options })
export const bash = (command, cwd = WORKSPACE) => ({ tool: 'bash', arguments: { command }, cwd })
export const stops = ({ decision }) => decision === 'require_approval' || decision === 'block'
