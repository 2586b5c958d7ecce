//go:build electron && linux

package electron

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// TestTheWholeDSH counts the requests of a dsh that Electron reads from app.asar.
func TestTheWholeDSH(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for _, layout := range []fixtures.Layout{fixtures.Packed, fixtures.Unpacked} {
		tests[string(layout)+", alone and after repack"] = func(t *testing.T) {
			a := install(t, layout)
			a.Refused(t, a.user, 1)
			archive := a.path("resources/app.asar")
			_, err := fixtures.Run(a.command(t, fixtures.Must(t, dshtest.Program), "repack", archive, "-o", archive))
			fixtures.Check(t, err)
			a.Refused(t, a.user, 6)
		}
		for route, restore := range map[string][]string{"archive": nil, "hook": nil, "plugin": {"--route", "plugin"}} {
			tests[string(layout)+", "+route] = func(t *testing.T) {
				a := install(t, layout)
				a.expect(t, patchedBy(route), "apply", "--no-test", "--route", route)
				a.Refused(t, a.user, 6)
				_, err := fixtures.Run(a.ours(t, append([]string{"restore"}, restore...)...))
				fixtures.Check(t, err)
				a.Refused(t, a.user, 1)
			}
		}
	}
	dshtest.SideBySide(t, tests)
}

// TestUtilityProcess runs the packages where Desktop does on macOS.
func TestUtilityProcess(t *testing.T) {
	t.Parallel()
	refused := func(t *testing.T, a app, requests int) {
		t.Helper()
		model, command := dshtest.Serve(t, dshtest.Status(401)), a.launch("--utility")
		rig := filepath.Join(fixtures.Checkout(), "patcher/internal/selftest/js/harness.mjs")
		kind, err := fixtures.Run(a.command(t, command[0], append(command[1:], rig, model.URL)...))
		fixtures.Check(t, err)
		if got := len(model.Requests()); got != requests || kind != "utility" {
			t.Errorf("a process of the kind %q made %d requests, want %d from a utility", kind, got, requests)
		}
	}
	tests := map[string]func(*testing.T){"alone": func(t *testing.T) { refused(t, install(t, fixtures.Packed), 1) }}
	for _, route := range []string{"archive", "hook"} {
		tests[route] = func(t *testing.T) {
			a := install(t, fixtures.Packed)
			a.expect(t, patchedBy(route), "apply", "--no-test", "--route", route)
			refused(t, a, 6)
		}
	}
	dshtest.SideBySide(t, tests)
}

// TestTheShippedTest wants each case to pass on the app's own executable, at its first try.
// It runs before the others, whose many starts of the app could starve a case.
func TestTheShippedTest(t *testing.T) {
	for _, route := range []string{"archive", "hook", "plugin"} {
		t.Run(route, func(t *testing.T) {
			a := install(t, fixtures.Packed)
			test := a.expect(t, patchedBy(route), "apply", "--route", route)
			if test.Outcome != "passed" || !strings.HasPrefix(test.Runtime, "electron ") || len(test.NotDriven) > 0 {
				t.Fatalf("the test ended as %+v, want it passed on Electron with every case driven", test)
			}
			if test.SecondTry == nil || len(test.SecondTry) > 0 {
				t.Errorf("the cases that needed a second try are %#v, want an empty list", test.SecondTry)
			}
			if route != "archive" {
				return
			}
			cmd := a.command(t, a.path(fixtures.ElectronExecutable), a.path("resources/local-fixes/upstream-retry-five/test/main.mjs"))
			cmd.Env = append(cmd.Env, "ELECTRON_RUN_AS_NODE=1")
			out, err := fixtures.Run(cmd)
			fixtures.Check(t, err)
			if want := fmt.Sprintf("\n%d of %[1]d cases passed on %s\n", len(test.Cases), test.Runtime); !strings.HasSuffix(out, want) {
				t.Errorf("the backup's copy printed:\n%s\nwant it to end in:%s", out, want)
			}
		})
	}
}
