package verdict

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"dsh-retry-five/patcher/internal/app"
	"dsh-retry-five/patcher/internal/home"
	"dsh-retry-five/patcher/internal/install"
	"dsh-retry-five/patcher/internal/plugin"
	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/msg"
)

// A mix is one state of an install and its home, and what DSH then does.
type mix struct {
	Facts
	// patch, row and packaged say that a copy loads in every profile, and
	// blocked that llm-retry may not.
	patch, row, packaged, blocked bool
	// stranded says that the loop is older and lacks its llm-retry, and shadowed that a profile has a loop of its own.
	stranded, shadowed bool
	// refused is the state that is due where Apply would refuse to patch.
	refused State
}

type choices map[string]func(*mix)

func modules(pi, loop, retry rules.State) func(*mix) {
	return func(m *mix) {
		m.App.Modules, m.App.Held, m.App.Marked = []rules.State{pi, loop, retry}, []string{app.Files}, true
		m.App.LoopPatched = loop != rules.Unpatched
		m.App.LoopSuffices, m.App.ReadsPatience = loop == rules.Patched, m.App.LoopPatched
		m.patch = m.App.LoopPatched && !m.App.Some(rules.Altered)
		m.stranded = loop == rules.Outdated && retry != rules.Outdated
	}
}

// checkout gives the state of the sources, and how many modules were built with a patch.
func checkout(sources rules.State, built int, behind bool) func(*mix) {
	return func(m *mix) {
		if sources != rules.Unpatched {
			modules(sources, sources, sources)(m)
		}
		m.App.Checkout, m.App.Built, m.App.Behind, m.App.LoopPatched = true, built, behind, built > 0
		m.App.LoopSuffices, m.App.ReadsPatience = built > 0, built > 0
		m.patch = built == 3 && !behind
	}
}

func obstacle(code string, state State) func(*mix) {
	return func(m *mix) {
		m.Refusal = func() (*msg.Refusal, bool) {
			return &msg.Refusal{Code: code, Hint: msg.T("mend it", "请修复")}, false
		}
		m.refused = state
	}
}

func failedTest(applying bool) func(*mix) {
	return func(m *mix) { m.Test, m.Applying = selftest.Failed, applying }
}

func homeRow(state plugin.State, off, untested bool) func(*mix) {
	return func(m *mix) {
		m.Home.Plugin, m.Home.TurnedOff, m.Home.Untested = state, off, untested
		m.row = state != plugin.Incomplete && !off
	}
}

func packaged(web plugin.State, on bool, others ...home.Profile) func(*mix) {
	return func(m *mix) {
		m.Home.Profiles = append([]home.Profile{{Name: "web", Used: true, Package: web, On: on}}, others...)
		m.packaged = web != plugin.Incomplete && on && !slices.ContainsFunc(others, func(p home.Profile) bool { return p.Used })
	}
}

func neighbour(kind install.Kind) func(*mix) {
	return func(m *mix) {
		m.Home.Neighbours = append(m.Home.Neighbours, install.Neighbour{Profile: "web", Package: "other", Kind: kind})
		m.blocked = m.blocked || kind == install.Replaces
	}
}

func shadow(pkg string) func(*mix) {
	return func(m *mix) {
		m.Home.Neighbours = append(m.Home.Neighbours, install.Neighbour{Profile: "web", Package: "@deepseek-ai/" + pkg, Kind: install.Shadow})
		m.shadowed = pkg == "dsh-agent-loop"
		m.stranded = m.stranded || m.App.LoopPatched && !m.App.LoopSuffices
	}
}

