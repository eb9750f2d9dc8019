/** No list holds every program or tool that manages data, but they all name the deed alike: a verb beside a noun. */

const DATA = 'database|db|schema|keyspace|table|collection|index|indices|dataset|datastore|topic|queue|stream'
const HOSTED = `repo|repository|bucket|cluster|project|namespace|instance|stack|server|vm|droplet|machine|volume|disk
  |snapshot|backup|app|application|deployment|site|zone|domain|org|organization|account|tenant|vault|workspace|pvc
  |(?:resource|node|volume) (?:group|claim)|persistent volume`.replace(/\n +/g, '')
const DELETES = 'delete|destroy|drop|purge|wipe|terminate|erase|remove|rm|teardown'
/** `db` in `delete db instance`, or `all` in `drop all tables`. */
const BETWEEN = '(?:[a-z\\d]+ )?'

function removal(verbs: string, nouns: string): RegExp {
  return new RegExp(`\\b(?:${verbs}) ${BETWEEN}(?:${nouns})s?(?=,|$)|\\b(?:${nouns})s?,? (?:${verbs})(?: all)?(?=,|$)`)
}

/** Each tests phrases with commas between: a noun counts only where it ends its phrase, unlike in `delete table row`. */
export const REMOVES_DATA = removal(`${DELETES}|truncate|flush|reset`, DATA)
export const REMOVES_HOSTED = removal(DELETES, HOSTED)

/** Where a table or a project is part of a document, a design or a local sandbox. */
export const IS_SMALL =
  /\b(?:word|docx|excel|sheets?|slides?|powerpoint|figma|markdown|browser|playwright|memory|kind|k3d|minikube|xcrun|cache)\b/
