#!/usr/bin/env node
import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { Command } from 'commander'
import { printable } from '../evidence/text.ts'
import { dig } from '../evidence/values.ts'
import { messageOf } from '../evidence/words.ts'
import manifest from '../package.json' with { type: 'json' }
import * as run from './commands/run.ts'
import { QUICK_COMMANDS } from './quick-commands.ts'

const ERROR = 2

// The build writes this text, which would otherwise take loading every command.
if (process.argv.length === 3 && ['--help', '-h'].includes(process.argv[2] ?? '')) {
  writeFileSync(1, readFileSync(join(import.meta.dirname, 'help.txt')))
  process.exit()
}

const program = new Command('stakeout')
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions()
  // Commander quotes an option that it does not know, value and all.
  .configureOutput({ outputError: (text, write) => write(text.replace(/(unknown option '[^=']*=).*/, "$1…'")) })
  .showHelpAfterError('Add --help for usage.')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : ERROR))

run.register(program)
// `run` stands before every start of DSH, so it loads none of the others.
const [, , asked = ''] = process.argv
if (asked !== 'run') {
  // A reader such as `head` has had enough.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error
    process.exit()
  })
  const bundle = QUICK_COMMANDS.includes(asked) ? `./command-${asked}.cjs` : './commands.cjs'
  ;(createRequire(import.meta.url)(bundle) as typeof import('./commands.ts')).register(program)
}

program.parseAsync().catch((error: unknown) => {
  // Ours and the system's errors explain themselves. Any other is a bug, and needs its stack.
  const known = typeof dig(error, 'code') === 'string'
  console.error(known ? `stakeout: ${printable(messageOf(error))}` : error)
  process.exitCode = ERROR
})
