package patcher

import (
	"slices"
	"time"

	"dsh-retry-five/patcher/internal/app"
	"dsh-retry-five/patcher/internal/home"
	"dsh-retry-five/patcher/internal/plugin"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
)

// facts is all that the verdict goes by.
type facts struct {
	app    app.State
	home   home.State
	plugin bool // the command names the plugin
	result
}

// lead returns the copy that DSH would put to work: the plugin stands aside for
// a patched agent loop, and the package for either. If there is none, it returns
// the one that is nearest to it.
func (f facts) lead() Provider {
	with, without := f.profiles(home.Profile.Loads)
	listed, _ := f.profiles(func(p home.Profile) bool { return p.Package != plugin.Absent })
	// A DSH that was started before the patch has another copy at work, if it had one.
	another := either(f.home.Loads(), !f.startedBefore(f.home.Written), with != nil && without == nil)
	startedUnpatched := f.patchLoads() && (f.startUnknown() || f.startedBefore(f.app.Written))
	switch {
	case f.app.LoopPatched && (!startedUnpatched || !another):
		return ByPatch
	case f.home.Loads():
		return ByPlugin
	case with != nil:
		return ByPackage
	case f.app.Held != nil && !f.plugin:
		return ByPatch
	case f.home.Plugin != plugin.Absent:
		return ByPlugin
	case listed != nil:
		return ByPackage
	}
	return either(f.plugin, ByPlugin, ByPatch)
}

// aboutFiles reports whether the app's files are of interest. They are not
// where the plugin or the package does it all.
func (f facts) aboutFiles(lead Provider) bool {
	return !f.plugin && (f.applying || f.app.Held != nil || lead == ByPatch)
}

// built reports whether the install is a checkout whose build is patched throughout.
func (f facts) built() bool { return f.app.Checkout && f.app.Built == len(f.app.Modules) }

// patchLoads reports whether a DSH that is started now loads all of some release's patch.
func (f facts) patchLoads() bool {
	a := f.app
	return (a.Patched() && !a.Behind || a.Whole() && a.Some(rules.Outdated)) && (!a.Checkout || f.built())
}

// startUnknown reports whether DSH is running, and may be older than its files.
func (f facts) startUnknown() bool {
	return f.app.Running && (f.app.Started.IsZero() || f.app.Written.After(time.Now()))
}

func (f facts) startedBefore(t time.Time) bool { return f.app.Running && f.app.Started.Before(t) }

// passedNow reports whether the plugin or the package has just passed the test, which outweighs what is on record.
func (f facts) passedNow() bool { return f.plugin && f.testWas(selftest.Passed) }

// untested reports whether the home's plugin has yet to pass the test on this version.
func (f facts) untested() bool { return f.home.Untested && !f.passedNow() }

// patience returns the minutes that the leading copy obeys, and whether it ignores some that are set.
func (f facts) patience(lead Provider) (minutes int, ignored bool) {
	older, _ := f.profiles(func(p home.Profile) bool { return p.On && p.IgnoresPatience })
	ignores := map[Provider]bool{ByPatch: f.app.LoopPatched && !f.app.ReadsPatience, ByPlugin: f.home.IgnoresPatience, ByPackage: older != nil}
	if ignores[lead] {
		return 0, f.home.Patience.Minutes > 0
	}
	lacked := f.test != nil && slices.ContainsFunc(f.test.NotCovered, func(l Layer) bool { return l.Name == "patience" })
	return either(lacked, 0, f.home.Patience.Minutes), false
}

// hasCommand reports whether DSH's chat has /retries, which came with patience.
func (f facts) hasCommand() bool {
	with, _ := f.profiles(func(p home.Profile) bool { return p.Loads() && !p.IgnoresPatience })
	return with != nil || f.home.Loads() && !f.home.IgnoresPatience
}

// lastLost returns when a task last failed with no retry, since the leading copy
// and the home's settings last changed. It reads DSH's logs.
func (f facts) lastLost(lead Provider) time.Time {
	if f.home.LastUnprotected == nil {
		return time.Time{}
	}
	changed := []time.Time{f.home.Configured, f.home.Written, either(lead == ByPatch, f.app.Written, time.Time{})}
	return f.home.LastUnprotected(slices.MaxFunc(changed, time.Time.Compare))
}

func (f facts) testWas(outcome selftest.Outcome) bool {
	return f.test != nil && f.test.Outcome == string(outcome)
}

// failedNow reports whether the test has just failed on the leading copy's own
// code. Apply tests the code that is to come, which is new unless the plugin is in place.
func (f facts) failedNow(lead Provider) bool {
	same := !f.applying || lead == ByPlugin && f.home.Plugin == plugin.Installed
	return f.testWas(selftest.Failed) && same && f.plugin == (lead != ByPatch)
}

// profiles divides those that the install may start.
func (f facts) profiles(test func(home.Profile) bool) (yes, no []home.Profile) {
	for _, p := range f.home.Profiles {
		switch {
		case !p.Used:
		case test(p):
			yes = append(yes, p)
		default:
			no = append(no, p)
		}
	}
	return yes, no
}
