// Package selftest runs the offline behaviour test on an install's own
// packages: its real agent loop, adapters and retry plugin, against a loopback
// model server that counts requests.
//
// The scenarios are the table in js/cases.mjs. This package starts them in a
// runtime and decides what their results mean.
package selftest

import (
	"context"
	"embed"
	"io/fs"
	"slices"

	"dsh-retry-five/patcher/msg"
)

// A Runtime is a program that may be able to run the test.
type Runtime struct {
	Path string
	// Electron says that Path is an app to run with ELECTRON_RUN_AS_NODE=1.
	// The caller must know that its fuses allow this, or a window opens.
	Electron bool
}

// A Target says where a build's packages are. The test only reads them.
type Target struct {
	// Archive is the absolute path of app.asar if the packages lie in it.
	Archive string
	// Packages gives the absolute folders of dsh-llm-pi-ai, dsh-agent-loop and
	// dsh-llm-retry, spelled through the archive as Electron does. Every other
	// package is resolved from these folders.
	Packages map[string]string
	// Sources holds, by package, bytes to load in place of its lib/index.js.
	Sources map[string][]byte
	// Host is a module to import before the packages, if any.
	Host string
	// Plugin is the source of a cordis plugin to mount in every case, if any:
	// before the adapters and llm-retry in some cases, and last in the others.
	Plugin []byte
}

// Options say what [Run] tests, and with what.
type Options struct {
	// Runtimes are tried in order. The first that starts and is Node 22.19 or later wins.
	Runtimes []Runtime
	// Subject is the build to test.
	Subject Target
	// Control is the same build unpatched. It runs only if something fails, to
	// tell a bad patch from a release that the test does not know how to drive.
	Control Target
	// Only lists the ids of the cases to run. Empty means all.
	Only []string
	// Full adds to "all" the cases that only the project's own tests run.
	Full bool
	// Progress, if not nil, is called from Run's goroutine as the subject's cases end.
	Progress func(done, total int)
}

// An Outcome is the verdict of a run.
type Outcome string

// The outcomes.
const (
	// Passed means that every case which this build can drive passed, the core ones among them.
	Passed Outcome = "passed"
	// Failed means that a case failed, or that only the control loads.
	Failed Outcome = "failed"
	// NotRun means that nothing is known about the subject.
	NotRun Outcome = "not-run"
)

// A Case is the result of one scenario.
type Case struct {
	ID     string
	Passed bool
	// Expected and Seen count requests.
	Expected, Seen int
	// Detail says in English what else was wrong.
	Detail string
}

// A Result holds no path, server address, credential or conversation text.
type Result struct {
	Outcome Outcome
	// Reason says why the test was not run, or that the subject does not load.
	Reason msg.Text
	// Runtime names what ran the test, such as "node 24.16.0".
	Runtime string
	// Cases are in the table's order, without those in NotDriven.
	Cases []Case
	// NotDriven lists the cases that this build cannot drive even unpatched.
	NotDriven []string
}

//go:embed js/*.mjs
var scripts embed.FS

// Files returns the test's scripts. Once they are copied to a folder with a
// target.json, "node main.mjs" runs them without this program.
func Files() fs.FS {
	files, err := fs.Sub(scripts, "js")
	if err != nil {
		panic(err) // The name is a valid constant.
	}
	return files
}

// Run tests opts.Subject. It returns an error only if ctx is done, and leaves
// no process or temporary file behind.
func Run(ctx context.Context, opts Options) (Result, error) {
	result := judge(ctx, opts)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	return result, nil
}

func judge(ctx context.Context, opts Options) Result {
	for _, runtime := range opts.Runtimes {
		subject, err := runWorker(ctx, runtime, job{target: opts.Subject, only: opts.Only, full: opts.Full}, opts.Progress)
		if err != nil {
			return noTempFolder
		}
		if subject.Runtime == "" {
			continue
		}
		var control report
		if failed := subject.failed(); len(failed) > 0 {
			control, err = runWorker(ctx, runtime, job{target: opts.Control, only: failed, control: true}, nil)
			if err != nil {
				return noTempFolder
			}
		}
		return compare(subject, control)
	}
	return Result{Outcome: NotRun, Reason: msg.T(
		"no Node 22.19 or later could be started",
		"无法启动 Node 22.19 或更新版本")}
}

var noTempFolder = Result{Outcome: NotRun, Reason: msg.T(
	"the temporary folder cannot be written",
	"无法写入临时文件夹")}

// compare blames the subject for each failure that the control does not share.
func compare(subject, control report) Result {
	result := Result{Outcome: Passed, Runtime: subject.Runtime}
	if !subject.Loaded && len(subject.Plan) > 0 {
		if control.Loaded {
			result.Outcome, result.Reason = Failed, msg.T(
				"the packages load unpatched, but not patched (%s)",
				"这些包未打补丁时可以加载，打补丁后无法加载（%s）", subject.loadProblem())
		} else {
			result.Outcome, result.Reason = NotRun, msg.T(
				"the test cannot load this release's packages, even unpatched (%s)",
				"即使未打补丁，测试也无法加载此版本的包（%s）", control.loadProblem())
		}
		return result
	}

	coreDriven := true
	for _, planned := range subject.Plan {
		if c := subject.result(planned); c.Passed || control.result(planned).Passed {
			result.Cases = append(result.Cases, c)
		} else {
			result.NotDriven = append(result.NotDriven, planned.ID)
			coreDriven = coreDriven && !planned.Core
		}
	}
	switch {
	case slices.ContainsFunc(result.Cases, func(c Case) bool { return !c.Passed }):
		result.Outcome = Failed
	case len(subject.Plan) == 0:
		result.Outcome, result.Reason = NotRun, msg.T(
			"the test has no such case",
			"测试中没有所指定的用例")
	case !coreDriven || len(result.Cases) == 0:
		result.Outcome, result.Reason = NotRun, msg.T(
			"the test cannot drive this release's packages, even unpatched",
			"即使未打补丁，测试也无法驱动此版本的包")
	}
	return result
}
