import vm from 'node:vm'
import { dig } from '../../evidence/values.ts'
import { actorOutside } from '../attribution.ts'
import { hook, throwing } from '../hook.ts'
import { report } from '../observer.ts'

/** Each function, and the place of its options. */
const OPTIONS_AT = {
  Script: 1,
  createScript: 1,
  runInThisContext: 1,
  runInContext: 2,
  runInNewContext: 2,
  compileFunction: 2,
  SourceTextModule: 1,
}

/** `eval` and `Function` cannot be hooked without changing what they mean. What their code does is still seen. */
export function hookVm(): void {
  for (const [op, at] of Object.entries(OPTIONS_AT)) {
    hook(vm, op, `vm.${op}`, (args, _self, trap) => {
      const actor = actorOutside(/^node:/, trap)
      const name = typeof args[at] === 'string' ? args[at] : (dig(args[at], 'filename') ?? dig(args[at], 'identifier'))
      const refusal =
        actor && report(actor, { kind: 'code.eval', op, target: typeof name === 'string' ? name : `vm.${op}` }).refusal
      return refusal && throwing(refusal)
    })
  }
}
