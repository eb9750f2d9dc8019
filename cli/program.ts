import { Command } from 'commander'
import { printable } from '../evidence/text.ts'
import { dig } from '../evidence/values.ts'
import { messageOf } from '../evidence/words.ts'
import manifest from '../package.json' with { type: 'json' }

const ERROR = 2

/** Runs the command line with these commands, and turns an error into its message and exit status. */
export function runProgram(...commands: ((program: Command) => void)[]): void {
  const program = new Command('stakeout')
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions()
    // Commander quotes an option that it does not know, value and all.
    .configureOutput({ outputError: (text, write) => write(text.replace(/(unknown option '[^=']*=).*/, "$1…'")) })
    .showHelpAfterError('Add --help for usage.')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : ERROR))
  for (const register of commands) register(program)

  // A reader such as `head` has had enough. `run` hands its output on untouched: opening a pipe makes it non-blocking.
  if (process.argv[2] !== 'run') {
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error
      process.exit()
    })
  }

  program.parseAsync().catch((error: unknown) => {
    // Ours and the system's errors explain themselves. Any other is a bug, and needs its stack.
    const known = typeof dig(error, 'code') === 'string'
    console.error(known ? `stakeout: ${printable(messageOf(error))}` : error)
    process.exitCode = ERROR
  })
}
