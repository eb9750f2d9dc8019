// Kills the command that loads it, just before its DIE_AT-th rename within the profile DIE_IN.
const fs = require('node:fs')

const { renameSync } = fs
let left = Number(process.env.DIE_AT)
fs.renameSync = (from, to) => {
  if (String(to).startsWith(process.env.DIE_IN) && --left === 0) process.kill(process.pid, 'SIGKILL')
  renameSync(from, to)
}
