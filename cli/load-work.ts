import { createRequire } from 'node:module'

/** Each file in `cli/work/` is a bundle of its own, so that no command pays for another's libraries. */
export const loadWork = <Module>(name: string): Module => createRequire(import.meta.url)(`./work-${name}.cjs`) as Module