var dimensions = []choices{{
	"patched":            modules(rules.Patched, rules.Patched, rules.Patched),
	"an older patch":     modules(rules.Outdated, rules.Outdated, rules.Outdated),
	"pi-ai put back":     modules(rules.Unpatched, rules.Patched, rules.Patched),
	"the loop put back":  modules(rules.Patched, rules.Unpatched, rules.Patched),
	"llm-retry put back": modules(rules.Patched, rules.Patched, rules.Unpatched),
	"an edited loop":     modules(rules.Patched, rules.Altered, rules.Patched),
	"an inactive hook":   func(m *mix) { m.App.Held, m.App.HookInactive = []string{app.Hook}, true },
	"a built checkout":   checkout(rules.Patched, 3, false),
	"an unbuilt one":     checkout(rules.Patched, 0, false),
	"a build that lags":  checkout(rules.Patched, 3, true),
	"only the build":     checkout(rules.Unpatched, 3, false),
	"older sources":      checkout(rules.Outdated, 0, false),
	"no fit":             obstacle("no-fit", NoFit),
	"a damaged backup":   obstacle("backup-damaged", Blocked),
}, {
	"the plugin":        homeRow(plugin.Installed, false, false),
	"an untested one":   homeRow(plugin.Installed, false, true),
	"an older plugin":   homeRow(plugin.Outdated, false, false),
	"a failed one":      func(m *mix) { homeRow(plugin.Installed, false, true)(m); m.Home.Failed = true },
	"part of a plugin":  homeRow(plugin.Incomplete, false, false),
	"a disabled plugin": homeRow(plugin.Installed, true, false),
}, {
	"the package":            packaged(plugin.Installed, true, home.Profile{Name: "desktop", Package: plugin.Absent}),
	"an older package":       packaged(plugin.Outdated, true),
	"a package that is off":  packaged(plugin.Installed, false),
	"a package that is gone": packaged(plugin.Incomplete, true),
	"a failed package":       func(m *mix) { packaged(plugin.Installed, true)(m); m.Home.Profiles[0].Failed, m.packaged = true, false },
	"one profile's package":  packaged(plugin.Installed, true, home.Profile{Name: "acp", Used: true, Package: plugin.Absent}),
}, {
	"llm-retry disabled":    func(m *mix) { m.Home.Disabled, m.Home.Everywhere, m.blocked = []string{"f"}, true, true },
	"disabled in a profile": func(m *mix) { m.Home.Disabled, m.blocked = []string{"f"}, true },
	"a setting":             func(m *mix) { m.Home.Misconfigured, m.blocked = []string{"f"}, true },
	"a broken file":         func(m *mix) { m.Home.Broken, m.blocked = []plugin.Fault{{File: "f"}}, true },
	"no list":               func(m *mix) { m.Home.Listless, m.blocked = []string{"f"}, true },
	"an unread file":        func(m *mix) { m.Home.Unread, m.blocked = []plugin.Fault{{File: "f"}}, true },
	"llm-retry replaced":    neighbour(install.Replaces),
	"a profile's loop":      shadow("dsh-agent-loop"),
	"other retriers": func(m *mix) {
		neighbour(install.Capped)(m)
		neighbour(install.NewTurn)(m)
		neighbour(install.NewSummary)(m)
	},
}, {
	"started before the patch": func(m *mix) {
		m.App.Running, m.App.Started, m.App.Written = true, time.Unix(2, 0), time.Unix(3, 0)
	},
}, {
	"--route plugin": func(m *mix) { m.Plugin = true },
}, {
	"a failed test":  failedTest(false),
	"a failed apply": failedTest(true),
}}

// halves are the dimensions that bear on a patch whose modules are not of one release.
var halves = []choices{{
	"patched":               dimensions[0]["patched"],
	"an older patch":        dimensions[0]["an older patch"],
	"an upgrade begun":      modules(rules.Patched, rules.Outdated, rules.Outdated),
	"an upgrade half done":  modules(rules.Patched, rules.Patched, rules.Outdated),
	"a downgrade half done": modules(rules.Outdated, rules.Outdated, rules.Patched),
	"half an older patch":   modules(rules.Outdated, rules.Outdated, rules.Unpatched),
}, dimensions[1], dimensions[2], {
	"a profile's loop":      shadow("dsh-agent-loop"),
	"a profile's llm-retry": shadow("dsh-llm-retry"),
}, dimensions[4], dimensions[5]}

// eachMix takes one choice, or none, from each dimension.
func eachMix(m mix, name string, rest []choices, check func(string, mix)) {
	if len(rest) == 0 {
		check(name, m)
		return
	}
	eachMix(m, name, rest[1:], check)
	for choice, change := range rest[0] {
		next := m
		next.Home.Neighbours = slices.Clone(m.Home.Neighbours)
		change(&next)
		eachMix(next, name+choice+"; ", rest[1:], check)
	}
}

