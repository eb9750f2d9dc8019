/** The `mcp` commands that only read and write files. */
import type { Command } from 'commander'
import { checkProfileName } from '../install.ts'
import { loadWork } from '../load-work.ts'
import { CASSETTE, collect, numberFor, withFormat, withMatching, withSecrets } from './options.ts'

const files = (): typeof import('../work/mcp-files.ts') => loadWork('mcp-files')

export function registerFiles(mcp: Command): void {
  const onCassette = (name: string, description: string): Command =>
    mcp.command(name).description(description).argument('<cassette>', CASSETTE)

  withFormat(mcp.command('list').description('list the cassettes in a folder'))
    .argument('[dir]', 'default: .stakeout/cassettes')
    .action((dir, options) => files().list(dir, options))

  withFormat(onCassette('show', "show a cassette's exchanges, and any damage"))
    .option('--offset <count>', 'exchanges to skip', numberFor('--offset', 0, 1e9, true), 0)
    .option('--limit <count>', 'exchanges to show', numberFor('--limit', 0, 500, true), 50)
    .action((cassette, options) => files().show(cassette, options))

  withFormat(withSecrets(onCassette('redact', 'redact a cassette again, in place')))
    .option('--scan', 'change nothing, and exit 1 if it holds a secret')
    .action((cassette, options) => files().redact(cassette, options))

  withSecrets(onCassette('prune', 'drop recordings from a cassette, in place'))
    .option('--tool <name>', 'the calls to this tool (repeatable)', collect)
    .option('--unplayed <file>', 'what no replay has noted in this --usage file')
    .option('--damaged', 'damaged lines, and requests that have no answer')
    .option('--dry-run', 'only say how much would go')
    .action((cassette, options) => files().prune(cassette, options))

  withSecrets(onCassette('export-fixture', 'scan a cassette for secrets, and copy it to where tests can keep it'))
    .argument('<destination>', 'a new file in the fixture root')
    .option('--root <dir>', 'the fixture root', 'fixtures')
    .action((cassette, destination, options) => files().exportFixture(cassette, destination, options))

  withFormat(withMatching(mcp.command('overlay')))
    .description("write a patch that switches a DSH profile's MCP rows to record or replay, and one that undoes it")
    .addArgument(mcp.createArgument('<mode>').choices(['record', 'replay']))
    .requiredOption('--profile <name>', 'the DSH profile', checkProfileName)
    .option('--server <name>', 'only the row with this serverName (repeatable)', collect)
    .option('--cassettes <dir>', 'the folder for SERVER.jsonl (default: .stakeout/cassettes)')
    .option('--patch <file>', 'a patch that you give to DSH as well (repeatable)', collect)
    .action((mode, options) => files().overlay(mode, options))

  mcp
    .command('accept')
    .description('have DSH ask before it calls a tool of this server that differs from this snapshot')
    .argument('[server]', "the row's serverName; without it, list the accepted snapshots")
    .argument('[snapshot]', 'a file from "mcp snapshot"')
    .option('--forget', 'stop holding the server to a snapshot')
    .action((server, snapshot, options) => files().accept(server, snapshot, options))
}
