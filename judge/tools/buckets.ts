/** How the clouds' storage programs spell a remote path and a mirror. */
import { type Command, has } from './command.ts'

export const BUCKET = /^[\w-]{2,}:/

/** It deletes whatever the target has and the source lacks. */
export const mirrors = (command: Command): boolean =>
  /^(?:s3 |storage )?(?:r?sync|mirror) /.test(command.line) &&
  (command.program === 'rclone' ||
    has(command, '-d', '--remove') ||
    command.args.some(arg => arg.startsWith('--delete')))
