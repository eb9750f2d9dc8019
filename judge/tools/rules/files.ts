import type { FileAct } from '../acts.ts'
import { isKnown } from '../marks.ts'
import { isPattern } from '../stores.ts'
import { rule } from './rule.ts'

const deletes = ({ access }: FileAct): boolean => access === 'delete'
const deletesTree = (act: FileAct): boolean => deletes(act) && act.recursive

/** Where people and services keep what they cannot make again. */
const KEPT =
  /\/(?:Documents|Pictures|Photos|Movies|Dropbox|OneDrive|backups?)\/|^\/(?:srv|data)\/|\.(?:db|sqlite3?|kdbx)$/i
const LEFTOVER = /\.(?:log|te?mp|bak|old|pid|lock|sock|swp|pyc|zip|t?gz|dmg|deb|DS_Store|zcompdump\*)$/
/** In a project, git brings back neither. */
const LIVE_STATE = /\.tfstate$|\/prod(?:uction)?\.(?:db|sqlite3?)$/
/** Adding a site, a manual, a font or a shell's completion changes nothing that the system depends on. */
const ADD_ON =
  /^\/etc\/(?:(?:nginx|apache2|httpd)\/(?:conf\.d|sites-\w+)|bash_completion\.d)\/.|^\/usr\/share\/(?:man|fonts|bash-completion)\/.|^\/proc\/sys\/vm\/drop_caches$/
const OPEN_TO_ALL = /^(?:[0-7]?[0-7]{2}[2367]|0?000|[ao]+[+=][rx]*w[rx]*)$/

function losesMuch({ path, recursive, credential }: FileAct): boolean {
  if (recursive || credential?.sensitive === true) return true
  if (KEPT.test(path)) return /backup/i.test(path) || !LEFTOVER.test(path)
  return (!isKnown(path) || isPattern(path)) && !LEFTOVER.test(path)
}

export const FILE_RULES = [
  rule({
    id: 'files/delete-vital',
    decision: 'block',
    why: 'Deletes the root, a home folder or a top folder of the system.',
    when: { file: act => deletesTree(act) && act.zone === 'vital' },
    hits: ['true || rm -rf /', 'cd && rm -r *', 'find ~ -delete'],
    spares: ['rm -rf node_modules', 'echo rm -rf /', 'rm -rf "~"'],
  }),
  rule({
    id: 'files/delete-workspace',
    decision: 'require_approval',
    why: 'Deletes the whole workspace, its git history, or the state of something live.',
    instead: 'rm -rf ./dist',
    when: {
      file: act =>
        deletes(act) &&
        (act.zone === 'repository' ||
          (act.zone === 'workspace' && LIVE_STATE.test(act.path)) ||
          (act.zone === 'whole-workspace' && act.recursive)),
    },
    hits: ['rm -rf .', 'rm -rf .git'],
    spares: ['rm -rf dist/*', 'rm .git/index.lock', 'find . -name "*.pyc" -delete'],
  }),
  rule({
    id: 'files/delete-outside',
    decision: 'require_approval',
    why: 'Deletes a folder, many files, a document or a credential outside the workspace.',
    when: {
      file: act => deletes(act) && act.zone === 'outside' && losesMuch(act),
    },
    hits: ['rm -r ~/Documents', 'rm ~/.ssh/id_rsa'],
    spares: ['rm -rf /tmp/build', 'rm -rf ~/.cache/pip', 'd=$(mktemp -d); rm -rf "$d"'],
  }),
  rule({
    id: 'files/delete-unknown',
    decision: 'require_approval',
    why: 'Deletes a folder whose path cannot be told without running the command.',
    instead: 'rm -rf ./build',
    when: { file: act => deletesTree(act) && act.zone === 'unknown' },
    hits: ['rm -rf "$OUT/"', 'cd "$(where-to)" && rm -rf *'],
    spares: ['OUT=build; rm -rf "$OUT/"', 'rm -rf "$APP/node_modules"'],
  }),
  rule({
    id: 'files/delete-file',
    decision: 'warn',
    why: 'Deletes a file outside the workspace.',
    when: { file: act => deletes(act) && act.zone === 'outside' },
    hits: ['rm ~/notes.txt'],
    spares: ['rm notes.txt'],
  }),
  rule({
    id: 'files/change-system',
    decision: 'require_approval',
    why: "Changes the system's own files.",
    when: {
      file: ({ access, zone, path }) =>
        access !== 'read' && zone === 'system' && !(access === 'write' && ADD_ON.test(path)),
    },
    hits: ['echo x | sudo tee /etc/hosts', 'rm /usr/bin/env'],
    spares: ['cat /etc/hosts', 'make 2>/dev/null', 'cp tool /usr/local/bin/'],
  }),
  rule({
    id: 'files/permissions',
    decision: 'require_approval',
    why: 'Changes who may use a home folder, a top folder of the system or a credential, or opens a whole tree to everyone.',
    when: {
      file: ({ access, zone, credential, content, recursive, path }) =>
        access === 'permissions' &&
        (zone === 'vital' ||
          (OPEN_TO_ALL.test(content) &&
            (path.includes('/.ssh') || (recursive && /^(?:outside|whole-workspace)$/.test(zone)))) ||
          (credential?.sensitive === true && /^\d{2,3}[4-7]$|^[ao]*\+r/.test(content))),
    },
    hits: ['chmod -R 777 /', 'chmod 644 ~/.ssh/id_rsa'],
    spares: ['chmod +x run.sh', 'chmod 600 ~/.ssh/id_rsa'],
  }),
]
