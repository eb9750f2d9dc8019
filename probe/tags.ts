/** A constructor that returns its argument makes a subclass put its private fields on that object. */
class Adopt {
  constructor(target: object) {
    return target
  }
}

export interface Tags<T> {
  get(target: object): T | undefined
  set(target: object, value: T): void
}

/**
 * Like a WeakMap, and as invisible, but kept in a private field of each key. Short-lived keys, such as requests, make
 * a WeakMap dear: its entries survive young collections, and keep all that they point to alive with them.
 */
export function tags<T>(): Tags<T> {
  return class Tag extends Adopt {
    #value: T | undefined

    static get(target: object): T | undefined {
      return #value in target ? target.#value : undefined
    }

    static set(target: object, value: T): void {
      const tagged = #value in target ? target : new Tag(target)
      tagged.#value = value
    }
  }
}
