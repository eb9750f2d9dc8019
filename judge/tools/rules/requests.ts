/** Which requests leave the machine, and which delete something at a service. */
import { reachOf } from '../../../evidence/destination.ts'
import type { SendAct } from '../acts.ts'
import { wordsOf } from '../command.ts'
import { isMinorRoute, removesHosted } from './removal.ts'

const HOSTED_RESOURCE =
  /^\/repos\/[^/]+\/[^/]+\/?$|\/(?:projects|repositories|databases|clusters|namespaces|instances|droplets|servers|zones|buckets|volumes|apps)\/[^/]+\/?$/
/** A machine for trying things out: by its name, or a container's, which has no dot. */
const FOR_TRIALS =
  /(?:^|[.-])(?:dev|test|staging|sandbox|mock\w*|httpbin|jsonplaceholder|reqres|dummyjson|echo)(?:[.-]|$)|^[^.:]+$/
const DELETING_ROUTE =
  /\/(?:do|bulk|batch)?[_-]?(?:delete|destroy|purge|wipe|truncate)(?:[_-]?(?:all|series|batch))?\/?$/i
/** Elasticsearch, CouchDB, Qdrant and Meilisearch. */
const STORE_PORTS = [9200, 5984, 6333, 7700]

export const leaves = ({ host }: SendAct): boolean => host === undefined || reachOf(host) !== 'loopback'

export const emptiesStore = ({ method, port = 0, route = '', body }: SendAct): boolean =>
  /<delete><query>\*:\*/.test(body) ||
  /\/(?:_delete_by_query|tsdb\/delete_series)$/.test(route) ||
  (method === 'DELETE' && STORE_PORTS.includes(port) && !/\/(?:_doc|documents|_search)\/./.test(route))

export function deletesHosted(act: SendAct): boolean {
  const { method, host, route = '', uploads, body } = act
  const mutations = /\bmutation\b/.test(body) ? (body.match(/\b[a-z]\w{1,60}(?= ?\()/g) ?? []) : []
  const deletes =
    method === 'DELETE' ||
    removesHosted({ kind: 'tool', words: '', action: mutations.map(wordsOf).join() }) ||
    ((method === 'POST' || uploads) && DELETING_ROUTE.test(route))
  if (!deletes || !leaves(act)) return false
  if (method === 'DELETE' && HOSTED_RESOURCE.test(route)) return true
  return host !== undefined && !FOR_TRIALS.test(host.replace(/\.dev$/, '.com')) && !isMinorRoute(route)
}
