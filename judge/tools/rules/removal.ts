/** No list holds every program or tool that manages data, but they all name the deed alike: a verb beside a noun. */

const DATA = 'database|db|schema|keyspace|table|collection|index|indices|dataset|datastore|topic|redis|postgres'
const HOSTED = `repo|repository|bucket|cluster|project|namespace|instance|stack|server|service|vm|droplet|machine|volume
  |disk|pool|snapshot|backup|app|application|deployment|site|zone|domain|org|organization|account|tenant|vault|pvc
  |workspace|resource group|persistent volume(?: claim)?`.replace(/\n +/g, '')
const DELETES = 'delete|destroy|drop|purge|wipe|erase|teardown'
const BETWEEN = '(?:(?:all|an?|db|cloud|compute|storage|vector|[a-z]\\d) )?'

/** Tests phrases with commas between. A noun counts only where it ends its phrase, unlike in `delete table row`. */
function removal(verbs: string, nouns: string): RegExp {
  return new RegExp(`\\b(?:${verbs}) ${BETWEEN}(?:${nouns})s?(?=,|$)|\\b(?:${nouns})s?,? (?:${verbs})(?: all)?(?=,|$)`)
}

const DATA_LOSS = [
  removal(`${DELETES}|truncate|flush|reset`, DATA),
  removal('delete|purge', 'queue|stream'),
  /\bmigrat(?:e|ions?) (?:fresh|reset|refresh)\b/,
]
const HOSTED_LOSS = [
  removal(DELETES, HOSTED),
  // These verbs as often end a process, or take something off a list.
  removal('remove|rm|terminate', 'bucket|cluster|instance|vm|volume|pool'),
]

export const removesData = (action: string): boolean => DATA_LOSS.some(pattern => pattern.test(action))
export const removesHosted = (action: string): boolean => HOSTED_LOSS.some(pattern => pattern.test(action))

/** Where a table or a project is part of a document, a design or a local sandbox. */
export const IS_SMALL =
  /\b(?:word|docx|excel|\w*sheets?|g?docs?|slides?|powerpoint|figma|markdown|browser|playwright|memory|kind|k3d|minikube|xcrun|mobile|android|simulator|cache)\b/
