/** A process that outlives a short task, to finish the scans that took longer than the task did. */
import { setPriority, constants } from 'node:os'
import { redactWithEnvironment } from '../../evidence/secrets/environment.ts'
import { type Handover, Surveyor } from './surveyor.ts'

const { state, profile, plugins } = JSON.parse(process.argv[2] ?? '') as Handover
setPriority(constants.priority.PRIORITY_LOW)
const surveyor = new Surveyor(state, profile, redactWithEnvironment)
// The next run tries a failed scan again, and says why it fails.
for (const plugin of plugins) await surveyor.survey(plugin).catch(() => {})
surveyor.close()
