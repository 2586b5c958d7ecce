// Package selftest runs the offline behaviour test on an install's own
// packages: its real agent loop, adapters and retry plugin, against a loopback
// model server that counts requests.
//
// The scenarios are the rows in js/cases*.mjs. This package starts them in a
// runtime and decides what their results mean.
package selftest

import (
	"context"
	"embed"
	"io/fs"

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
	// Host is the app's host-module-fallback.mjs, to start before the packages, if any.
	Host string
	// HostSource, if not nil, is loaded in place of Host, at Host's own address.
	HostSource []byte
	// HookFiles, if not nil, holds by name what Host's block finds in the backup folder.
	HookFiles map[string][]byte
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
	// It excuses a request or a tool run too many only in a layer's case, and only
	// if it makes as many itself.
	Control Target
	// Only lists the ids of the cases to run. Empty means all but those that
	// run only by name, and "named" means all of those.
	Only []string
	// Rows, if not nil, holds modules like those in testdata/rows, whose rows are added.
	Rows fs.FS
	// Strict excuses nothing: there is no second try and no control, and every layer must work.
	Strict bool
	// Progress, if not nil, is called from Run's goroutine as the subject's cases end.
	Progress func(done, total int)
}

// An Outcome is the verdict of a run.
type Outcome string

// The outcomes.
const (
	// Passed means that every case which this build can drive passed, the core ones among them.
	Passed Outcome = "passed"
	// Failed means that a case did harm or failed twice, that only the control
	// loads, or that the hook does not take effect.
	Failed Outcome = "failed"
	// NotRun means that too little is known about the subject, because of the
	// release or the machine.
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
	// Reason says why the test was not run, or why it failed before any case.
	Reason msg.Text
	// Machine says that the Reason lies in the machine, so a later run may do better.
	Machine bool
	// HookOff says that the hook leaves the packages unpatched.
	HookOff bool
	// Runtime names what ran the test, such as "node 24.16.0".
	Runtime string
	// Cases are in the table's order, without those in NotDriven and those that the machine spoiled.
	Cases []Case
	// SecondTry lists the cases that passed only when they were run again.
	SecondTry []string
	// NotDriven lists the cases that this build cannot drive even unpatched, and those of a missing layer.
	NotDriven []string
	// Lacks names the packages that cases needed and the build does not have.
	Lacks []string
	// Missing names the layers that do not work on this build, though the heart does:
	// "guard", "wire", "summary", "hang", "emoji" or "patience". They fail no run.
	Missing []string
}

// Those in js/apply serve only this program, which tests changes that are not yet written.
var (
	//go:embed js
	scripts embed.FS
	//go:embed js/*.mjs
	standalone embed.FS
)

// Files returns the test's scripts. Once they are copied to a folder with a
// target.json, "node main.mjs" runs them without this program.
func Files() fs.FS {
	files, err := fs.Sub(standalone, "js")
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
