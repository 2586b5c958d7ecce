// Gives a tool call an id where its gateway sent none, or one that another call of the reply has.
// DSH would run such calls, but their log would not open again.

/**
 * Returns the function that takes each call of one reply, and gives the id under which it goes on.
 * That is nothing for a call that has come before, since the model may have meant it once or twice.
 */
export function callIds(): (id: string | undefined, name: string, args: string) => string | undefined {
  const calls: { id: string, name: string, args: string }[] = []

  return (given, name, args) => {
    // In Responses, pi-ai joins the call's id and its item's with a bar, and spells out one that is missing.
    const [id = ''] = (given ?? '').replace(/^(undefined|null)\|/, '|').split('|')
    const namesakes = id === '' ? [] : calls.filter(call => call.id === id)
    if (namesakes.some(call => call.name === name && call.args === args)) return undefined
    calls.push({ id, name, args })
    if (id !== '' && namesakes.length === 0) return given
    return `call_${process.getBuiltinModule('node:crypto').randomBytes(12).toString('hex')}`
  }
}
