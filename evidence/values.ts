export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** The value at a path of keys, or `undefined` where the path leaves the objects. */
export function dig(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((at, key) => (isRecord(at) ? at[key] : undefined), value)
}

export function getOrCreate<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  create: () => V,
): V {
  let value = map.get(key)
  if (value === undefined) map.set(key, (value = create()))
  return value
}

/** `Map.groupBy`, which Node 20 lacks. The commands that need no DSH run there too. */
export function groupBy<K, V>(items: Iterable<V>, keyOf: (item: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>()
  for (const item of items) getOrCreate(groups, keyOf(item), () => []).push(item)
  return groups
}

/** A copy of JSON data, with each text in it changed. */
export function mapTexts<T>(data: T, change: (text: string) => string): T {
  return JSON.parse(
    JSON.stringify(data, (_key, value: unknown) => (typeof value === 'string' ? change(value) : value)),
  ) as T
}
