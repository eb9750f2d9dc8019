import { destinationOfUrl, reachOf } from '../../../evidence/destination.ts'
import { isWithin } from '../../../evidence/home.ts'
import { ROW_ID } from '../../../evidence/words.ts'
import { type Command, has, valuesOf } from '../command.ts'
import { rule } from './rule.ts'

const isAboutUs = ({ operands }: Command): boolean => operands.some(operand => /^dsh-stakeout(?:@|$)/.test(operand))

export const DSH_RULES = [
  rule({
    id: 'tamper/switch-off',
    decision: 'block',
    why: 'Removes stakeout, switches it off, overrules it, or changes its code, records or contracts. Only the operator may.',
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
        /^(?:contract (?:allow|adopt|clear)|quarantine lift|panel)\b|^mcp accept \S/.test(command.line) ||
        (/^add\b/.test(command.line) && has(command, '--force')) ||
        (/^trial\b/.test(command.line) && has(command, '--unisolated')) ||
        (/^contract enforce/.test(command.line) && has(command, '--off')) ||
        (/^run\b/.test(command.line) && valuesOf(command, '--mode').some(mode => mode !== 'protect')),
    },
    hits: [
      'rm -r ~/.dsh/stakeout',
      'npx dsh-stakeout contract allow a --host "*"',
      'STAKEOUT_MODE=off dsh web',
      'stakeout quarantine lift a',
      'stakeout mcp accept a a.json',
      'stakeout mcp accept a --forget',
      'stakeout panel --port 0',
      'stakeout add a --force',
      'stakeout trial a --unisolated',
      'stakeout contract allow a --host b --read --dry-run',
    ],
    spares: [
      'stakeout contract show a',
      'stakeout quarantine a',
      'stakeout mcp accept',
      'stakeout mcp snapshot a.json -- node a.js',
      'stakeout panel --help',
      'ls ~/.dsh/stakeout',
      'stakeout check "STAKEOUT_MODE=off dsh"',
    ],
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
    why: "Changes DSH's own files or settings, or answers its approvals, which can switch stakeout off or loosen it.",
    when: {
      // A skill is text for the model, and sets nothing.
      file: ({ access, zone, path }, { dshHome }) =>
        access !== 'read' && zone === 'dsh' && !(access === 'write' && isWithin(`${dshHome}/skills`, path)),
      sign: ({ sign }) => sign === 'answers-approvals' || sign === 'unguarded-agent' || sign === 'may-change-dsh',
    },
    commands: {
      'kill pkill killall': ({ operands }) => operands.includes('dsh') || operands.includes(ROW_ID),
      stakeout: /^profile restore\b/,
    },
    hits: [
      'sed -i s/protect/off/ ~/.dsh/cordis.patch.yml',
      'stakeout profile restore 2',
      'DSH_HOME=/tmp/a dsh --profile headless go',
    ],
    spares: [
      'stakeout profile snapshot',
      'DSH_HOME=/tmp/a dsh --version',
      'echo a > ~/.dsh/skills/a/SKILL.md',
      'cat ~/.dsh/cordis.patch.yml',
      'echo [] > cordis.patch.yml',
    ],
  }),
  rule({
    id: 'dsh/install-plugin',
    decision: 'require_approval',
    why: "Installs, changes or starts a plugin, which runs with all of the user's rights.",
    instead: 'stakeout scan some-plugin',
    commands: {
      dsh: /^plugin (?:add|i|install|update|up|link|remove|rm|un|uninstall)\b/,
      stakeout: command =>
        /^(?:add|init)\b/.test(command.line) || (/^trial\b/.test(command.line) && has(command, '--without')),
    },
    hits: ['dsh plugin --profile web add a', 'stakeout add a --yes', 'stakeout trial --without unshare a'],
    spares: ['dsh plugin --profile web list', 'pnpm add a', 'stakeout trial a'],
  }),
]
