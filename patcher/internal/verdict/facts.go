package verdict

import (
	"path"
	"slices"
	"time"

	"dsh-retry-five/patcher/internal/app"
	"dsh-retry-five/patcher/internal/home"
	"dsh-retry-five/patcher/internal/install"
	"dsh-retry-five/patcher/internal/plugin"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/msg"
)

// Facts are all that the verdict goes by.
type Facts struct {
	App  app.State
	Home home.State
	// Refusal returns why Apply would refuse to patch, or nil, and whether the
	// plugin would get round that. It is slow.
	Refusal func() (why *msg.Refusal, pluginSolves bool)

	// The rest describes the command that asks.
	Plugin     bool             // it names the plugin
	Applying   bool             // it is about to make a change, or has given that up
	Changed    bool             // it has made one
	Test       selftest.Outcome // empty unless it has tried the behaviour test
	NotCovered []string         // the layers that the test found missing
}

// Lead returns the copy that DSH would put to work: the plugin stands aside for
// a patched agent loop, and the package for either. If there is none, it returns
// the one that is nearest to it.
func (f Facts) Lead() Copy {
	with, without := f.profiles(home.Profile.Loads)
	listed, _ := f.profiles(func(p home.Profile) bool { return p.Package != plugin.Absent })
	// A DSH that was started before the patch has another copy at work, if it had one.
	another := either(f.Home.Loads(), !f.startedBefore(f.Home.Written), with != nil && without == nil)
	startedUnpatched := f.patchLoads() && (f.startUnknown() || f.startedBefore(f.App.Written))
	shadowed := slices.ContainsFunc(f.Home.Neighbours, func(n install.Neighbour) bool { return shadowsLoop(n) && f.mayLoad(n) })
	switch {
	case f.App.LoopPatched && (!startedUnpatched && !shadowed || !another):
		return ByPatch
	case f.Home.Loads():
		return ByPlugin
	case with != nil:
		return ByPackage
	case f.App.Held != nil && !f.Plugin:
		return ByPatch
	case f.Home.Plugin != plugin.Absent:
		return ByPlugin
	case listed != nil:
		return ByPackage
	}
	return either(f.Plugin, ByPlugin, ByPatch)
}

// built reports whether the install is a checkout whose build is patched throughout.
func (f Facts) built() bool { return f.App.Checkout && f.App.Built == len(f.App.Modules) }

// partial reports whether the files hold some of a patch, and not all of one release's.
func (f Facts) partial() bool {
	a := f.App
	return a.Held != nil && (!a.Whole() || !a.Checkout && a.Some(rules.Outdated) && a.Some(rules.Patched))
}

// loopSuffices reports whether the patched loop retries, whatever the other two modules hold. An older
// loop needs its release's llm-retry. This release's plugin stands in for that, if the loop reads patience.
func (f Facts) loopSuffices() bool {
	with, without := f.profiles(func(p home.Profile) bool { return p.On && p.Package == plugin.Installed && !p.Failed })
	inHome := f.Home.Loads() && f.Home.Plugin == plugin.Installed && !f.Home.Failed && !f.startedBefore(f.Home.Written)
	return f.App.LoopSuffices || f.App.ReadsPatience && (inHome || with != nil && without == nil)
}

// patchLoads reports whether a DSH that is started now loads enough of some release's patch to retry.
func (f Facts) patchLoads() bool {
	a := f.App
	if !f.partial() {
		return (a.Patched() && !a.Behind || a.Whole() && a.Some(rules.Outdated)) && (!a.Checkout || f.built())
	}
	// llm-retry is the last module. An upgrade that stopped before the loop has left both older.
	olderPair := a.Whole() && a.Modules[len(a.Modules)-1] == rules.Outdated
	return !a.Checkout && !a.Some(rules.Altered) && (f.loopSuffices() || olderPair)
}

// mayLoad reports whether the install may start the profile that holds n.
func (f Facts) mayLoad(n install.Neighbour) bool {
	return !n.Elsewhere && !slices.ContainsFunc(f.Home.Profiles, func(p home.Profile) bool { return p.Name == n.Profile && !p.Used })
}

func shadowsLoop(n install.Neighbour) bool {
	return n.Kind == install.Shadow && path.Base(n.Package) == app.Loop
}

// startUnknown reports whether DSH is running, and may be older than its files.
func (f Facts) startUnknown() bool {
	return f.App.Running && (f.App.Started.IsZero() || f.App.Written.After(time.Now()))
}

func (f Facts) startedBefore(t time.Time) bool { return f.App.Running && f.App.Started.Before(t) }

// passedNow reports whether the plugin or the package has just passed the test, which outweighs what is on record.
func (f Facts) passedNow() bool { return f.Plugin && f.Test == selftest.Passed }

// untested reports whether the home's plugin has yet to pass the test on this version.
func (f Facts) untested() bool { return f.Home.Untested && !f.passedNow() }

// patience returns the minutes that the leading copy obeys, and whether it ignores some that are set.
func (f Facts) patience(lead Copy) (minutes int, ignored bool) {
	older, _ := f.profiles(func(p home.Profile) bool { return p.On && p.IgnoresPatience })
	ignores := map[Copy]bool{ByPatch: f.App.LoopPatched && !f.App.ReadsPatience, ByPlugin: f.Home.IgnoresPatience, ByPackage: older != nil}
	if ignores[lead] {
		return 0, f.Home.Patience.Minutes > 0
	}
	return either(slices.Contains(f.NotCovered, "patience"), 0, f.Home.Patience.Minutes), false
}

// hasCommand reports whether DSH's chat has /retries.
func (f Facts) hasCommand() bool {
	with, _ := f.profiles(func(p home.Profile) bool { return p.Loads() && !p.IgnoresPatience })
	return f.App.LoopSuffices || with != nil || f.Home.Loads() && !f.Home.IgnoresPatience
}

// lastLost returns when a task last failed with no retry, since the leading copy
// and the home's settings last changed. It reads DSH's logs.
func (f Facts) lastLost(lead Copy) time.Time {
	if f.Home.LastUnprotected == nil {
		return time.Time{}
	}
	changed := []time.Time{f.Home.Configured, f.Home.Written, either(lead == ByPatch, f.App.Written, time.Time{})}
	return f.Home.LastUnprotected(slices.MaxFunc(changed, time.Time.Compare))
}

// failedNow reports whether the test has just failed on the leading copy's own
// code. Apply tests the code that is to come, which is new unless the plugin is in place.
func (f Facts) failedNow(lead Copy) bool {
	same := !f.Applying || lead == ByPlugin && f.Home.Plugin == plugin.Installed
	return f.Test == selftest.Failed && same && f.Plugin == (lead != ByPatch)
}

// profiles divides those that the install may start.
func (f Facts) profiles(test func(home.Profile) bool) (yes, no []home.Profile) {
	for _, p := range f.Home.Profiles {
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
