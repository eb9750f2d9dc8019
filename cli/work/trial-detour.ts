/** Preloaded by each Node process of a trial. */
import { detour } from '../trial/inside/detour.ts'
import { adaptToPermissions } from '../trial/inside/permissions.ts'
import { DETOUR_VARIABLE, type DetourSettings } from '../trial/plan.ts'

const given = process.env[DETOUR_VARIABLE]
if (given) {
  const settings = JSON.parse(given) as DetourSettings
  detour(settings)
  if (process.permission) adaptToPermissions(settings.addonRoots)
}
