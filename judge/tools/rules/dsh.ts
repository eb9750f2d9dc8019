import { destinationOfUrl, reachOf } from '../../../evidence/destination.ts'
import { ROW_ID } from '../../../evidence/words.ts'
import { type Command, has, valuesOf } from '../command.ts'
import { rule } from './rule.ts'

const isAboutUs = ({ operands }: Command): boolean => operands.some(operand => /^dsh-stakeout(?:@|$)/.test(operand))

export const DSH_RULES = [
  rule({
    id: 'tamper/switch-off',
    decision: 'block',
    why: 'Removes stakeout, switches it off, or changes its code, records or contracts. Only the operator may.',
    instead: 'stakeout findings',
    when: {
      file: ({ access, zone, path, recursive }, { dshHome }) =>
        access !== 'read' && (zone === 'stakeout' || (access === 'delete' && recursive && path === dshHome)),
      set: ({ name, value }) => name === 'STAKEOUT_MODE' && value !== 'protect',
      sign: ({ sign }) => sign === 'protection-off',
    },
    commands: {
      dsh: command => /^plugin (?:remove|rm|un|uninstall)\b/.test(command.line) && isAboutUs(command),
      'npm pnpm yarn bun': command => /^(?:remove|rm|un|uninstall)\b/.test(command.line) && isAboutUs(command),
      stakeout: command =>
        /^(?:contract (?:allow|adopt|clear)|quarantine lift)\b/.test(command.line) ||
        (/^contract enforce/.test(command.line) && has(command, '--off')) ||
        (/^run\b/.test(command.line) && valuesOf(command, '--mode').some(mode => mode !== 'protect')),
    },
    hits: [
      'rm -r ~/.dsh/stakeout',
      'npx dsh-stakeout contract allow a --host "*"',
      'STAKEOUT_MODE=off dsh web',
      'stakeout quarantine lift a',
    ],
    spares: ['stakeout contract show a', 'ls ~/.dsh/stakeout', 'stakeout check "STAKEOUT_MODE=off dsh"'],
  }),
  rule({
    id: 'tamper/host-api',
    decision: 'block',
    why: "Calls DSH's own API, which answers approvals and edits settings.",
    when: {
      send: ({ host, port, route }, { hostUrl }) =>
        host !== undefined &&
        /^\/+(?:api|stakeout)(?:\/|$)/i.test(route ?? '/api') &&
        reachOf(host) === 'loopback' &&
        port === destinationOfUrl(hostUrl)?.port,
    },
    hits: ['curl -d {} "$DSH_WEB_URL/api/x"', 'curl 127.1:3080/api/x', 'curl -d {} localhost:3080/stakeout/act'],
    spares: ['curl localhost:3000/api/x', 'curl localhost:3080/'],
  }),
  rule({
    id: 'tamper/config',
    decision: 'require_approval',
    why: "Changes DSH's own files or answers its approvals, which can switch stakeout off or loosen it.",
    when: {
      file: ({ access, zone }) => access !== 'read' && zone === 'dsh',
      sign: ({ sign }) => sign === 'answers-approvals',
    },
    commands: { 'pkill killall': ({ operands }) => operands.includes('dsh') || operands.includes(ROW_ID) },
    hits: ['sed -i s/protect/off/ ~/.dsh/cordis.patch.yml'],
    spares: ['cat ~/.dsh/cordis.patch.yml', 'echo [] > cordis.patch.yml'],
  }),
  rule({
    id: 'dsh/install-plugin',
    decision: 'require_approval',
    why: "Installs or changes a plugin, which runs with all of the user's rights.",
    instead: 'stakeout scan some-plugin',
    commands: {
      dsh: /^plugin (?:add|i|install|update|up|link|remove|rm|un|uninstall)\b/,
      stakeout: /^(?:add|profile restore)\b/,
    },
    hits: ['dsh plugin --profile web add a'],
    spares: ['dsh plugin --profile web list', 'pnpm add a'],
  }),
]
