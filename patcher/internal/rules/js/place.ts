// Where an agent is, by either of two ways, since a release may lack one.

import type { Place } from './dsh.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'

/** By agent: the step that it last announced. */
export const announced = new WeakMap<object, Place>()

export function placeOf(agent: object): Place | undefined {
  return maybe(() => peek.at(agent)) ?? announced.get(agent)
}
