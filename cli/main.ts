#!/usr/bin/env node
import { Command } from 'commander'
import { printable } from '../evidence/text.ts'
import { dig } from '../evidence/values.ts'
import { messageOf } from '../evidence/words.ts'
import manifest from '../package.json' with { type: 'json' }
import * as run from './commands/run.ts'

const ERROR = 2

const program = new Command('stakeout')
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions()
  .showHelpAfterError('Add --help for usage.')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : ERROR))

run.register(program)
// `run` stands before every start of DSH, so it loads none of the others.
if (process.argv[2] !== 'run') (require('./commands.cjs') as typeof import('./commands.ts')).register(program)

program.parseAsync().catch((error: unknown) => {
  // Ours and the system's errors explain themselves. Any other is a bug, and needs its stack.
  const known = typeof dig(error, 'code') === 'string'
  console.error(known ? `stakeout: ${printable(messageOf(error))}` : error)
  process.exitCode = ERROR
})