// atWork returns the copy that makes the retries, or "".
func (m mix) atWork() (by Copy) {
	// This release's plugin or package stands in for the llm-retry of an older patch.
	served := m.row && m.Home.Plugin == plugin.Installed && !m.Home.Failed || m.packaged && m.Home.Profiles[0].Package == plugin.Installed
	works := m.patch && (!m.stranded || served)
	// A DSH that runs was started before such a patch was written.
	unpatchedAtStart := m.App.Running && works && m.App.Held != nil
	switch {
	case m.blocked:
	case m.App.LoopPatched && !unpatchedAtStart && !m.shadowed: // The others stand aside, even for a patch that does not work.
		by = either(works, ByPatch, "")
	case m.row:
		by = either(m.Home.Failed, "", ByPlugin)
	case m.packaged:
		by = ByPackage
	}
	// Test tries what is there. Apply tries this release's code, which only the installed plugin already is.
	tested := m.Plugin == (by != ByPatch) && (!m.Applying || by == ByPlugin && m.Home.Plugin == plugin.Installed)
	return either(m.Test != "" && tested, "", by)
}

func TestVerdictOnEveryMix(t *testing.T) {
	promises := regexp.MustCompile(`in force|6 requests|已生效|6 次`)
	denies := regexp.MustCompile(`nothing is retried|decides what is retried|does not start|is not known|Remove it from the profile`)
	var bare mix
	bare.Home.Plugin = plugin.Absent
	bare.App = app.State{Modules: slices.Repeat([]rules.State{rules.Unpatched}, 3)}
	bare.Refusal = func() (*msg.Refusal, bool) { return nil, false }
	seen := map[Copy]bool{}
	check := func(name string, m mix) {
		r, all := m.Judge(), msg.Text{}
		want := func(ok bool, what string) {
			if !ok {
				t.Fatalf("%s%s:\n%s\n%s", name, what, r.Summary.EN, all.EN)
			}
		}
		for _, note := range r.Notes {
			all = msg.T("%s%s: %s\n", "%s%s: %s\n", all, note.Code, note.Text)
		}
		seen[r.By] = true

		want(r.By == m.atWork(), fmt.Sprintf("at work is %q, not %q", m.atWork(), r.By))
		want(r.InForce == (r.By != "") && r.InForce == strings.HasPrefix(r.Summary.EN, "Retries are in force"), "the summary disagrees")
		if nothing := !m.Plugin && !m.Applying && m.Home.Plugin == plugin.Absent && m.Home.Profiles == nil && m.Home.Broken == nil; nothing && m.refused != "" {
			want(r.State == m.refused && !strings.Contains(r.Next.EN, runApply.EN), "apply would refuse")
		}
		if m.Applying {
			want(!strings.Contains(r.Next.EN, runApply.EN) && !strings.Contains(r.Next.EN, addPlugin.EN), "the step that has just failed is next")
		}
		want(r.InForce || r.Next.EN != "", "there is no next step")
		want(!strings.Contains(all.EN+all.ZH+r.Summary.EN+r.Summary.ZH+r.Next.EN+r.Next.ZH, "%!"), "a message is malformed")
		if r.InForce {
			want(!denies.MatchString(all.EN), "a note denies it")
		} else {
			want(!promises.MatchString(all.EN+all.ZH), "a note promises more")
		}
		want(r.By == ByPlugin || !strings.Contains(all.EN, "plugin-in-force"), "the plugin gets the credit")
		want(r.By != ByPlugin || !strings.Contains(all.EN, "plugin-aside"), "the plugin is said to stand aside")
		want(r.By != ByPackage || !strings.Contains(all.EN, "which stands aside"), "the package is said to stand aside")
		want(r.Untested == strings.Contains(r.Summary.EN, "not yet tested"), "Untested disagrees")
		want(r.By != ByPackage || slices.ContainsFunc(m.Home.Profiles, func(p home.Profile) bool { return p.Used && p.Loads() }), "no package is at work")
	}
	eachMix(bare, "", halves, check)
	eachMix(bare, "", dimensions, check)
	if len(seen) != 4 {
		t.Errorf("the mixes give only %v", seen)
	}
}
