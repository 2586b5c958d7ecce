// What this copy has seen at work, from which /retries tells the layers that are missing.

const nothing = () => ({ since: Date.now(), stream: false, guard: false, wire: false, noTimeout: false })

/** Since this copy started, or last let a request pass. Copies of other releases read it too. */
export const seen = nothing()

export function seeAnew(): void {
  Object.assign(seen, nothing())
}
