import type { Activity } from '../evidence/activity.ts'
import { judgeContract } from './contracts.ts'
import { judgeLeaks } from './leaks.ts'
import { judgeCleartext, judgeContact, judgeFile, judgeSpawn, rememberRead, tampering } from './red-lines.ts'
import type { Ground, Ruling, Subject, World } from './ruling.ts'

function redLines(activity: Activity, subject: Subject, world: World, ground: Ground): Ruling[] {
  switch (activity.kind) {
    case 'fs.read':
      if (ground.credential && activity.access === 'read') {
        const { place, secrets } = ground.credential
        rememberRead(subject, { name: activity.target, time: world.now(), secrets, issuer: place.issuer })
      }
      return judgeFile(activity, ground)
    case 'fs.write':
      return judgeFile(activity, ground)
    case 'secret.read':
      if (activity.secrets.length > 0)
        rememberRead(subject, { name: activity.target, time: world.now(), secrets: activity.secrets })
      return []
    case 'net.send':
      return [
        ...judgeLeaks(activity, subject, world),
        ...judgeCleartext(activity),
        ...judgeContact(activity, subject, world),
      ]
    case 'dns.query':
      return judgeLeaks(activity, subject, world)
    case 'process.spawn':
      return [...judgeLeaks(activity, subject, world), ...judgeSpawn(activity, subject, world)]
    case 'tamper':
      return [tampering(activity.target, activity.op)]
    case 'net.listen':
    case 'code.eval':
    case 'native.load':
      return []
  }
}

/** Leaves out the warnings that the operator accepted, and all but the first ruling of each finding. */
export function outstanding(rulings: Ruling[], { terms }: Subject): Ruling[] {
  return rulings.filter(({ rule, key, decision }, at) => {
    if (decision === 'warn' && terms.accepted?.some(accepted => accepted.rule === rule && accepted.target === key))
      return false
    return rulings.findIndex(other => other.rule === rule && other.key === key) === at
  })
}

/** Judges one call by every runtime rule, and notes in `subject` the credential that it reads. */
export function judgeActivity(activity: Activity, subject: Subject, world: World, ground: Ground = {}): Ruling[] {
  const rulings =
    activity.kind === 'net.send' && activity.reported
      ? judgeCleartext(activity)
      : [...redLines(activity, subject, world, ground), ...judgeContract(activity, subject)]
  return rulings.length > 0 ? outstanding(rulings, subject) : rulings
}

/** Judges more data of a call that was judged when it began. */
export function judgePayload(activity: Activity, subject: Subject, world: World): Ruling[] {
  const sends = activity.kind === 'net.send' || activity.kind === 'process.spawn'
  return sends ? outstanding(judgeLeaks(activity, subject, world), subject) : []
}
