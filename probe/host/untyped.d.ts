declare module 'import-in-the-middle/create-hook.mjs' {
  import type { LoadHookSync, ResolveHookSync } from 'node:module'
  export function supportsSyncHooks(): boolean
  export function createHook(meta: { url: string }): {
    applyOptions(options: { include: string[] }): void
    resolveSync: ResolveHookSync
    loadSync: LoadHookSync
  }
}

declare module 'import-in-the-middle/lib/register.js' {
  export const importHooks: ((url: string, exports: Record<string, unknown>, specifier: string) => void)[]
  export const ModuleBinder: unknown
  export const register: unknown
}

declare module 'dc-polyfill' {
  export { default } from 'node:diagnostics_channel'
}
