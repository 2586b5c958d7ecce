/** Returns the result of some work that a release may not allow, or nothing if it throws. */
export function maybe<Result>(work: () => Result): Result | undefined {
  try {
    return work()
  } catch {
    return undefined
  }
}
