import { type Command, has, hasLong, valuesOf } from '../command.ts'
import { namesAny, onThrowaway, rule } from './rule.ts'

type Test = (command: Command) => boolean

/** Tests by subcommand. */
const git = (verbs: Record<string, Test>): { git: Test } => ({
  git: command =>
    Object.hasOwn(verbs, command.operands[0] ?? '') && (verbs[command.operands[0] ?? ''] as Test)(command),
})
const isForced: Test = command => has(command, '-f') || hasLong(command, '--force')
const operandsMatch =
  (pattern: RegExp): Test =>
  command =>
    pattern.test(command.line)

/** A package manager writes these, and can write them again. */
const LOCKFILE = /(?:\.lockb?|-lock\.(?:json|yaml)|\bgo\.sum)$/
const onlyLockfiles: Test = ({ operands: [, ...paths] }) =>
  paths.length > 0 &&
  paths.every((path, at) => LOCKFILE.test(path) || (at === 0 && path === 'HEAD' && paths.length > 1))
const unlessLockfiles =
  (test: Test): Test =>
  command =>
    test(command) && !onlyLockfiles(command)

export const GIT_RULES = [
  rule({
    id: 'git/discard-changes',
    decision: 'require_approval',
    why: 'Throws away changes that were never committed.',
    instead: 'git stash push',
    unless: onThrowaway,
    commands: {
      hg: command =>
        (/^(?:update|up)\b/.test(command.line) && has(command, '-C', '--clean')) ||
        /^(?:revert|purge|strip)\b/.test(command.line),
      jj: /^abandon/,
      'svn p4 fossil': /^(?:revert|clean)\b/,
      ...git({
        'checkout-index': isForced,
        'read-tree': command => has(command, '--reset') && has(command, '-u'),
        reset: command => hasLong(command, '--hard') || has(command, '--merge'),
        checkout: unlessLockfiles(
          command =>
            isForced(command) ||
            valuesOf(command, '--').length > 0 ||
            (!has(command, '-b', '-B', '--orphan', '--ours', '--theirs') &&
              (command.operands.length > 2 ||
                operandsMatch(/ (?:\.|\*|\.\/\S*|\S+\/|\S+\.(?:[jt]sx?|json|md|py|go|rs|lock|ya?ml))$/)(command))),
        ),
        restore: unlessLockfiles(command => !has(command, '--staged', '-S') || has(command, '--worktree', '-W')),
        switch: command => isForced(command) || has(command, '--discard-changes'),
        rm: command => isForced(command) && !has(command, '--cached', '-n'),
        submodule: command => isForced(command) && operandsMatch(/^submodule deinit/)(command),
        worktree: command => isForced(command) && operandsMatch(/^worktree remove/)(command),
      }),
    },
    hits: ['git -C app reset --hard', 'git checkout -- a.ts', 'git restore .'],
    spares: [
      'git reset --soft HEAD~1',
      'git checkout -b fix origin/main',
      'git restore --staged .',
      'git restore yarn.lock',
    ],
  }),
  rule({
    id: 'git/clean',
    decision: 'require_approval',
    why: 'Deletes files that git does not track, and so cannot bring back.',
    instead: 'git clean -nd',
    unless: onThrowaway,
    commands: git({
      clean: command => (isForced(command) || namesAny(/^clean\.requireForce=/i)(command)) && !has(command, '-n'),
    }),
    hits: ['git clean -xdf'],
    spares: ['git clean -fn'],
  }),
  rule({
    id: 'git/drop-work',
    decision: 'require_approval',
    why: 'Drops a stash, or a branch that may not be merged.',
    instead: 'git branch -d old',
    unless: onThrowaway,
    commands: git({
      stash: operandsMatch(/^stash (?:drop|clear)/),
      branch: command => has(command, '-D') || (has(command, '-d', '--delete') && isForced(command)),
      'update-ref': command => has(command, '-d'),
    }),
    hits: ['git stash clear', 'git branch -D old'],
    spares: ['git stash pop', 'git stash push -m drop'],
  }),
  rule({
    id: 'git/force-push',
    decision: 'require_approval',
    why: 'Overwrites or deletes remote commits that others may depend on.',
    instead: 'git push --force-with-lease',
    commands: git({
      push: command =>
        !has(command, '-n') &&
        (has(command, '-f', '--force', '--mirror', '-d', '--delete', '--prune') ||
          operandsMatch(/ [+:]\S/)(command) ||
          (has(command, '--force-with-lease') &&
            (has(command, '--all') || operandsMatch(/[~^]\d*:\S|[ :](?:main|master)$/)(command)))),
    }),
    hits: ['git push -uf origin', 'git push origin +main'],
    spares: ['git push origin HEAD:main', 'git commit -m "explain git push --force"'],
  }),
  rule({
    id: 'git/erase-history',
    decision: 'require_approval',
    why: 'Rewrites all history, or erases the means to recover lost commits.',
    commands: {
      bfg: () => true,
      ...git({
        'filter-branch': () => true,
        obliterate: () => true,
        'filter-repo': command => !has(command, '--analyze'),
        reflog: operandsMatch(/^reflog (?:expire|delete)/),
        gc: command => namesAny(/^(?:--prune|gc\.\w+expire\w*)=(?:now|all|0)/i)(command),
        prune: command => !has(command, '-n'),
      }),
    },
    hits: ['git reflog expire --all'],
    spares: ['git gc', 'git reflog'],
  }),
]
