/**
 * import-in-the-middle in one file. The wrappers that it generates import `register` and `ModuleBinder` from
 * `lib/register.js` beside the URL that it is given, which is where the build puts this bundle.
 */
export { createHook, supportsSyncHooks } from 'import-in-the-middle/create-hook.mjs'
export { importHooks, ModuleBinder, register } from 'import-in-the-middle/lib/register.js'
