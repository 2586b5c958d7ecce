package selftest

import "context"

// JudgeWith runs the control of opts once for many subjects, since to load the
// packages costs more than a case does. The function that it returns runs one of
// opts.Only on a subject, with no second try, and judges it as [Run] does.
func JudgeWith(ctx context.Context, opts Options) func(subject Target, id string) Result {
	control := runTwice(ctx, job{runtime: opts.Runtimes[0], target: opts.Control, only: opts.Only, control: true})
	return func(subject Target, id string) Result {
		return compare(runOnce(ctx, job{runtime: opts.Runtimes[0], target: subject, only: []string{id}}), control)
	}
}
