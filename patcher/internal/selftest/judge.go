package selftest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"dsh-retry-five/patcher/msg"
)

func judge(ctx context.Context, opts Options) Result {
	var cause trouble
	for _, runtime := range opts.Runtimes {
		run := runTwice
		if opts.Strict {
			run = runOnce
		}
		subject := run(ctx, job{runtime: runtime, target: opts.Subject, only: opts.Only, rows: opts.Rows, onNews: counter(opts.Progress)})
		if subject.Runtime == "" {
			cause = cmp.Or(subject.Trouble, cause)
			continue
		}
		var control report
		if opts.Strict {
			control = subject.flawless()
		} else if ids := subject.doubtful(); len(ids) > 0 && subject.needsControl() {
			control = runTwice(ctx, job{runtime: runtime, target: opts.Control, only: ids, rows: opts.Rows, control: true})
		}
		result := compare(subject, control)
		result.Runtime, result.SecondTry = subject.Runtime, subject.secondTry
		return result
	}
	if cause != "" {
		return spoiled(Result{}, cause)
	}
	return Result{Outcome: NotRun, Reason: msg.T(
		"no Node 22.19 or later could be started",
		"无法启动 Node 22.19 或更新版本")}
}

// runTwice runs j, and then once more what failed, so that no passing mishap decides.
func runTwice(ctx context.Context, j job) report {
	r := runOnce(ctx, j)
	again := r.doubtful()
	if len(again) == 0 && (r.Runtime != "" || r.Trouble == "") || ctx.Err() != nil {
		return r
	}
	if r.Runtime != "" {
		j.only = again
	}
	j.gentle = r.troubled()
	second := runOnce(ctx, j)
	for _, id := range again {
		delete(r.Ended, id)
		if second.Ended[id].Passed {
			r.secondTry = append(r.secondTry, id)
		}
	}
	// A shortage can make a package seem to be missing.
	r.Trouble, r.HookOff, r.LoadError, r.Lacks = "", false, "", nil
	r.add(second)
	return r
}

// counter returns the function that tells progress of each case's first end.
func counter(progress func(done, total int)) func(report) {
	if progress == nil {
		return nil
	}
	var all report
	told := -1
	return func(news report) {
		for all.add(news); all.loaded() && told < len(all.Ended); {
			told++
			progress(told, len(all.Plan))
		}
	}
}

// needsControl reports whether something failed that the release could be the cause of.
func (r report) needsControl() bool {
	return !r.HookOff && slices.ContainsFunc(r.Plan, func(p planned) bool {
		e := r.ending(p)
		return !e.Passed && !e.Harm && e.Trouble == ""
	})
}

// flawless returns a control that loads and passes all of r's cases, and so excuses none.
func (r report) flawless() report {
	control := report{Loaded: new(true), Ended: map[string]ending{}}
	for _, p := range r.Plan {
		control.Ended[p.ID] = ending{Case: Case{Passed: true}}
	}
	return control
}

// compare blames the subject for harm, and for each failure that neither the
// control shares nor the machine may have caused. If that leaves no blame, a layer
// whose cases went as they do with the heart alone is missing.
func compare(subject, control report) Result {
	if len(subject.Plan) == 0 {
		return Result{Outcome: NotRun, Reason: msg.T("the test has no such case", "测试中没有所指定的用例")}
	}
	if !subject.loaded() || subject.HookOff {
		return compareLoads(subject, control)
	}

	result := Result{Outcome: Passed, Lacks: subject.Lacks}
	var cause trouble
	var bare []planned
	coreDriven := true
	for _, p := range subject.Plan {
		switch own, unpatched := subject.ending(p), control.ending(p); {
		case !own.Passed && own.Trouble == "" && unpatched.Passed && own.noWorseThan(unpatched):
			bare = append(bare, p)
			fallthrough
		case own.Passed, own.Harm, own.Trouble == "" && (unpatched.Passed || unpatched.Trouble == "" && own.exceeds(unpatched)):
			result.Cases = append(result.Cases, own.Case)
		case own.Trouble != "", unpatched.Trouble != "":
			cause = cmp.Or(cause, own.Trouble, unpatched.Trouble)
		default:
			result.NotDriven = append(result.NotDriven, p.ID)
			coreDriven = coreDriven && !p.Core
		}
	}
	passed := slices.DeleteFunc(slices.Clone(result.Cases), func(c Case) bool { return !c.Passed })
	if len(passed)+len(bare) < len(result.Cases) {
		result.Outcome = Failed
		return result
	}
	result.Cases = passed
	for _, p := range bare {
		result.NotDriven, result.Missing = append(result.NotDriven, p.ID), union(result.Missing, p.Layer)
	}
	switch {
	case cause != "":
		return spoiled(result, cause)
	case !coreDriven || len(result.Cases) == 0:
		result.Outcome, result.Reason = NotRun, msg.T(
			"the test cannot drive this release's packages, even unpatched",
			"即使未打补丁，测试也无法驱动此版本的包")
		if len(result.Lacks) > 0 {
			result.Reason = msg.T("%s (%s)", "%s（%s）", result.Reason, lacks(result.Lacks))
		}
	}
	return result
}

// compareLoads judges a subject that did not get as far as its cases.
func compareLoads(subject, control report) Result {
	switch {
	case subject.Trouble != "":
		return spoiled(Result{}, subject.Trouble)
	case subject.HookOff:
		return Result{Outcome: Failed, HookOff: true, Reason: msg.T(
			"the hook does not take effect, so the app would run unpatched",
			"钩子未能生效，应用仍会以未打补丁的状态运行")}
	case control.loaded():
		return Result{Outcome: Failed, Reason: msg.T(
			"the packages load unpatched, but not patched (%s)",
			"这些包未打补丁时可以加载，打补丁后无法加载（%s）", subject.loadProblem())}
	case control.Trouble != "":
		return spoiled(Result{}, control.Trouble)
	}
	return Result{Outcome: NotRun, Lacks: control.Lacks, Reason: msg.T(
		"the test cannot load this release's packages, even unpatched (%s)",
		"即使未打补丁，测试也无法加载此版本的包（%s）", control.loadProblem())}
}

func spoiled(result Result, cause trouble) Result {
	result.Outcome, result.Reason, result.Machine = NotRun, troubles[cause], true
	return result
}

func (r report) loadProblem() msg.Text {
	switch {
	case len(r.Lacks) > 0:
		return lacks(r.Lacks)
	case r.LoadError == "":
		return msg.T("the runtime stopped", "运行时中途退出")
	}
	return msg.Text{EN: r.LoadError, ZH: r.LoadError}
}

func lacks(packages []string) msg.Text {
	return msg.T("the install lacks %s", "此安装缺少 %s", msg.Text{EN: strings.Join(packages, ", "), ZH: strings.Join(packages, "、")})
}
