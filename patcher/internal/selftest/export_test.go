package selftest

import "context"

// JudgeOnce is [Run] on the first runtime, but that a case which fails on the subject has no second try.
func JudgeOnce(ctx context.Context, opts Options) Result {
	subject := runOnce(ctx, job{runtime: opts.Runtimes[0], target: opts.Subject})
	return compare(subject, runTwice(ctx, job{runtime: opts.Runtimes[0], target: opts.Control, only: subject.doubtful(), control: true}))
}

// JudgeWith runs the control of opts once for many subjects, since to load the
// packages costs more than a case does. The function that it returns runs one of
// opts.Only on a subject, with no second try, and judges it as [Run] does.
func JudgeWith(ctx context.Context, opts Options) func(subject Target, id string) Result {
	control := runTwice(ctx, job{runtime: opts.Runtimes[0], target: opts.Control, only: opts.Only, control: true})
	return func(subject Target, id string) Result {
		return compare(runOnce(ctx, job{runtime: opts.Runtimes[0], target: subject, only: []string{id}}), control)
	}
}
