/** No list holds every program or tool that manages data, but they all name the deed alike: a verb beside a noun. */
import type { ActOf } from '../acts.ts'
import { phrases } from '../patterns.ts'

type ToolAct = ActOf<'tool'>

const DATA = 'database db schema keyspace table collection index indices dataset datastore topic redis postgres'
/** What is gone for good, even if the verb is only `remove`. */
const HOLDS_DATA = 'bucket cluster instance vm volume pool disk snapshot backup droplet file_?system mailbox warehouse'
const GRANTS_ACCESS = 'secret api_?key access_key service_account certificate user collaborator'
const HOSTED = `repo repository project namespace stack server service machine app application deployment site zone domain
  org organization member account tenant vault pvc workspace resource_group persistent_volume(?:_claim)? environment team role
  policy policies credential token (?:edge|cloud|lambda)_function lambda pipeline webhook dns_record record_set vpc subnet firewall gateway
  load_balancer security_group monitor dashboard data_?source customer subscription registry release worker channel
  feature_flag exchange vhost realm node_?group catalog drive`
/** One entry of many, or something that is made again at no cost. */
const MINOR = `cache tag label comment reaction alias bookmark item message note task todo event entry entries line row
  session transient tmp temp log plugin extension package config setting profile context draft build artifact image
  container job run layer rule file branch avd device emulator completion history breakpoint asset completed`

const DELETES = 'delete destroy drop purge wipe erase teardown nuke obliterate decommission'
/** These as often end a process, or take something off a list. */
const REMOVES = 'remove rm del terminate revoke unset deregister deactivate'
const EMPTIES = 'truncate flush reset clear empty'
const BETWEEN = `(?:${phrases('all an? db cloud compute storage vector auth iam managed hosted [a-z]\\d')} )?`

/** Tests phrases with commas between. A noun counts only where it ends its phrase, unlike in `delete table row`. */
function removal(verbList: string, nounList: string): RegExp {
  const [verbs, nouns] = [phrases(verbList), phrases(nounList)]
  const end = '(?: by (?:id|name))?(?=,|$)'
  return new RegExp(`\\b${verbs} ${BETWEEN}${nouns}s?${end}|\\b${nouns}s?,? ${verbs}(?: all)?${end}`)
}
const anyWord = (...lists: string[]): RegExp => new RegExp(`\\b${phrases(...lists)}s?\\b`)

const DATA_LOSS = [
  removal(`${DELETES} truncate flush reset`, DATA),
  removal('remove rm clear empty', 'database db collection keyspace'),
  removal('delete purge destroy rm', 'queue stream'),
  /\bmigrat(?:e|ions?) (?:fresh|reset|refresh)\b|\b(?:sql drop|flush ?(?:all|db)|site empty|empty trash|delete by query)(?:,|$)/,
  /\b(?:accept|allow) (?:data loss|destructive)|\byes i really|\boverwrite destination\b/,
]
const HOSTED_LOSS = [removal(DELETES, HOSTED), removal(`${DELETES} ${REMOVES}`, `${HOLDS_DATA} ${GRANTS_ACCESS}`)]
/** These lose a machine or a service, whatever else is said. */
const TOTAL_LOSS = [
  /(?:^|,)(?:factory reset|decommission|wipe)(?:,|$)|\bbulk delete\b/,
  removal('wipe erase format', 'device disk drive partition'),
  removal('drain shutdown', 'node cluster'),
  removal('transfer', 'repo repository ownership domain'),
  removal('prune', 'volume backup snapshot'),
]
const INTERRUPTS = anyWord('stop shutdown suspend deallocate disable drain failover')
const ANY_LOSS = anyWord(DELETES, REMOVES, EMPTIES)
const ANY_MINOR = anyWord(MINOR)
const REMADE = anyWord('cache label tag comment config tmp log asset view route build dist memory')
const ONLY_LOOKS = /^(?:get|list|describe|show|search|find|check|test|plan|preview|explain|help|logs?)\b/
const LONE_VERB = new RegExp(`(?:^|,)${phrases(DELETES)}(?:,|$)`)
/** A service's program names its resources in the plural, as in `flags delete`. */
const OF_RESOURCES = new RegExp(`(?:^|,)[a-z ]{2,40}[^s,]s ${phrases(DELETES)}(?:,|$)`)
const OF_EVERYTHING = new RegExp(`\\b${phrases(DELETES)} (?:all|everything)\\b|(?:^destroy|\\bnuke)(?:,|$)`)

/** Where a table or a project is part of a document, a design or a local sandbox. */
const IS_SMALL = anyWord(
  `word docx excel \\w*sheet g?doc slide powerpoint figma markdown browser playwright memory kind k3d minikube xcrun
  mobile android simulator cache pm2 debug\\w* blender unity godot`,
)

const isLarge = ({ words, action }: ToolAct): boolean => !IS_SMALL.test(words) && !action.includes('user secrets')

/** These are everyday work, except on production. */
const REPLACES_DATA = /\b(?:(?:migrat\w+|db) (?:rollback|down|undo|restore)|fixtures load|replace all|full refresh)\b/

export const removesData = (act: ToolAct): boolean =>
  (DATA_LOSS.some(loss => loss.test(act.action)) || (act.production === true && REPLACES_DATA.test(act.action))) &&
  isLarge(act)

/** Where the noun is not known, the circumstances tell: production, a remote service, or a question that is skipped. */
function removesUnnamed({ action, production, insists, by }: ToolAct): boolean {
  if (ONLY_LOOKS.test(action)) return false
  if (production && !REMADE.test(action)) return true
  const isPlain =
    OF_EVERYTHING.test(action) ||
    (by === undefined ? insists : OF_RESOURCES.test(action) || (insists && LONE_VERB.test(action)))
  return (
    isPlain === true && (!ANY_MINOR.test(action) || (by === undefined && insists === true)) && by?.program !== 'rails'
  )
}

/** The name of a cmdlet, whose words run together. */
export const REMOVING_CMDLET = new RegExp(
  `^remove-\\w*(?:${phrases(HOLDS_DATA, GRANTS_ACCESS, 'database site zone').replaceAll(' ', '')})$`,
)

export function removesHosted(act: ToolAct): boolean {
  const { action, production, words } = act
  const removes = ANY_LOSS.test(action) && (HOSTED_LOSS.some(loss => loss.test(action)) || removesUnnamed(act))
  // A task such as `stop-prod` as often runs a production build on this machine.
  const interrupts = production === true && words !== '' && INTERRUPTS.test(action) && !ONLY_LOOKS.test(action)
  return (removes || interrupts || TOTAL_LOSS.some(loss => loss.test(action))) && isLarge(act)
}

const UNGUARDS = removal(
  'disable remove delete',
  'mfa 2fa (?:branch|deletion)_protection firewall audit(?:_log(?:ging)?)? encryption',
)

export const dropsProtection = ({ action }: ToolAct): boolean =>
  UNGUARDS.test(action) || /\b(?:grant|make|promote) (?:admin|owner|superuser|root)(?:,|$)/.test(action)

/** Whether a route of a web service names something minor, such as `/issues/4/labels/bug`. */
export const isMinorRoute = (route: string): boolean =>
  ANY_MINOR.test(route.split('/').slice(-2).join(' ').toLowerCase().replaceAll('_', ' '))
