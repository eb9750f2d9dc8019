/** The `mcp` commands that speak the protocol. */
import type { Command } from 'commander'
import { loadWork } from '../load-work.ts'
import {
  CASSETTE,
  choice,
  collect,
  numberFor,
  operandsOf,
  SERVER,
  withFormat,
  withListen,
  withMatching,
  withReceipts,
  withSecrets,
  withTarget,
} from './options.ts'

const play = (): typeof import('../work/mcp-play.ts') => loadWork('mcp-play')
const audit = (): typeof import('../work/mcp-audit.ts') => loadWork('mcp-audit')

const withTimeout = (command: Command): Command =>
  command.option('--timeout <seconds>', 'for each request', numberFor('--timeout', 0.01, 86_400), 60)

const withSource = (command: Command): Command =>
  withTimeout(withTarget(command)).option('--cassette <cassette>', 'read a recording, and run nothing')

export function registerLive(mcp: Command): void {
  const record = mcp
    .command('record')
    .description('really run a server, pass its traffic on unchanged, and write it down redacted')
    .usage('[options] [CASSETTE] -- SERVER...')
    .argument('[cassette]', CASSETTE)
    .option('--append', 'add to the cassette if it exists')
    .addOption(mcp.createOption('--overwrite', 'replace the cassette if it exists').conflicts('append'))
  withReceipts(withListen(withTarget(record))).action(() => play().record(operandsOf(record, 1), record.opts()))

  const replay = mcp
    .command('replay')
    .description('be the recorded server, offline')
    .usage('[options] CASSETTE [-- SERVER...]')
    .argument('<cassette>', CASSETTE)
    .argument('[server...]', `${SERVER}, for --on-miss passthrough`)
    .addOption(
      choice(mcp, '--on-miss <action>', 'error exits 1, warn exits 0, passthrough really runs SERVER and appends', [
        'error',
        'warn',
        'passthrough',
      ]),
    )
    .addOption(choice(mcp, '--timing <timing>', 'whether to pause as the server did', ['none', 'recorded']))
    .option('--speed <factor>', 'pause as recorded, this many times faster', numberFor('--speed', 0.01, 1e6))
    .option('--require-all', 'exit 1 unless every recorded call was asked for')
    .option('--max-age <days>', 'refuse an older cassette', numberFor('--max-age', 0, 1e6))
    .option('--usage <file>', 'note which recordings were played, for prune --unplayed')
    .option('--restore-secrets', 'put secrets that the client sends back into the answers')
    .option('--fault <fault>', 'NAME[#N]=delay:MS, timeout, error, garbage or disconnect (repeatable)', collect)
  withReceipts(withListen(withSecrets(withMatching(replay)))).action(() =>
    play().replay(operandsOf(replay, 1), replay.opts()),
  )

  const check = mcp
    .command('check')
    .description('really run a server, and lint its schemas and descriptions')
    .usage('[options] -- SERVER...')
    .addOption(choice(mcp, '--fail-on <severity>', 'the mildest that exits 1', ['error', 'warning', 'note']))
    .option('--sarif-file <path>', 'the file that SARIF results are placed in')
  withFormat(withSource(check), 'sarif').action(() => audit().check(operandsOf(check, 0), check.opts()))

  const snapshot = mcp
    .command('snapshot')
    .description('really run a server, and store its tools, or grade how they differ from those stored')
    .usage('[options] FILE -- SERVER...')
    .argument('<file>')
    .option('--check', 'fail if the file does not exist yet')
    .addOption(mcp.createOption('--update', 'show the drift, then store the new tools').conflicts('check'))
    .addOption(choice(mcp, '--fail-on <grade>', 'the mildest that exits 1', ['dangerous', 'breaking', 'minor', 'info']))
  withFormat(withSource(snapshot)).action(() => audit().snapshot(operandsOf(snapshot, 1), snapshot.opts()))

  const verify = mcp
    .command('verify')
    .description("really run a server, send it a cassette's calls again, and report what differs")
    .usage('[options] CASSETTE -- SERVER...')
    .argument('<cassette>', CASSETTE)
    .option('--ignore <pointer>', 'leave /path or TOOL:/path of the results out (repeatable)', collect)
    .option('--allow-changed <pointer>', 'report a change there, and do not fail (repeatable)', collect)
    .option('--only <tool>', 'call only this tool (repeatable)', collect)
    .option('--skip <tool>', 'do not call this tool (repeatable)', collect)
    .option('--strict', 'compare timestamps and UUIDs too')
    .option('--update', 'write the live answers into the cassette')
  withFormat(withTimeout(withTarget(verify))).action(() => audit().verify(operandsOf(verify, 1), verify.opts()))
}
