/** A row in a trial's DSH. */
export { apply } from '../trial/inside/row.ts'
