/** The options that several `mcp` commands share. */
import type { Command, Option } from 'commander'
import { UserError } from '../../evidence/words.ts'

export interface SecretOptions {
  secretEnv?: string[]
}

export interface TargetOptions extends SecretOptions {
  url?: string
  header?: string[]
}

export interface ReceiptOptions {
  receipts?: string
  serverName?: string
}

export interface MatchOptions {
  ignore?: string[]
  allowRepeats?: boolean
}

export const CASSETTE = 'a path, or a bare name for .stakeout/cassettes/NAME.jsonl'
export const SERVER = "after --, the server's command"

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value]

export const numberFor =
  (flag: string, least: number, most: number, isWhole = false) =>
  (text: string): number => {
    const value = text.trim() === '' ? Number.NaN : Number(text)
    if (value >= least && value <= most && (!isWhole || Number.isInteger(value))) return value
    throw new UserError(`${flag} ${text}: expected a ${isWhole ? 'whole ' : ''}number from ${least} to ${most}`)
  }

/** The first choice is the default. */
export const choice = (command: Command, flags: string, description: string, choices: string[]): Option =>
  command.createOption(flags, description).choices(choices).default(choices[0])

export const withFormat = (command: Command, ...more: string[]): Command =>
  command.addOption(choice(command, '--format <format>', '', ['text', 'json', ...more]))

export const withSecrets = (command: Command): Command =>
  command.option('--secret-env <name>', "also treat this variable's value as a secret (repeatable)", collect)

export const withTarget = (command: Command): Command =>
  withSecrets(command)
    .argument('[server...]', SERVER)
    .option('--url <url>', 'a Streamable HTTP server, in place of a command')
    .option('--header <header>', "'Name: value' for --url; ${VARIABLE} is filled in, there too (repeatable)", collect)

export const withListen = (command: Command): Command =>
  command.option(
    '--listen <port>',
    'serve HTTP on 127.0.0.1 and print the URL; 0 takes a free port',
    numberFor('--listen', 0, 65_535, true),
  )

export const withMatching = (command: Command): Command =>
  command
    .option('--ignore <pointer>', 'leave /path or TOOL:/path of the arguments out of matching (repeatable)', collect)
    .option('--allow-repeats', "give a request's last answer again once all are used")

/** Overlays set these, for DSH's journal. */
export const withReceipts = (command: Command): Command =>
  command
    .addOption(command.createOption('--receipts <dir>').hideHelp())
    .addOption(command.createOption('--server-name <name>').hideHelp())

/**
 * Splits operands at `--`, which commander forgets. Without it, a cassette that was left out would be taken from the
 * server's command.
 */
export function operandsOf({ args }: Command, most: number): { own: string[]; server: string[] } {
  const at = process.argv.indexOf('--')
  const server = at < 0 ? [] : process.argv.slice(at + 1)
  const own = args.slice(0, args.length - server.length)
  if (own.length > most) throw new UserError("Put -- before the server's command.")
  return { own, server }
}
